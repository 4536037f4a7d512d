package credential

import (
	"cmp"
	"context"
	"errors"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
)

// Status says whether a credential is ready for a call.
type Status string

// The statuses are part of the API.
const (
	Active              Status = "active"
	NeedsAuthentication Status = "needs-authentication"
	Unavailable         Status = "unavailable"
	Inactive            Status = "inactive"
)

var errNoConnection = fault.New(fault.NotFound, "There is no such connection in this folder.")

// Connection is a stored way of getting a credential for one service origin.
// Its secrets are masked.
type Connection struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	FolderKey string `json:"folderKey"`
	Enabled   bool   `json:"enabled"`
	Personal  bool   `json:"personal"`
	// TemplateID is set when the settings are another connection's.
	TemplateID string `json:"templateId,omitempty"`
	Settings
	Secrets
	CreatedAt time.Time `json:"createdAt"`
	State     `etag:"-"`
	Sealed    []byte `json:"-" etag:"secret"`

	FolderName string `json:"-"`
	// Editable says whether the viewer may change it.
	Editable bool `json:"-"`
}

// State is what is known of a connection beside its settings. The audit log leaves it out.
type State struct {
	Status Status `json:"status,omitempty"`
	// Problem says why the status is not active.
	Problem string `json:"problem,omitempty"`
	UsedBy  []Use  `json:"usedBy,omitzero"`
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
	var none change.List[Connection]
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.ConnectionsView)
	if err != nil {
		return none, err
	}
	rows, err := s.DB.ListConnections(ctx, folder.ID, p.ID, page.Cursor, page.Size()+1)
	if err != nil {
		return none, err
	}
	links, err := s.linksOf(ctx, p, rows)
	if err != nil {
		return none, err
	}
	items, err := s.describeThose(ctx, p, links, func(*link) bool { return true })
	return change.NewList(items, page, func(c Connection) string { return c.Name + " " + c.ID }), err
}

// OwnConnections gives a principal's personal connections in all folders.
func (s *Service) OwnConnections(ctx context.Context, p *access.Principal) ([]Connection, error) {
	links, err := s.visibleLinks(ctx, p)
	if err != nil {
		return nil, err
	}
	return s.describeThose(ctx, p, links, (*link).personal)
}

// Concerns reports the connections that a principal could mend by authorizing
// them. A template needs no grant of its own.
func (s *Service) Concerns(ctx context.Context, p *access.Principal) ([]access.Concern, error) {
	links, err := s.visibleLinks(ctx, p)
	if err != nil {
		return nil, err
	}
	mendable, err := s.describeThose(ctx, p, links, func(l *link) bool {
		return l.Kind == AuthorizationCode && l.requireChange(p, access.ConnectionsEdit) == nil
	})
	var concerns []access.Concern
	for _, c := range mendable {
		if c.Status == NeedsAuthentication && !c.Template && len(concerns) < access.MaxConcerns {
			concerns = append(concerns, access.Concern{
				Subject: "Connection " + c.Name, Problem: c.Problem, Page: "/folders/" + c.FolderKey + "/connections/" + c.ID, Urgent: len(c.UsedBy) > 0,
			})
		}
	}
	return concerns, err
}

func (s *Service) findLink(ctx context.Context, p *access.Principal, folderKey, id string) (*link, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.FolderAccess)
	if err != nil {
		return nil, err
	}
	l, err := s.links.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if l == nil || l.folder.ID != folder.ID || !l.visibleTo(p) {
		return nil, errNoConnection
	}
	return l, l.requireView(p)
}

func (l *link) view() Connection {
	return Connection{
		ID: l.row.ID, Name: l.row.Name, FolderKey: l.folder.Key, FolderName: l.folder.Name, Enabled: l.row.Enabled,
		Personal: l.personal(), TemplateID: string(l.row.TemplateID), Settings: l.Settings, Secrets: l.masked(),
		CreatedAt: l.row.CreatedAt.Time, Sealed: l.row.Sealed,
	}
}

func (s *Service) describeThose(ctx context.Context, p *access.Principal, links []*link, wanted func(*link) bool) ([]Connection, error) {
	var described []Connection
	for _, l := range links {
		if wanted(l) {
			c, err := s.describe(ctx, p, l)
			if err != nil {
				return nil, err
			}
			described = append(described, c)
		}
	}
	return described, nil
}

func (s *Service) describe(ctx context.Context, p *access.Principal, l *link) (Connection, error) {
	c := l.view()
	c.Editable = l.requireChange(p, access.ConnectionsEdit) == nil
	var statusErr, usesErr, grantsErr error
	c.Status, c.Problem, statusErr = s.storedStatus(ctx, l)
	c.UsedBy, usesErr = s.connectionUses(ctx, p, l.row.ID)
	c.Grants, grantsErr = s.DB.CountGrants(ctx, l.row.ID)
	templateOf, templateErr := s.DB.ListDependents(ctx, db.Used{Kind: usedAsTemplate, ID: l.row.ID})
	c.Template = len(templateOf) > 0
	return c, errors.Join(statusErr, usesErr, grantsErr, templateErr)
}

// storedStatus goes by the last token request, and makes none.
func (s *Service) storedStatus(ctx context.Context, l *link) (status Status, problem string, err error) {
	if !l.enabled {
		return Inactive, "It is disabled.", nil
	}
	if !l.Kind.usesTokens() {
		return Active, "", nil
	}
	row, err := s.DB.FindConnectionToken(ctx, l.row.ID)
	if err != nil {
		return "", "", err
	}
	var stored token
	if err := s.DB.Unseal("connection_tokens", row.ID, row.Sealed, &stored); err != nil {
		return "", "", err
	}
	switch {
	case l.Kind == AuthorizationCode && stored.Access == "":
		return NeedsAuthentication, cmp.Or(row.Problem, "It has not been authorized."), nil
	case l.Kind == AuthorizationCode && stored.Refresh == "" && !stored.unexpired(time.Now()):
		return NeedsAuthentication, "Its token has expired, and the provider gave no refresh token.", nil
	case row.Problem != "":
		return Unavailable, row.Problem, nil
	}
	return Active, "", nil
}
