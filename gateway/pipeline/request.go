package pipeline

import (
	"errors"
	"net/url"
	"os"
	"slices"

	"portico/gateway/egress"
	"portico/gateway/fault"
	"portico/gateway/limit"
	"portico/gateway/wire"
)

func (c *call) readEnvelope() error {
	c.memory = c.budget.Account(c.Principal.ID, c.record.AgentID)
	body, err := c.memory.Request.Read(c.ctx, c.in.Body, c.in.ContentLength, int64(c.options.MaxBody))
	switch {
	case errors.Is(err, limit.ErrTooLarge):
		return fault.New(fault.TooLarge, "The request is larger than %s. Send large files by URL.", c.options.MaxBody)
	case errors.Is(err, limit.ErrNoRoom):
		return errNoRoomForRequest
	case errors.Is(err, os.ErrDeadlineExceeded):
		return wire.Errorf(wire.CodeInvalidRequest, "The request's body did not arrive within %s. Send it without pauses.", c.options.CallerTimeout)
	case err != nil:
		return wire.Errorf(wire.CodeInvalidRequest, "The request's body broke off. Send it again.")
	}
	if err := c.request.ReadBody(body, c.options.MaxJSONDepth); err != nil {
		return err
	}
	c.record.TaskID, c.record.ContextID = c.request.TaskID(), c.request.ContextID
	if c.request.Operation.Streams() {
		return c.openStream()
	}
	return nil
}

// glanceAtEnvelope reads the small body of a known caller who is refused before
// readEnvelope, so that the answer has the request's id and the trace its operation.
func (c *call) glanceAtEnvelope() {
	if alreadyRead := c.memory.IsOpen(); alreadyRead || c.Principal == nil || !c.isRoute || c.in.ContentLength <= 0 {
		return
	}
	if body, err := c.memory.Request.Read(c.ctx, c.in.Body, c.in.ContentLength, limit.SmallBody); err == nil {
		_ = c.request.ReadBody(body, c.options.MaxJSONDepth) // The first refusal stands.
		c.record.TaskID, c.record.ContextID = c.request.TaskID(), c.request.ContextID
	}
}

// dropRequest frees the request's body, which a stream would otherwise hold for hours.
func (c *call) dropRequest() {
	c.request.Body, c.outbound.Body = nil, nil
	c.memory.Request.Release()
	c.memory.Rewriting.Release()
}

func (c *call) chooseEndpoint() error {
	endpoint, translate, err := c.remote.Choose(c.request)
	if err != nil {
		return err
	}
	// Portico cannot tell whose task a method that it does not know is about.
	if c.request.Operation == "" && !c.remote.SharedTasks && !slices.Contains(c.remote.ExtraMethods, c.request.Method) {
		return wire.Errorf(wire.CodeMethodNotFound,
			"%.60q is not a method of A2A. If the agent has it, add it to the agent's extraMethods.", c.request.Method)
	}
	c.endpoint = endpoint
	if translate {
		streams := c.remote.Published.Capabilities(endpoint.Dialect.Version()).Streaming
		c.translator = &wire.Translator{Caller: c.request, Agent: endpoint.Dialect, Tenant: endpoint.Tenant, NoStreaming: !streams}
		c.record.AgentDialect = string(endpoint.Dialect)
	}
	return nil
}

// checkPush guards push notifications, which the agent sends itself, around Portico.
func (c *call) checkPush() error {
	if len(c.request.PushURLs) == 0 && !c.request.Operation.IsPush() {
		return nil
	}
	if c.policy.guardrails.WithholdsReplies() {
		return wire.Errorf(wire.CodePushNotSupported,
			"This agent's replies are screened, and push notifications would go around that. Stream the task, or poll it.")
	}
	unlisted := slices.ContainsFunc(c.request.PushURLs, func(address string) bool {
		u, err := url.Parse(address)
		return err != nil || u.User != nil || !slices.Contains(c.remote.PushOrigins, egress.Origin(u))
	})
	if target := c.endpoint.Target; unlisted && (target.RelayID != "" || c.Egress.IsPrivate(c.ctx, target.URL.Hostname())) {
		return wire.Errorf(wire.CodeInvalidParams,
			"This agent is on a private network, so it may post only to the origins in its pushOrigins. Ask for this URL's origin to be added.")
	}
	return nil
}

func (c *call) screenRequest() (err error) {
	if c.policy.guardrails.ScreensRequests() {
		c.request.Body, err = c.policy.guardrails.Request(c.ctx, c.request.Body, &c.report)
		c.record.Timings.Screened = c.record.Elapsed()
	}
	if err == nil && c.policy.capture {
		c.captureRequest()
	}
	return err
}

func (c *call) resolveCredentials() (err error) {
	c.credentials, err = c.Credential.Resolve(c.ctx, c.Principal, c.endpoint.Target)
	c.record.CredentialSource, c.record.Timings.Credentials = c.credentials.Source, c.record.Elapsed()
	if err == nil && c.credentials.Personal && c.AllowPersonal != nil {
		return c.AllowPersonal(c.ctx)
	}
	return err
}
