package access

import (
	"cmp"
	"context"
	"slices"
)

// narrowedTo gives the principal as a token that is limited to some agents shows it. That one
// has no role, no grant and no admin scope, so every check but CanOnAgent refuses it.
func (p *Principal) narrowedTo(agentIDs []string) *Principal {
	if len(agentIDs) == 0 {
		return p
	}
	narrowed := &Principal{
		ID: p.ID, Name: p.Name, Kind: p.Kind, Tenant: p.Tenant, tokenExpiry: p.tokenExpiry, prove: p.prove,
		Scopes:     slices.DeleteFunc(slices.Clone(p.Scopes), func(scope string) bool { return scope != ScopeA2A }),
		onlyAgents: agentIDs, whole: p, Profile: p.Profile,
	}
	p.Scopes = narrowed.Scopes
	p.prove = func(ctx context.Context) (*Principal, error) {
		renewed, err := narrowed.prove(ctx)
		if err != nil {
			return nil, err
		}
		return renewed.ForTools(), nil
	}
	return narrowed
}

// Narrowed reports whether the principal's token reaches only some agents. Show it nothing
// of any other, listed or not.
func (p *Principal) Narrowed() bool { return p.whole != nil }

// ForTools gives the principal as whom a hosted agent calls its tools. A token's agents limit
// what its bearer may address; the tools of those agents run with the holder's own access.
func (p *Principal) ForTools() *Principal { return cmp.Or(p.whole, p) }
