package credential

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
)

// Asset is a named value that a header can refer to.
type Asset struct {
	ID   string    `json:"id"`
	Name string    `json:"name"`
	Type AssetType `json:"type"`
	// Value is masked if the type is secret.
	Value          string        `json:"value"`
	Username       string        `json:"username,omitempty"`
	AllowedOrigins []string      `json:"allowedOrigins"`
	SentTo         []Destination `json:"sentTo,omitempty" doc:"The origins and relays that a secret is bound to."`
	Waiting        []Destination `json:"waiting,omitempty" etag:"-" doc:"Where agents would send a secret, and may not until it is approved."`
	EnteredByYou   bool          `json:"enteredByYou,omitempty" etag:"-" doc:"You entered the secret, and may send it somewhere new."`
	CreatedAt      time.Time     `json:"createdAt"`
	UsedBy         []Use         `json:"usedBy,omitzero" etag:"-"`
	Sealed         []byte        `json:"-" etag:"secret"`
}

// Reference is how a header names the asset.
func (a Asset) Reference() string { return "%ASSETS/" + a.Name + "%" }

// Unrestricted reports whether any agent of the folder can be sent the value.
func (a Asset) Unrestricted() bool {
	return slices.Contains(a.AllowedOrigins, AnyOrigin) || len(a.AllowedOrigins) == 0 && !a.Type.Secret()
}

// FindAsset gives an asset of a folder.
func (s *Service) FindAsset(ctx context.Context, p *access.Principal, folderKey, id string) (Asset, error) {
	folder, asset, err := s.findAsset(ctx, p, folderKey, id, access.AssetsView)
	if err != nil {
		return Asset{}, err
	}
	return s.describeAsset(ctx, p, folder, asset)
}

// ListAssets gives a folder's assets by name.
func (s *Service) ListAssets(ctx context.Context, p *access.Principal, folderKey string, page change.Page) (change.List[Asset], error) {
	var none change.List[Asset]
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.AssetsView)
	if err != nil {
		return none, err
	}
	rows, err := s.DB.ListAssets(ctx, folder.ID, page.Cursor, page.Size()+1)
	if err != nil {
		return none, err
	}
	items := make([]Asset, len(rows))
	for i, row := range rows {
		asset, err := s.unsealAsset(row)
		if err != nil {
			return none, err
		}
		if items[i], err = s.describeAsset(ctx, p, folder, asset); err != nil {
			return none, err
		}
	}
	return change.NewList(items, page, func(a Asset) string { return strings.ToLower(a.Name) }), nil
}

// CreateAsset adds an asset to a folder.
func (s *Service) CreateAsset(ctx context.Context, p *access.Principal, folderKey string, in AssetInput) (Asset, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.AssetsCreate)
	if err != nil {
		return Asset{}, err
	}
	blank := openAsset{Asset: db.Asset{ID: db.NewID(), FolderID: folder.ID, CreatedAt: db.Now()}}
	var asset openAsset
	err = s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		if asset, err = s.revisedAsset(ctx, p, folder, blank, in); err != nil {
			return change.Entry{}, err
		}
		return assetEntry(folder, "asset.create", asset.Name, nil, asset.audited()), s.storeAsset(ctx, &asset, s.DB.CreateAsset)
	})
	if err != nil {
		return Asset{}, err
	}
	return s.describeAsset(ctx, p, folder, asset)
}

// UpdateAsset changes an asset. Allowing more origins, or changing the type,
// needs the value again.
func (s *Service) UpdateAsset(ctx context.Context, p *access.Principal, folderKey, id string, in AssetInput) (Asset, error) {
	var folder *access.Folder
	var old, asset openAsset
	err := s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (_ change.Entry, err error) {
		if folder, old, err = s.findAsset(ctx, p, folderKey, id, access.AssetsEdit); err != nil {
			return change.Entry{}, err
		}
		if asset, err = s.revisedAsset(ctx, p, folder, old, in); err != nil {
			return change.Entry{}, err
		}
		return assetEntry(folder, "asset.update", asset.Name, old.audited(), asset.audited()), s.storeAsset(ctx, &asset, s.DB.UpdateAsset)
	})
	if err != nil {
		return Asset{}, err
	}
	return s.describeAsset(ctx, p, folder, asset)
}

