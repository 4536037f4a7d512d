package relay

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/dependents"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// CreateRelay makes a relay, and returns its token this once. allow only fills in the command.
func (s *Service) CreateRelay(ctx context.Context, p *access.Principal, spec Spec, allow []string) (Issued, error) {
	if err := p.RequireAdmin(); err != nil {
		return Issued{}, err
	}
	allowed, err := readAllow(allow)
	if err != nil {
		return Issued{}, err
	}
	issued, err := change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (change.Plan[Issued], error) {
		return s.PlanRelay(ctx, p, "", change.To(spec))
	})
	issued.Command = s.command(issued.Token, allowed)
	return issued, err
}

// UpdateRelay renames a relay or changes its folders. A folder that loses it is
// refused from its next call.
func (s *Service) UpdateRelay(ctx context.Context, p *access.Principal, id string, edit change.Edit[Spec]) (Relay, error) {
	_, err := change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (change.Plan[Issued], error) {
		return s.PlanRelay(ctx, p, id, edit)
	})
	if err != nil {
		return Relay{}, err
	}
	return s.FindRelay(ctx, p, id)
}

// PlanRelay checks an edit of a relay or, with no id, a new one.
func (s *Service) PlanRelay(ctx context.Context, p *access.Principal, id string, edit change.Edit[Spec]) (plan change.Plan[Issued], err error) {
	if err := p.RequireAdmin(); err != nil {
		return plan, err
	}
	token, hash := newToken()
	row, write := db.Relay{ID: db.NewID(), TenantID: p.Tenant.ID, TokenHash: hash[:], CreatedAt: db.Now()}, s.DB.Create
	plan.Entry = change.Entry{TenantID: p.Tenant.ID, Action: "relay.create"}
	var before Stored
	if id != "" {
		if row, before, err = s.findStored(ctx, p, id); err != nil {
			return plan, err
		}
		token, write, plan.Entry.Action, plan.Entry.Before = "", s.DB.Update, "relay.update", before
	}
	spec := before.Spec
	if err := edit(&spec); err != nil {
		return plan, err
	}
	folders, foldersErr := s.foldersOf(ctx, p, spec.FolderKeys)
	if err := errors.Join(s.checkName(ctx, row, &spec.Name), foldersErr); err != nil {
		return plan, err
	}
	row.Name = spec.Name
	after := storedOf(row, folders)
	created := Relay{Stored: after, Health: neverConnected, Clients: []ClientStatus{}, Dependents: []Dependent{}}
	plan.Result = Issued{Relay: created, Token: token}
	plan.Unchanged, plan.Entry.Object, plan.Entry.After = reflect.DeepEqual(before, after), after.Name, after
	plan.Write = func(ctx context.Context) error {
		if err := write(ctx, row); err != nil {
			return err
		}
		return s.DB.SetRelayFolders(ctx, row.ID, folders)
	}
	return plan, s.warnOfLostFolders(ctx, p, before, after)
}

// DeleteRelay removes a relay and disconnects its clients. What depends on it
// fails from then on, and is never called directly in its place.
func (s *Service) DeleteRelay(ctx context.Context, p *access.Principal, id string) error {
	return s.changeRelay(ctx, p, id, "relay.delete", func(ctx context.Context, row db.Relay) (any, error) {
		if err := s.warn(ctx, p, row.ID, nil, dependents.CallsFail); err != nil {
			return nil, err
		}
		db.AfterCommit(ctx, func() { s.held.disconnect(row.ID) })
		return nil, s.DB.DeleteRelay(ctx, row.TenantID, row.ID)
	})
}

// changeRelay runs write as one audited change. What write returns is the audit's "after".
func (s *Service) changeRelay(ctx context.Context, p *access.Principal, id, action string, write func(context.Context, db.Relay) (any, error)) error {
	if err := p.RequireAdmin(); err != nil {
		return err
	}
	return s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		row, before, err := s.findStored(ctx, p, id)
		if err != nil {
			return change.Entry{}, err
		}
		after, err := write(ctx, row)
		return change.Entry{TenantID: row.TenantID, Action: action, Object: row.Name, Before: before, After: after}, err
	})
}

func (s *Service) findStored(ctx context.Context, p *access.Principal, id string) (db.Relay, Stored, error) {
	row, err := s.findRow(ctx, p, id)
	if err != nil {
		return row, Stored{}, err
	}
	stored, err := s.open(ctx, row)
	return row, stored, err
}

func (s *Service) checkName(ctx context.Context, row db.Relay, name *string) error {
	if changed, err := input.Rename("name", name, row.Name); !changed || err != nil {
		return err
	}
	others, err := s.DB.ListRelays(ctx, row.TenantID, "", db.NoLimit)
	if slices.ContainsFunc(others, func(other db.Relay) bool { return other.ID != row.ID && input.SameName(other.Name, *name) }) {
		return input.Taken("name", "a relay", *name)
	}
	return err
}

// foldersOf finds the folders that keys name, once each and by name.
func (s *Service) foldersOf(ctx context.Context, p *access.Principal, keys []string) ([]access.Folder, error) {
	var folders []access.Folder
	for _, key := range keys {
		folder, err := s.Access.Authorize(ctx, p, input.Trim(key), access.FolderAccess)
		if fault.Is(err, fault.NotFound) {
			return nil, fault.Invalid("folderKeys", "This tenant has no folder with the key %q.", label(key))
		} else if err != nil {
			return nil, err
		}
		folders = append(folders, *folder)
	}
	slices.SortFunc(folders, byName)
	return slices.CompactFunc(folders, func(a, b access.Folder) bool { return a.ID == b.ID }), nil
}
