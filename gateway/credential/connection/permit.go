package connection

import (
	"context"
	"strings"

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
	if l.SetAside {
		return nil, fault.Invalid(field,
			"%q reaches a secret store, and serves only assets. Choose another connection.", l.Row.Name)
	}
	for _, d := range to {
		if !l.GoesTo(d.Origin) {
			return nil, fault.Invalid(field, "%q is sent only to %s, and this would send it to %s. Choose another connection, "+
				"or change its service URL or its further origins.",
				l.Row.Name, strings.Join(append([]string{l.Bound.Origin}, l.FurtherOrigins...), ", "), d.Origin)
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
	if l.keptByGrant(p) {
		return nil
	}
	if l.OwnedBy(p.ID) {
		return p.Require(l.Folder, access.FolderAccess)
	}
	return p.Require(l.Folder, access.ConnectionsView)
}

// requireChange checks for the right to change a connection. Its owner needs
// Connections.Edit. A shared one is the credential of agents, so it also takes Agents.Edit.
func (l *Link) requireChange(p *access.Principal, ifShared access.Permissions) error {
	if l.keptByGrant(p) {
		return nil
	}
	if l.Personal() {
		return p.Require(l.Folder, access.ConnectionsEdit)
	}
	return p.Require(l.Folder, ifShared|access.AgentsEdit)
}

// keptByGrant reports whether it is the principal's own, in a folder where they hold a grant.
func (l *Link) keptByGrant(p *access.Principal) bool {
	return l.OwnedBy(p.ID) && p.HasAgentIn(l.Folder)
}

// checkGrantsReach keeps a grant from opening the folder's network and relays, as a token
// URL of the holder's choice would. Their accounts at a provider come through the agent's template.
func (l *Link) checkGrantsReach(p *access.Principal) error {
	if l.keptByGrant(p) && l.UsesTokens() && !p.Can(l.Folder, access.ConnectionsEdit) {
		return fault.New(fault.PermissionDenied, "A grant to an agent allows only a fixed credential, such as a token "+
			"or a key. For OAuth, use Connect under My connections.").At("kind")
	}
	return nil
}

// IsFixed reports whether the kind's credential is stored as it is sent, with no token to fetch.
func (k Kind) IsFixed() bool { return k.spec().token == nil }
