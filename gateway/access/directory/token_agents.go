package directory

import (
	"context"
	"errors"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/each"
	"portico/gateway/fault"
)

const maxTokenAgents = 100

// DeletedAgent stands among a token's agents for one that is gone. The token reaches nothing in its place.
const DeletedAgent = "(deleted)"

// checkAgents gives the internal ids of the agents that a new token is limited to, or none for no limit.
func (s *Service) checkAgents(ctx context.Context, p *access.Principal, spec TokenSpec) (agentIDs []string, _ error) {
	switch {
	case p.Narrowed():
		return nil, fault.New(fault.PermissionDenied, "A token that is limited to certain agents makes no tokens.")
	case spec.Agents == nil:
		return nil, nil
	case len(spec.Agents) == 0: // A script's empty list must not give a token for everything.
		return nil, fault.Invalid("agents", "Choose at least one agent, or do not limit the token.")
	case len(spec.Agents) > maxTokenAgents:
		return nil, fault.Invalid("agents", "Choose at most %d agents, or do not limit the token.", maxTokenAgents)
	case slices.Contains(spec.Scopes, access.ScopeAdmin):
		return nil, fault.Invalid("scopes", "A token that is limited to certain agents has only the a2a scope.")
	}
	var mistakes []error
	for _, id := range spec.Agents {
		ref, err := s.agents.ByID(ctx, p.Tenant.ID, id)
		folder := &access.Folder{ID: ref.FolderID, TenantID: ref.TenantID}
		if fault.Is(err, fault.NotFound) || err == nil && !p.MayCall(folder, ref.AgentID, ref.Hosted) {
			err = fault.Invalid("agents", "You can call no agent with the id %.100q. Look it up in the catalogue.", id)
		}
		agentIDs, mistakes = append(agentIDs, ref.AgentID), append(mistakes, err)
	}
	slices.Sort(agentIDs)
	return slices.Compact(agentIDs), errors.Join(mistakes...)
}

// describeToken gives a token with the catalogue ids of its agents.
func (s *Service) describeToken(ctx context.Context, row db.OwnedToken) (token Token, err error) {
	token = Token{
		ID: row.ID, Name: row.Name, PrincipalID: row.PrincipalID, PrincipalName: row.PrincipalName,
		Scopes: row.Scopes.V, CreatedAt: row.CreatedAt.Time, ExpiresAt: row.ExpiresAt.Time,
		LastUsedAt: row.LastUsedAt.Time,
	}
	token.Agents, err = each.Try(row.AgentIDs.V, func(agentID string) (string, error) {
		ref, err := s.agents.ByAgentID(ctx, agentID)
		if fault.Is(err, fault.NotFound) {
			return DeletedAgent, nil
		}
		return ref.CatalogID, err
	})
	slices.Sort(token.Agents)
	return token, err
}
