package connection

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// SaveConnection changes a connection or, with no id, makes one: a shared one with Connections.Create, or
// a personal one with Connections.Edit. A new destination needs its secrets again, and erases what users have granted.
func (s *Service) SaveConnection(
	ctx context.Context, p *access.Principal, folderKey, id string, edit change.Edit[Spec],
) (Connection, error) {
	makePlan := func(ctx context.Context) (change.Plan[Connection], error) {
		return s.PlanConnection(ctx, p, folderKey, id, edit)
	}
	if s.OffersDefaultCredentials(p) { // Such a plan may need the network, so it is first made outside the transaction.
		if _, err := makePlan(ctx); err != nil {
			return Connection{}, err
		}
	}
	saved, err := change.Commit(ctx, s.Hub, p.Actor(), makePlan)
	if err != nil {
		return Connection{}, err
	}
	return s.FindConnection(ctx, p, folderKey, saved.ID)
}

// PlanConnection checks an edit of a connection or, with no id, a new one.
func (s *Service) PlanConnection(
	ctx context.Context, p *access.Principal, folderKey, id string, edit change.Edit[Spec],
) (plan change.Plan[Connection], err error) {
	old, l, err := s.edited(ctx, p, folderKey, id, edit)
	if err != nil {
		return plan, err
	}
	write := s.DB.UpdateConnection
	plan.Result, plan.SecretChanged = l.view(), l.Secrets != old.Secrets
	plan.Unchanged = !l.differsFrom(old)
	if plan.Entry = l.entry("connection.update", old.view(), l.view()); id == "" {
		plan.Entry, write = l.entry("connection.create", nil, l.view()), s.DB.CreateConnection
	}
	erase := id != "" && !l.keepsTokens(old.Config)
	plan.Write = func(ctx context.Context) error {
		if err := s.store(ctx, l, write); err != nil || !erase {
			return err
		}
		return s.DB.EraseConnectionTokens(ctx, id)
	}
	if id == "" {
		return plan, nil
	}
	return plan, s.warnOfEdit(ctx, p, old, l)
}

// edited gives a connection, blank if there is no id, and a checked copy as the edit leaves it.
func (s *Service) edited(
	ctx context.Context, p *access.Principal, folderKey, id string, edit change.Edit[Spec],
) (old, next *Link, err error) {
	var spec Spec
	if id == "" {
		old, spec, err = s.begin(ctx, p, folderKey, edit)
	} else if old, err = s.changeable(ctx, p, folderKey, id, access.ConnectionsEdit); err == nil {
		spec = old.view().Spec
		err = edit(&spec)
	}
	if err != nil {
		return nil, nil, err
	}
	next, err = s.revised(ctx, p, old, spec)
	if id != "" && (err != nil || next.differsFrom(old)) { // Anyone's apply may list it as it is.
		err = cmp.Or(s.checkNotReserved(ctx, p, old), err)
	}
	return old, next, err
}

// begin gives a blank connection with what can never change: its folder, owner and kind.
func (s *Service) begin(
	ctx context.Context, p *access.Principal, folderKey string, edit change.Edit[Spec],
) (*Link, Spec, error) {
	folder, err := s.Access.FolderOfAgent(ctx, p, folderKey)
	if err != nil {
		return nil, Spec{}, err
	}
	l := &Link{Folder: folder, source: folder, Row: db.Connection{ID: db.NewID(), FolderID: folder.ID, CreatedAt: db.Now()}}
	needed := access.ConnectionsCreate
	mayOwn := p.Can(folder, access.ConnectionsEdit) || p.HasAgentIn(folder)
	spec := Spec{Enabled: true, Personal: !p.Can(folder, needed) && mayOwn}
	if err := edit(&spec); err != nil {
		return nil, spec, err
	}
	if l.Kind = Kind(input.Fold(string(spec.Kind))); spec.Personal {
		needed, l.Row.OwnerID = access.ConnectionsEdit, db.Ref(p.ID)
	}
	if !l.keptByGrant(p) {
		err = p.Require(folder, needed)
	}
	return l, spec, cmp.Or(err, input.OneOf("kind", l.Kind, Kinds()), checkMayExchange(p, l))
}

