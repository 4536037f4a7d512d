package connection

import (
	"context"
	"errors"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/dependents"
	"portico/gateway/each"
	"portico/gateway/fault"
	"portico/gateway/input"
	"portico/gateway/status"
)

var errNoConnection = fault.New(fault.NotFound, "There is no such connection in this folder.")

// Connection is a stored way of getting a credential for one service origin.
// Its secrets are masked.
type Connection struct {
	ID        string `json:"id"`
	FolderKey string `json:"folderKey"`
	Spec
	// TemplateID is set when the settings are another connection's.
	TemplateID   string    `json:"templateId,omitempty"`
	AccountEmail string    `json:"accountEmail,omitempty"`
	CreatedAt    time.Time `json:"createdAt"`
	State        `etag:"-"`
	Sealed       []byte `json:"-" etag:"secret"`

	FolderName string `json:"-"`
	// Editable says whether the viewer may change it.
	Editable bool `json:"-"`
	// WhyReserved completes "It …" for a connection that only administrators may change.
	WhyReserved string `json:"-"`
}

// State is what is known of a connection beside its settings. The audit log leaves it out.
type State struct {
	Health status.Status `json:"health,omitzero"`
	Status Status        `json:"status,omitempty" doc:"The short form of health: active until shown otherwise."`
	// Problem says why the status is not active.
	Problem     string         `json:"problem,omitempty"`
	UsedBy      []db.Dependent `json:"usedBy,omitzero"`
	SecretStore bool           `json:"secretStore,omitempty" doc:"It serves only assets, and only administrators can change it."`
	// Template says that agents' users connect through it, and Grants how many have.
	Template bool `json:"template,omitempty"`
	Grants   int  `json:"grants,omitempty"`
}

// FindConnection gives one of a folder's shared connections, or of the principal's own.
func (s *Service) FindConnection(ctx context.Context, p *access.Principal, folderKey, id string) (Connection, error) {
	l, err := s.findLink(ctx, p, folderKey, id)
	if err != nil {
		return Connection{}, err
	}
	return s.describe(ctx, p, l)
}

// ListConnections gives a folder's shared connections and the principal's own.
func (s *Service) ListConnections(ctx context.Context, p *access.Principal, folderKey string, page change.Page) (change.List[Connection], error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.ConnectionsView)
	if err != nil {
		return change.List[Connection]{}, err
	}
	read := func(after string, limit int) ([]*Link, error) {
		rows, err := s.DB.ListConnections(ctx, folder.ID, p.ID, after, limit)
		if err != nil {
			return nil, err
		}
		return s.linksOf(ctx, p, rows)
	}
	return change.ReadList(page, read,
		func(l *Link) (Connection, error) { return s.describe(ctx, p, l) },
		func(c Connection) string { return c.Name + " " + c.ID })
}

// OwnConnections gives a principal's personal connections in all folders.
func (s *Service) OwnConnections(ctx context.Context, p *access.Principal) ([]Connection, error) {
	links, err := s.Visible(ctx, p)
	if err != nil {
		return nil, err
	}
	own := each.Where(links, (*Link).Personal)
	return each.Try(own, func(l *Link) (Connection, error) { return s.describe(ctx, p, l) })
}

func (s *Service) findLink(ctx context.Context, p *access.Principal, folderKey, id string) (*Link, error) {
	folder, err := s.Access.FolderOfAgent(ctx, p, folderKey)
	if err != nil {
		return nil, err
	}
	l, err := s.links.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if l == nil || l.Folder.ID != folder.ID || !l.visibleTo(p) {
		return nil, errNoConnection
	}
	return l, l.requireView(p)
}

func (l *Link) view() Connection {
	return Connection{
		ID: l.Row.ID, FolderKey: l.Folder.Key, FolderName: l.Folder.Name, TemplateID: string(l.Row.TemplateID),
		Spec: Spec{
			Name: l.Row.Name, Enabled: l.Row.Enabled, Personal: l.Personal(), Config: l.masked(),
			ExpiresAt: input.ExpiryText(l.Row.ExpiresAt.Time),
		},
		AccountEmail: l.AccountEmail, CreatedAt: l.Row.CreatedAt.Time, Sealed: l.Row.Sealed,
	}
}

func (s *Service) describe(ctx context.Context, p *access.Principal, l *Link) (Connection, error) {
	c := l.view()
	var stateErr, reservedErr, grantsErr error
	c.State, stateErr = s.stateOf(ctx, l)
	c.SecretStore, c.FolderName = l.SetAside, p.FolderName(l.Folder)
	c.WhyReserved, reservedErr = s.whyReserved(ctx, l)
	c.Editable = l.requireChange(p, access.ConnectionsEdit) == nil && (p.Admin || c.WhyReserved == "")
	uses, usesErr := s.allUses(ctx, l.Row.ID)
	c.UsedBy = dependents.VisibleTo(p, uses)
	c.Grants, grantsErr = s.DB.CountConnectedAccounts(ctx, l.Row.ID)
	return c, errors.Join(stateErr, reservedErr, usesErr, grantsErr)
}

// UsedAsTemplate marks, among the uses of a connection, those as a template.
const UsedAsTemplate = "connection-template"

func (s *Service) allUses(ctx context.Context, id string) ([]db.Dependent, error) {
	return s.DB.ListAllDependents(ctx, db.Used{Kind: db.KindConnection, ID: id})
}
