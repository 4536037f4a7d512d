package remote

import (
	"context"
	"net/url"
	"slices"

	"portico/gateway/agent"
	"portico/gateway/ownership"
	"portico/gateway/wire"
)

// Admit implements [agent.Backend].
func (a *Agent) Admit(ctx context.Context, call *agent.Call) (agent.Exchange, error) {
	x := &exchange{Service: a.service, Call: call, agent: a}
	if err := x.chooseEndpoint(); err != nil {
		return nil, err
	}
	x.scope = ownership.Scope{
		TenantID: x.Folder.TenantID, FolderID: x.Folder.ID, AgentID: a.ID, PrincipalID: x.Principal.ID,
		Shared: a.SharedTasks,
	}
	x.scope.Current, x.scope.Former, x.scope.Linked = a.Destinations(x.Record.StartedAt)
	if err := x.route(ctx); err != nil {
		return nil, err
	}
	if err := x.chooseCardSigner(ctx); err != nil {
		return nil, err
	}
	if err := x.checkPushURLs(ctx); err != nil {
		return nil, err
	}
	return x, x.explainOwnership(x.checkOwnership(ctx))
}

func (x *exchange) chooseEndpoint() error {
	a, request := x.agent, x.Request
	dialect, translate, err := request.Choose(a.Dialects, a.Bridge)
	if err != nil {
		return err
	}
	// Portico cannot tell whose task a method that it does not know is about.
	if request.Operation == "" && !a.SharedTasks && !slices.Contains(a.ExtraMethods, request.Method) {
		return wire.Errorf(wire.CodeMethodNotFound,
			"%.60q is not a method of A2A. If the agent has it, add it to the agent's extraMethods.", request.Method)
	}
	x.endpoint = a.Endpoints[slices.Index(a.Dialects, dialect)]
	if translate {
		x.translator = &wire.Translator{
			Caller: request, Agent: dialect, Tenant: x.endpoint.Tenant,
			NoStreaming: !a.streamsIn[dialect.Version()],
		}
		x.Record.AgentDialect = string(dialect)
	}
	x.Decodes = request.Operation == wire.ListTasks || dialect.IsGRPC()
	x.Translates = translate
	return nil
}

// whyNoPush is nil if callers may ask the agent for push notifications.
func (a *Agent) whyNoPush() error {
	const instead = " Stream the task, or poll it."
	switch {
	case !a.publishesPush():
		return wire.Errorf(wire.CodePushNotSupported, "This agent's card does not offer push notifications."+instead)
	case a.Screen.WithholdsReplies():
		return wire.Errorf(wire.CodePushNotSupported,
			"This agent's replies are screened, and push notifications would go around that."+instead)
	}
	return nil
}

// checkPushURLs guards push notifications, which the agent sends itself, around Portico.
func (x *exchange) checkPushURLs(ctx context.Context) error {
	unlisted := slices.ContainsFunc(x.Request.PushURLs, func(address string) bool {
		u, err := url.Parse(address)
		return err != nil || !x.agent.Policy.ListsOrigin(u)
	})
	if to := x.endpoint.Target; unlisted && (to.RelayID != "" || x.Egress.IsPrivate(ctx, to.URL.Hostname())) {
		return wire.Errorf(wire.CodeInvalidParams, "This agent is on a private network, so it may post only to the "+
			"origins in its pushOrigins. Ask for this URL's origin to be added.")
	}
	return nil
}

func (x *exchange) conversations() (values []string) {
	for _, name := range x.agent.ConversationHeaders {
		values = append(values, x.session(name)...)
	}
	return values
}

func (x *exchange) upstream(ctx context.Context) ownership.Agent {
	return ownership.Agent{
		Dialect: x.endpoint.Dialect, Tenant: x.endpoint.Tenant,
		Send: func(out wire.Outbound) (int, []byte, error) { return x.lookUp(ctx, out) },
	}
}

func (x *exchange) checkOwnership(ctx context.Context) error {
	x.OwnedAt, x.owned = x.scope.OwnedAt(), x.Ownership.Replies(x.scope, x.Request)
	if err := x.Ownership.Check(ctx, x.scope, x.Request, x.conversations(), x.upstream(ctx)); err != nil {
		return err
	}
	return x.Ownership.Ready(ctx, x.scope, x.Request)
}

// lookUp sends a request of Portico's own, ahead of the caller's. The trace stays
// that of the caller's request.
func (x *exchange) lookUp(ctx context.Context, out wire.Outbound) (status int, body []byte, err error) {
	before := x.Record.Details
	x.lookingUp = true
	defer func() {
		x.closeReply()
		x.lookingUp, x.Record.Details = false, before
	}()
	if err = x.resolveCredentials(ctx); err == nil {
		err = x.read(ctx, out)
	}
	return x.frame.Status, x.frame.Data, err
}
