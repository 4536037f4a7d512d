package access

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/fault"
)

// GrantGives is what a grant stands in for, where its own agent is concerned: calling
// it, the assets that it sends, and attaching a connection of one's own to it.
const GrantGives = AgentsView | AssetsView | ConnectionsEdit

// errOutsideToken is ErrNotFound for a narrowed token. It too is the same whether the agent exists or not.
var errOutsideToken = fault.New(fault.NotFound,
	"This token is limited to certain agents, and reaches none at this URL. Check the URL, or use another token.")

// agentGrants are a principal's grants in one tenant: when each ends, by folder ID and
// agent ID. The zero time never comes.
type agentGrants map[string]map[string]time.Time

func unexpired(end time.Time) bool { return end.IsZero() || time.Now().Before(end) }

// add keeps the longer of two grants to one agent.
func (g agentGrants) add(grant db.HeldGrant) {
	if g[grant.FolderID] == nil {
		g[grant.FolderID] = map[string]time.Time{}
	}
	end, known := g[grant.FolderID][grant.AgentID]
	if !known || grant.ExpiresAt.IsZero() || !end.IsZero() && grant.ExpiresAt.After(end) {
		g[grant.FolderID][grant.AgentID] = grant.ExpiresAt.Time
	}
}

// MayCall reports whether the principal may call an agent of the folder: by a role
// or by a grant, and within its token's agents.
func (p *Principal) MayCall(folder *Folder, agentID string, hosted bool) bool {
	if hosted {
		return p.CanOnAgent(folder, agentID, FolderAccess)
	}
	return p.CanOnAgent(folder, agentID, AgentsView)
}

// CanOnAgent is Can for the use of one agent, where a grant counts too. Never guard an
// agent's settings with it: a grant shows none.
func (p *Principal) CanOnAgent(folder *Folder, agentID string, needed Permissions) bool {
	if p.whole != nil {
		return slices.Contains(p.onlyAgents, agentID) && p.whole.CanOnAgent(folder, agentID, needed)
	}
	if p.Can(folder, needed) {
		return true
	}
	end, granted := p.agentGrants[folder.ID][agentID]
	return granted && needed&^GrantGives == 0 && unexpired(end)
}

// RequireOnAgent is CanOnAgent as an error. An agent that the principal may not see
// looks like one that does not exist.
func (p *Principal) RequireOnAgent(folder *Folder, agentID string, needed Permissions) error {
	switch {
	case p.CanOnAgent(folder, agentID, needed):
		return nil
	case p.whole == nil && !p.Can(folder, FolderAccess):
		return p.NotFound()
	case p.whole == nil:
		return p.Require(folder, needed)
	case p.CanOnAgent(folder, agentID, FolderAccess):
		return p.whole.Require(folder, needed)
	}
	return p.NotFound()
}

// HasAgentIn reports whether the principal holds a grant to any agent of the folder.
func (p *Principal) HasAgentIn(folder *Folder) bool {
	for _, end := range p.agentGrants[folder.ID] {
		if unexpired(end) {
			return true
		}
	}
	return false
}

// HasGrants reports whether the principal holds a grant to any agent of its tenant.
func (p *Principal) HasGrants() bool { return len(p.agentGrants) > 0 }

// FolderName is empty unless the principal is in the folder: a grant does not show it.
func (p *Principal) FolderName(folder *Folder) string {
	if p.Can(folder, FolderAccess) {
		return folder.Name
	}
	return ""
}

// NotFound is the principal's one answer for an agent that is missing or out of its reach.
func (p *Principal) NotFound() error {
	switch groups := p.Groups(); {
	case len(groups.Lapsed) > 0 && !p.Admin:
		return errGroupsLapsed
	case p.whole != nil:
		return errOutsideToken
	case groups.Omitted && !p.Admin:
		return errGroupsOmitted
	}
	return ErrNotFound
}

// FolderOfAgent finds a folder in which the principal may reach some agent. That shows
// nothing yet: check the agent with RequireOnAgent, and answer NotFound if there is none.
func (s *Service) FolderOfAgent(ctx context.Context, p *Principal, key string) (*Folder, error) {
	folder, err := s.FolderByKey(ctx, p.Tenant.ID, strings.ToLower(key))
	if fault.Is(err, fault.NotFound) {
		return nil, p.NotFound()
	} else if err != nil {
		return nil, err
	}
	if holder := cmp.Or(p.whole, p); !holder.Can(folder, FolderAccess) && !holder.HasAgentIn(folder) {
		return nil, p.NotFound()
	}
	return folder, nil
}

// accessEnds gives when a grant's expiry or a group's lapse may take away what the principal needs, or the zero time.
func (p *Principal) accessEnds(folder *Folder, agentID string, needed Permissions) time.Time {
	if holder := cmp.Or(p.whole, p); !holder.Can(folder, needed) {
		return earlier(holder.agentGrants[folder.ID][agentID], holder.groups.LapsesAt)
	}
	return p.Groups().LapsesAt
}
