package connection

import (
	"context"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/credential/secret"
	"portico/gateway/fault"
)

// CanBeTemplate reports whether users can connect their own accounts through it.
func (l *Link) CanBeTemplate() bool { return l.Kind == AuthorizationCode && !l.Personal() }

// Attachable finds a connection that a principal may view, for something in folder that sends it to these destinations.
func (s *Service) Attachable(ctx context.Context, p *access.Principal, folder *access.Folder, field, id string, to []secret.Destination) (*Link, error) {
	l, err := s.links.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if l == nil || l.Folder.TenantID != folder.TenantID || !l.visibleTo(p) {
		return nil, fault.Invalid(field, "There is no such connection, or it is someone else's, or you are not in its folder.")
	}
	if err := l.requireView(p); err != nil {
		return nil, fault.From(err).At(field)
	}
	for _, d := range to {
		if d.Origin != l.Bound.Origin {
			return nil, fault.Invalid(field, "%q is sent only to %s, and this would send it to %s. Choose another connection, or change its service URL.",
				l.Row.Name, l.Bound.Origin, d.Origin)
		}
		if d.RelayID != l.Bound.RelayID {
			return nil, fault.Invalid(field, "%q is for a service that is reached another way. Give it the same relayId, or none for a direct service.", l.Row.Name)
		}
	}
	return l, nil
}

// Visible are the connections that a principal may view, in all of the tenant.
func (s *Service) Visible(ctx context.Context, p *access.Principal) ([]*Link, error) {
	rows, err := s.DB.ListTenantConnections(ctx, p.Tenant.ID, p.ID)
	if err != nil {
		return nil, err
	}
	return s.linksOf(ctx, p, rows)
}

func (s *Service) linksOf(ctx context.Context, p *access.Principal, rows []db.Connection) ([]*Link, error) {
	var links []*Link
	for _, row := range rows {
		l, err := s.links.Get(ctx, row.ID)
		if err != nil {
			return nil, err
		}
		if l != nil && l.requireView(p) == nil {
			links = append(links, l)
		}
	}
	return links, nil
}

func (l *Link) requireView(p *access.Principal) error {
	if l.OwnedBy(p.ID) {
		return p.Require(l.Folder, access.FolderAccess)
	}
	return p.Require(l.Folder, access.ConnectionsView)
}

// requireChange checks for the right to change a connection. Its owner needs
// Connections.Edit. A shared one is the credential of agents, so it also takes Agents.Edit.
func (l *Link) requireChange(p *access.Principal, ifShared access.Permissions) error {
	if l.Personal() {
		return p.Require(l.Folder, access.ConnectionsEdit)
	}
	return p.Require(l.Folder, ifShared|access.AgentsEdit)
}