// DeleteAsset removes an asset, even one in use. Calls that refer to it then fail.
func (s *Service) DeleteAsset(ctx context.Context, p *access.Principal, folderKey, id string) error {
	return s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		folder, asset, err := s.findAsset(ctx, p, folderKey, id, access.AssetsDelete)
		if err != nil {
			return change.Entry{}, err
		}
		return assetEntry(folder, "asset.delete", asset.Name, asset.audited(), nil), s.DB.DeleteAsset(ctx, folder.ID, id)
	})
}

func (s *Service) findAsset(ctx context.Context, p *access.Principal, folderKey, id string, needed access.Permissions) (*access.Folder, openAsset, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, needed)
	if err != nil {
		return nil, openAsset{}, err
	}
	row, err := s.DB.FindAsset(ctx, folder.ID, id)
	if errors.Is(err, db.ErrNotFound) {
		return nil, openAsset{}, fault.New(fault.NotFound, "There is no such asset in this folder.")
	} else if err != nil {
		return nil, openAsset{}, err
	}
	asset, err := s.unsealAsset(row)
	return folder, asset, err
}

func (s *Service) storeAsset(ctx context.Context, asset *openAsset, write func(context.Context, db.Asset) error) (err error) {
	if asset.Binding.V, err = json.Marshal(asset.binding); err != nil {
		return err
	}
	if asset.Sealed, err = s.DB.SealOver(asset.Sealed, "assets", asset.ID, asset.value); err != nil {
		return err
	}
	if err = write(ctx, asset.Asset); errors.Is(err, db.ErrConflict) {
		return fault.New(fault.Conflict, "This folder already has an asset named %q. Letter case makes no difference.", asset.Name).At("name")
	}
	return err
}

// audited masks the value whatever its type: people do keep keys in text assets,
// and the log would hold them for good.
func (a openAsset) audited() Asset {
	return Asset{
		ID: a.ID, Name: a.Name, Type: AssetType(a.Type), Value: Mask, Username: a.Username,
		AllowedOrigins: append([]string{}, a.AllowedOrigins.V...), SentTo: a.binding.SentTo, CreatedAt: a.CreatedAt.Time,
	}
}

func (s *Service) describeAsset(
	ctx context.Context, p *access.Principal, folder *access.Folder, a openAsset,
) (view Asset, err error) {
	if view = a.audited(); !view.Type.Secret() {
		view.Value = a.value
	} else {
		view.Sealed = a.Sealed
	}
	view.EnteredByYou = a.secret() && a.enteredBy(p.ID)
	if view.UsedBy, err = s.DB.ListDependents(ctx, db.AssetRef(a.FolderID, a.FoldedName)); err != nil {
		return Asset{}, err
	}
	if !slices.ContainsFunc(seeDestinations, func(held access.Permissions) bool { return p.Can(folder, held) }) {
		view.SentTo = nil
		return view, nil
	}
	uses, err := s.assetUses(ctx, a)
	view.Waiting = slices.DeleteFunc(destinationsOf(uses), func(to Destination) bool { return !a.admits(to) || a.permits(to) })
	return view, err
}

// seeDestinations are the permissions that show where an asset goes, which mere callers must not learn.
var seeDestinations = []access.Permissions{access.AssetsEdit, access.AgentsCreate, access.AgentsEdit, access.TracesView}

func assetEntry(folder *access.Folder, action, name string, before, after any) change.Entry {
	return change.Entry{TenantID: folder.TenantID, FolderID: folder.ID, Action: action, Object: name, Before: before, After: after}
}
