package connection

import (
	"context"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
)

// Choices are the connections that are set for single callers of agents.
type Choices struct {
	db      *db.DB
	ofAgent *change.Cache[string, map[string]db.UserConfig]
}

// Choice names a caller's connection.
type Choice struct {
	ConnectionID *string `json:"connectionId,omitempty" nullable:"true" doc:"Empty or null detaches."`
}

// Of gives an agent's choices by principal. An agent that is not saved yet has none.
func (c *Choices) Of(ctx context.Context, agentID string) (map[string]db.UserConfig, error) {
	if agentID == "" {
		return nil, nil //nolint:nilnil // A nil map is an empty one.
	}
	return c.ofAgent.Get(ctx, agentID)
}

func (c *Choices) load(ctx context.Context, agentID string) (map[string]db.UserConfig, error) {
	configs, err := c.db.ListUserConfigs(ctx, agentID)
	choices := make(map[string]db.UserConfig, len(configs))
	for _, config := range configs {
		choices[config.PrincipalID] = config
	}
	return choices, err
}

// Replaceable gives the connection that is set for a principal, if p may
// undo that. Whoever could shed a shared one would fall back to the default,
// which may allow more than they were meant to have.
func (c *Choices) Replaceable(ctx context.Context, p *access.Principal, folder *access.Folder, agentID, principalID string) (string, error) {
	choices, err := c.Of(ctx, agentID)
	if choices[principalID].Assigned && !p.Can(folder, access.AgentsEdit) {
		err = fault.New(fault.PermissionDenied,
			"A shared connection is assigned to you for this agent, and changing that takes Agents.Edit. Ask the agent's administrator.")
	}
	return choices[principalID].ConnectionID, err
}

// Set stores a choice, or removes it if it names no connection.
func (c *Choices) Set(ctx context.Context, p *access.Principal, folder *access.Folder, object string, config db.UserConfig) (change.Entry, error) {
	previous, err := c.Replaceable(ctx, p, folder, config.AgentID, config.PrincipalID)
	if err != nil {
		return change.Entry{}, err
	}
	entry := change.Entry{
		TenantID: folder.TenantID, FolderID: folder.ID, Action: "user-config.attach", Object: object,
		Before: Choice{&previous}, After: Choice{&config.ConnectionID},
	}
	if config.ConnectionID == "" {
		entry.Action, err = "user-config.detach", c.db.DeleteUserConfig(ctx, config.AgentID, config.PrincipalID)
	} else {
		err = c.db.SetUserConfig(ctx, config)
	}
	if err != nil {
		return change.Entry{}, err
	}
	return entry, c.db.DeleteUnusedGrant(ctx, previous)
}
