package credential

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"unicode"
	"unicode/utf8"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
)

const maxName = 100

// CreateConnection makes a shared connection, with Connections.Create, or a
// personal one, with Connections.Edit.
func (s *Service) CreateConnection(ctx context.Context, p *access.Principal, folderKey string, in ConnectionInput) (Connection, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.FolderAccess)
	if err != nil {
		return Connection{}, err
	}
	l := &link{folder: folder, row: db.Connection{ID: db.NewID(), FolderID: folder.ID, Enabled: true, CreatedAt: db.Now()}}
	needed := access.ConnectionsCreate
	if valueOr(in.Personal, !p.Can(folder, needed) && p.Can(folder, access.ConnectionsEdit)) {
		needed, l.row.OwnerID = access.ConnectionsEdit, db.Ref(p.ID)
	}
	if err := p.Require(folder, needed); err != nil {
		return Connection{}, err
	}
	if l.Kind, err = in.kind(); err != nil {
		return Connection{}, err
	}
	if in, err = s.withDefaultAccount(ctx, p, in); err != nil {
		return Connection{}, err
	}
	if l, err = s.edited(ctx, p, l, in); err != nil {
		return Connection{}, err
	}
	err = s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		return l.entry("connection.create", nil, l.view()), s.storeConnection(ctx, l, s.DB.CreateConnection)
	})
	if err != nil {
		return Connection{}, err
	}
	return s.FindConnection(ctx, p, folderKey, l.row.ID)
}

// UpdateConnection changes a connection. A new destination needs its secrets
// again, and erases what users have granted.
func (s *Service) UpdateConnection(ctx context.Context, p *access.Principal, folderKey, id string, in ConnectionInput) (Connection, error) {
	in, err := s.withDefaultAccount(ctx, p, in)
	if err != nil {
		return Connection{}, err
	}
	err = s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		old, err := s.changeable(ctx, p, folderKey, id, access.ConnectionsEdit)
		if err != nil {
			return change.Entry{}, err
		}
		l, err := s.edited(ctx, p, old, in)
		if err != nil {
			return change.Entry{}, err
		}
		if !l.keepsTokens(old.config) {
			if err := s.DB.EraseConnectionTokens(ctx, id); err != nil {
				return change.Entry{}, err
			}
		}
		return l.entry("connection.update", old.view(), l.view()), s.storeConnection(ctx, l, s.DB.UpdateConnection)
	})
	if err != nil {
		return Connection{}, err
	}
	return s.FindConnection(ctx, p, folderKey, id)
}

// DeleteConnection removes a connection, even one in use. Calls that would use it then fail.
func (s *Service) DeleteConnection(ctx context.Context, p *access.Principal, folderKey, id string) error {
	return s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		l, err := s.changeable(ctx, p, folderKey, id, access.ConnectionsDelete)
		if err != nil {
			return change.Entry{}, err
		}
		db.AfterCommit(ctx, func() { s.slots.Delete(id) })
		return l.entry("connection.delete", l.view(), nil), errors.Join(s.DB.SetUses(ctx, l.dependent()), s.DB.DeleteConnection(ctx, id))
	})
}

func (s *Service) changeable(ctx context.Context, p *access.Principal, folderKey, id string, ifShared access.Permissions) (*link, error) {
	l, err := s.findLink(ctx, p, folderKey, id)
	if err != nil {
		return nil, err
	}
	return l, l.requireChange(p, ifShared)
}

// edited returns a checked copy of a connection with the input's changes.
func (s *Service) edited(ctx context.Context, p *access.Principal, old *link, in ConnectionInput) (*link, error) {
	l := *old
	l.row.Name, l.row.Enabled = trim(valueOr(in.Name, l.row.Name)), valueOr(in.Enabled, l.row.Enabled)
	var configErr error
	l.config, configErr = in.applyTo(old.config)
	if err := errors.Join(checkName(l.row.Name), configErr, old.checkUnchanging(in), in.CheckFolder(l.folder)); err != nil {
		return nil, err
	}
	if reflect.DeepEqual(l.config, old.config) {
		return &l, nil
	}
	if l.row.TemplateID != "" {
		return nil, fault.Invalid("templateId", "This connection takes its settings from its template. Only its name and enabled can change.")
	}
	return &l, errors.Join(s.checkRelays(ctx, &l, old), s.setGoogleAccount(p, &l, in))
}

func (l *link) checkUnchanging(in ConnectionInput) error {
	if kind, _ := in.kind(); in.Kind != nil && kind != l.Kind {
		return fault.Invalid("kind", "A connection's kind cannot change. Create another connection.")
	}
	if valueOr(in.Personal, l.personal()) != l.personal() {
		return fault.Invalid("personal", "A connection stays personal or shared. Create another connection.")
	}
	return nil
}

func checkName(name string) error {
	switch {
	case name == "":
		return fault.Invalid("name", "Enter a name.")
	case utf8.RuneCountInString(name) > maxName:
		return fault.Invalid("name", "A name can be at most %d characters.", maxName)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fault.Invalid("name", "A name cannot hold a line break or a control character.")
	}
	return nil
}

func (s *Service) checkRelays(ctx context.Context, l, old *link) error {
	if l.RelayID != old.RelayID {
		if err := s.Relay.Check(ctx, l.folder, l.RelayID); err != nil {
			return err
		}
	}
	if l.TokenRelayID != old.TokenRelayID {
		if err := s.Relay.Check(ctx, l.folder, l.TokenRelayID); err != nil {
			return fault.From(err).At("tokenRelayId")
		}
	}
	return nil
}

// keepsTokens reports whether tokens issued under the old configuration may
// still be used. Only a grant is worth keeping through a change, as its user must
// be there to give it again.
func (c config) keepsTokens(old config) bool {
	if c.Kind == AuthorizationCode {
		return c.keepsGrants(old.Settings)
	}
	return reflect.DeepEqual(c, old)
}

func (s *Service) storeConnection(ctx context.Context, l *link, write func(context.Context, db.Connection) error) error {
	var relays []db.Used
	if l.row.TemplateID == "" {
		var encodeErr, sealErr error
		l.row.Settings.V, encodeErr = json.Marshal(l.Settings)
		l.row.Sealed, sealErr = s.DB.SealOver(l.row.Sealed, "connections", l.row.ID, l.Secrets)
		if err := errors.Join(encodeErr, sealErr); err != nil {
			return err
		}
		for _, id := range []string{l.RelayID, l.TokenRelayID} {
			if id != "" {
				relays = append(relays, db.Used{Kind: db.KindRelay, ID: id})
			}
		}
	}
	if err := write(ctx, l.row); errors.Is(err, db.ErrConflict) {
		return fault.New(fault.Conflict, "This folder already has a connection named %q. Choose another name.", l.row.Name).At("name")
	} else if err != nil {
		return err
	}
	return s.DB.SetUses(ctx, l.dependent(), relays...)
}

func (l *link) dependent() db.Dependent {
	return db.Dependent{Kind: db.KindConnection, ID: l.row.ID, FolderID: l.folder.ID, Handle: l.row.ID, Name: l.row.Name}
}

func (l *link) entry(action string, before, after any) change.Entry {
	return change.Entry{TenantID: l.folder.TenantID, FolderID: l.folder.ID, Action: action, Object: l.row.Name, Before: before, After: after}
}
