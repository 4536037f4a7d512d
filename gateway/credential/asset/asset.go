package asset

import (
	"context"
	"slices"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/credential/secret"
	"portico/gateway/dependents"
	"portico/gateway/fault"
	"portico/gateway/input"
	"portico/gateway/status"
)

// Asset is a named value that a header can refer to. Its value is masked if the type is secret.
type Asset struct {
	ID string `json:"id"`
	Spec
	SentTo       []secret.Destination `json:"sentTo,omitempty" doc:"The origins and relays that a secret is bound to."`
	Waiting      []secret.Destination `json:"waiting,omitempty" etag:"-" doc:"Where agents would send a secret, and may not until it is approved."`
	EnteredByYou bool                 `json:"enteredByYou,omitempty" etag:"-" doc:"You entered the secret or, if it has a source, are an administrator. You may send it somewhere new."`
	Health       status.Status        `json:"health,omitzero" etag:"-" doc:"Whether its source can be read."`
	CreatedAt    time.Time            `json:"createdAt"`
	UsedBy       []db.Dependent       `json:"usedBy,omitzero" etag:"-"`
	Sealed       []byte               `json:"-" etag:"secret"`
}

// Reference is how a header names the asset.
func (a Asset) Reference() string { return "%ASSETS/" + a.Name + "%" }

// Unrestricted reports whether any agent of the folder can be sent the value.
func (a Asset) Unrestricted() bool {
	return slices.Contains(a.AllowedOrigins, AnyOrigin) || len(a.AllowedOrigins) == 0 && !a.Type.Secret()
}

// FindAsset gives an asset of a folder.
func (s *Service) FindAsset(ctx context.Context, p *access.Principal, folderKey, id string) (Asset, error) {
	folder, asset, err := s.find(ctx, p, folderKey, id, access.AssetsView)
	if err != nil {
		return Asset{}, err
	}
	return s.describe(ctx, p, folder, asset.Asset)
}

// ListAssets gives a folder's assets by name.
func (s *Service) ListAssets(ctx context.Context, p *access.Principal, folderKey string, page change.Page) (change.List[Asset], error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.AssetsView)
	if err != nil {
		return change.List[Asset]{}, err
	}
	return change.ReadList(page,
		func(after string, limit int) ([]db.Asset, error) {
			return s.DB.ListAssets(ctx, folder.ID, after, limit)
		},
		func(row db.Asset) (Asset, error) { return s.describe(ctx, p, folder, row) },
		func(a Asset) string { return fold(a.Name) })
}

// DeleteAsset removes an asset, even one in use. Calls that refer to it then fail.
func (s *Service) DeleteAsset(ctx context.Context, p *access.Principal, folderKey, id string) error {
	return s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		folder, asset, err := s.find(ctx, p, folderKey, id, access.AssetsDelete)
		if err != nil {
			return change.Entry{}, err
		}
		if err := (dependents.Step{Used: asset.used(), Outcome: dependents.CallsFail}).Warn(ctx, s.DB, p); err != nil {
			return change.Entry{}, err
		}
		if err := s.DB.SetUses(ctx, asset.dependent()); err != nil {
			return change.Entry{}, err
		}
		return entry(folder, "asset.delete", asset.Name, asset.audited(), nil), s.DB.DeleteAsset(ctx, folder.ID, id)
	})
}

func (s *Service) find(ctx context.Context, p *access.Principal, folderKey, id string, needed access.Permissions) (*access.Folder, Stored, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, needed)
	if err != nil {
		return nil, Stored{}, err
	}
	row, err := s.DB.FindAsset(ctx, folder.ID, id)
	if err != nil {
		return nil, Stored{}, db.WhenAbsent(err, fault.New(fault.NotFound, "There is no such asset in this folder."))
	}
	asset, err := s.unseal(row)
	return folder, asset, err
}

// audited masks the value whatever its type: people do keep keys in text assets,
// and the log would hold them for good.
func (a Stored) audited() Asset {
	return Asset{ID: a.ID, SentTo: a.binding.SentTo, CreatedAt: a.CreatedAt.Time, Spec: Spec{
		Name: a.Name, Type: Type(a.Type), Username: a.Username, Value: input.Masked(a.value), Source: a.source,
		AllowedOrigins: append([]string{}, a.AllowedOrigins.V...), ExpiresAt: input.ExpiryText(a.ExpiresAt.Time),
	}}
}

// view is what anyone with Assets.View may know.
func (a Stored) view(p *access.Principal) Asset {
	view := a.audited()
	if view.EnteredByYou = a.secret() && a.answersTo(p); a.secret() {
		view.Sealed = a.Sealed
	} else {
		view.Value = a.value
	}
	return view
}

func (s *Service) describe(ctx context.Context, p *access.Principal, folder *access.Folder, row db.Asset) (Asset, error) {
	a, err := s.open(ctx, row)
	if err != nil {
		return Asset{}, err
	}
	view := a.view(p)
	if a.sourced() {
		view.Health = a.feed.Status()
	}
	if view.UsedBy, err = s.DB.ListAllDependents(ctx, a.used()); err != nil {
		return Asset{}, err
	}
	if !slices.ContainsFunc(seeDestinations, func(held access.Permissions) bool { return p.Can(folder, held) }) {
		view.SentTo = nil
		return view, nil
	}
	uses, err := s.uses(ctx, a)
	view.Waiting = slices.DeleteFunc(destinationsOf(uses), func(to secret.Destination) bool { return !a.admits(to) || a.permits(to) })
	return view, err
}

// seeDestinations are the permissions that show where an asset goes, which mere callers must not learn.
var seeDestinations = []access.Permissions{access.AssetsEdit, access.AgentsCreate, access.AgentsEdit, access.TracesView}

func entry(folder *access.Folder, action, name string, before, after any) change.Entry {
	return change.Entry{TenantID: folder.TenantID, FolderID: folder.ID, Action: action, Object: name, Before: before, After: after}
}