// revised returns a checked copy of a connection, with a new spec.
func (s *Service) revised(ctx context.Context, p *access.Principal, old *Link, spec Spec) (*Link, error) {
	if spec.Kind = Kind(input.Fold(string(spec.Kind))); spec.Kind != old.Kind || spec.Kind.Label() == "" {
		return nil, fault.Invalid("kind", "A connection's kind cannot change. Create another connection.")
	}
	if spec.Personal != old.Personal() {
		return nil, fault.Invalid("personal", "A connection stays personal or shared. Create another connection.")
	}
	l := new(*old)
	l.Config, l.Row.Enabled, l.Enabled = spec.Config, spec.Enabled, spec.Enabled
	expiry, expiryErr := input.Expiry("expiresAt", spec.ExpiresAt)
	l.Row.ExpiresAt = db.At(expiry)
	if err := errors.Join(s.rename(ctx, &l.Row, spec.Name), l.replace(old.Config), expiryErr); err != nil {
		return nil, err
	}
	s.prepare(l, old.tokens.Epoch)
	if reflect.DeepEqual(l.Config, old.Config) {
		return l, nil
	}
	if l.Row.TemplateID != "" {
		return nil, fault.Invalid("templateId",
			"This connection takes its settings from its template. Only its name and enabled can change.")
	}
	if err := l.checkGrantsReach(p); err != nil {
		return nil, err
	}
	var accountErr error
	l.AccountEmail, accountErr = s.accountEmail(ctx, p, l.Config)
	return l, errors.Join(s.checkRelays(ctx, l, old), accountErr)
}

// rename keeps apart the names of one owner's connections, and those of the shared ones.
func (s *Service) rename(ctx context.Context, row *db.Connection, name string) error {
	changed, err := input.Rename("name", &name, row.Name)
	if row.Name = name; !changed || err != nil || row.TemplateID != "" {
		return err
	}
	all, err := s.DB.ListConnections(ctx, row.FolderID, string(row.OwnerID), "", db.NoLimit)
	if slices.ContainsFunc(all, func(other db.Connection) bool {
		return other.ID != row.ID && other.OwnerID == row.OwnerID && other.TemplateID == "" &&
			input.SameName(other.Name, name)
	}) {
		return input.Taken("name", "a connection", name)
	}
	return err
}

func (s *Service) checkRelays(ctx context.Context, l, old *Link) error {
	if l.RelayID != old.RelayID {
		if err := s.Relay.Check(ctx, l.Folder, l.RelayID); err != nil {
			return err
		}
	}
	if l.TokenRelayID != old.TokenRelayID {
		if err := s.Relay.Check(ctx, l.Folder, l.TokenRelayID); err != nil {
			return fault.From(err).At("tokenRelayId")
		}
	}
	return nil
}

func (s *Service) store(ctx context.Context, l *Link, write func(context.Context, db.Connection) error) error {
	var relays []db.Used
	row, plain := l.Row, l.stored
	if plain.Secrets = (Secrets{}); row.TemplateID == "" {
		var encodeErr, sealErr error
		row.Settings.V, encodeErr = json.Marshal(plain)
		row.Sealed, sealErr = s.DB.SealOver(row.Sealed, "connections", l.Row.ID, l.Secrets)
		if err := errors.Join(encodeErr, sealErr); err != nil {
			return err
		}
		for _, id := range []string{l.RelayID, l.TokenRelayID} {
			if id != "" {
				relays = append(relays, db.Used{Kind: db.KindRelay, ID: id})
			}
		}
	}
	if err := write(ctx, row); errors.Is(err, db.ErrConflict) {
		return input.Taken("name", "a connection", row.Name)
	} else if err != nil {
		return err
	}
	return s.DB.SetUses(ctx, l.dependent(), relays...)
}

// DeleteConnection removes a connection, even one in use. Calls that would use it then fail.
func (s *Service) DeleteConnection(ctx context.Context, p *access.Principal, folderKey, id string) error {
	return s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		l, err := s.changeable(ctx, p, folderKey, id, access.ConnectionsDelete)
		if err == nil {
			err = s.checkNotReserved(ctx, p, l)
		}
		if err != nil {
			return change.Entry{}, err
		}
		if err := s.warnOfDeletion(ctx, p, l); err != nil {
			return change.Entry{}, err
		}
		db.AfterCommit(ctx, func() { s.Tokens.Forget(id) })
		return l.entry("connection.delete", l.view(), nil), errors.Join(s.DB.SetUses(ctx, l.dependent()), s.DB.DeleteConnection(ctx, id))
	})
}

func (s *Service) changeable(ctx context.Context, p *access.Principal, folderKey, id string, ifShared access.Permissions) (*Link, error) {
	l, err := s.findLink(ctx, p, folderKey, id)
	if err != nil {
		return nil, err
	}
	return l, l.requireChange(p, ifShared)
}

func (l *Link) dependent() db.Dependent {
	return db.Dependent{Kind: db.KindConnection, ID: l.Row.ID, FolderID: l.Folder.ID, Handle: l.Row.ID, Name: l.Row.Name}
}

func (l *Link) entry(action string, before, after any) change.Entry {
	return change.Entry{TenantID: l.Folder.TenantID, FolderID: l.Folder.ID, Action: action, Object: l.Row.Name, Before: before, After: after}
}
