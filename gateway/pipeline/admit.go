package pipeline

import (
	"portico/gateway/access"
	"portico/gateway/fault"
	"portico/gateway/socket"
)

func (c *call) checkLoop() error {
	if c.Egress.Looped(c.in.Header) {
		return fault.New(fault.LoopDetected,
			"This request has already been through this Portico. Point the agent's endpoint at the agent itself, not back at Portico.")
	}
	return nil
}

func (c *call) authenticate() (err error) {
	if err := c.Hub.Current(c.record.StartedAt); err != nil {
		return err
	}
	if c.Principal != nil {
		c.Principal, err = c.Access.Renew(c.ctx, c.Principal)
	} else {
		c.Principal, err = c.Access.Authenticate(c.ctx, c.Org, c.Tenant, c.in.Header.Get("Authorization"))
	}
	if c.wantsCard && fault.Is(err, fault.Unauthenticated) {
		return fault.New(fault.Unauthenticated, "%s The agent card needs the token too, and most SDKs fetch it without one unless told to.",
			fault.From(err).Message)
	}
	if err != nil {
		return err
	}
	c.record.TenantID, c.record.CallerID, c.record.Caller = c.Principal.Tenant.ID, c.Principal.ID, c.Principal.Name
	return c.Principal.RequireScope(access.ScopeA2A)
}

func (c *call) authorize() (err error) {
	if c.Agent == "" && c.wantsCard {
		return errCardWithoutAgent
	}
	if c.folder, err = c.Access.Authorize(c.ctx, c.Principal, c.FolderKey, access.FolderAccess); err != nil {
		return err
	}
	c.record.FolderID = c.folder.ID
	if c.Hosted {
		err = c.findHosted()
	} else {
		err = c.findRemote()
	}
	if err == nil && !c.isRoute && !c.wantsCard {
		return fault.New(fault.NotFound, "That is not a route of A2A. POST JSON-RPC to the agent's URL, or GET that URL for its card.")
	}
	c.record.Timings.Authorized = c.record.Elapsed()
	return err
}

func (c *call) checkConnections() error { return socket.Refusal(c.ctx) }

func (c *call) findHosted() (err error) {
	if c.local, err = c.host(c.ctx, c.folder, c.Agent); err != nil {
		return err
	}
	c.record.AgentID, c.record.AgentName = c.local.ID, c.local.Name
	c.policy = policy{guardrails: c.local.Guardrails, rateLimit: c.local.RateLimit, capture: c.local.CaptureContent}
	return nil
}

func (c *call) findRemote() (err error) {
	if c.remote, err = c.Registry.Lookup(c.ctx, c.folder, c.Agent); err != nil {
		return err
	}
	c.record.AgentID, c.record.AgentName = c.remote.ID, c.remote.Name
	c.policy = policy{guardrails: c.remote.Screen, rateLimit: c.remote.RateLimit, capture: c.remote.CaptureContent}
	if !c.wantsCard {
		c.needed = access.AgentsView
	}
	if err := c.Principal.Require(c.folder, c.needed); err != nil {
		return err
	}
	if !c.remote.Active {
		return fault.New(fault.AgentInactive, "This agent is not active. Ask someone who can edit it to activate it.")
	}
	return nil
}

func (c *call) limitRate() error {
	if c.FollowUp {
		return nil
	}
	return c.limiter.admit(bucketKey{Agent: c.record.AgentID, Caller: c.Principal.ID, Limit: c.policy.rateLimit}, c.record.StartedAt)
}

// openStream counts the call among its caller's streams, and ends it when the
// caller loses access.
func (c *call) openStream() error {
	if c.closeStream != nil {
		return nil
	}
	if err := c.limiter.openStream(c.Principal.ID); err != nil {
		return err
	}
	stopWatching := c.Access.Watch(c.ctx, c.Principal, c.FolderKey, c.needed, c.cancel)
	c.closeStream = func() {
		stopWatching()
		c.limiter.closeStream(c.Principal.ID)
	}
	return nil
}
