package pipeline

import (
	"portico/gateway/ownership"
	"portico/gateway/wire"
)

func (c *call) checkOwnership() error {
	c.scope = ownership.Scope{TenantID: c.folder.TenantID, PrincipalID: c.Principal.ID, Shared: c.remote.SharedTasks}
	c.scope.Current, c.scope.Former, c.scope.Linked = c.remote.History.At(c.record.StartedAt)
	c.owned = c.Ownership.Replies(c.scope, c.request)
	var conversations []string
	for _, name := range c.remote.ConversationHeaders {
		conversations = append(conversations, c.in.Header.Values(name)...)
	}
	agent := ownership.Agent{Dialect: c.endpoint.Dialect, Tenant: c.endpoint.Tenant, Send: c.probe}
	if err := c.Ownership.Check(c.ctx, c.scope, c.request, conversations, agent); err != nil {
		return err
	}
	return c.Ownership.Ready(c.ctx, c.scope, c.request)
}

// probe sends a request of Portico's own, ahead of the caller's. The trace stays
// that of the caller's request.
func (c *call) probe(out wire.Outbound) (status int, body []byte, err error) {
	before := c.record.Details
	c.probing = true
	defer func() {
		c.closeReply()
		c.probing, c.record.Details = false, before
	}()
	if err = c.resolveCredentials(); err == nil {
		err = c.exchangePlain(out)
	}
	return c.reply.status, c.reply.body, err
}

// commitOwnership returns once the ids that the caller is about to see are on disk.
func (c *call) commitOwnership(p *payload) (err error) {
	if c.Hosted {
		return nil
	}
	p.data, err = c.owned.Pass(c.ctx, p.summary, p.data)
	if c.owned.Repeated {
		c.record.Cause = ownership.RepeatNotice
	}
	return err
}
