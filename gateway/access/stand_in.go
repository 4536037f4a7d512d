package access

import (
	"context"
	"errors"

	"portico/db"
)

// ActAs gives a stored user or app, with its permissions of now and the a2a scope, for work
// that Portico does on its behalf. It fails for one that is disabled or deleted.
// claim is that of the call which asked for the work, and lapses as any groups do.
func (s *Service) ActAs(ctx context.Context, tenantID, principalID string, claim GroupClaim) (*Principal, error) {
	p, _, err := s.storedPrincipal(ctx, tenantID, principalID, claim)
	if err != nil {
		return nil, db.WhenAbsent(err, ErrDisabled)
	}
	p.Scopes = []string{ScopeA2A}
	p.prove = func(ctx context.Context) (*Principal, error) { return s.ActAs(ctx, tenantID, principalID, claim) }
	return p, nil
}

// StandIn gives a task's owner as whom someone with Tasks.Manage checks or cancels it. It reaches the folder's
// agents whatever has become of the owner, whose leftover tasks most need ending, but has the
// owner's own connections only while the owner does. Never show the manager what it is answered.
func (s *Service) StandIn(ctx context.Context, manager *Principal, folder *Folder, ownerID string) (*Principal, error) {
	if err := manager.Require(folder, TasksManage); err != nil {
		return nil, err
	}
	owner, err := s.ActAs(ctx, folder.TenantID, ownerID, GroupClaim{})
	if errors.Is(err, ErrDisabled) {
		owner, err = &Principal{ID: ownerID, Kind: KindApp, Tenant: manager.Tenant, Scopes: []string{ScopeA2A}}, nil
	}
	if err != nil {
		return nil, err
	}
	owner.manager = manager
	owner.grants = map[string]Permissions{folder.ID: owner.grants[folder.ID] | AgentsView | AssetsView}
	owner.prove = func(ctx context.Context) (*Principal, error) {
		_, err := s.Renew(ctx, manager)
		return owner, err
	}
	return owner, nil
}

// Manager is who acts in the principal's name, if it came from StandIn, and otherwise nil.
func (p *Principal) Manager() *Principal { return p.manager }
