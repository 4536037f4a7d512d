// Package asset keeps the named values that headers refer to, and binds each secret one to its destinations.
package asset

import (
	"context"
	"encoding/json"
	"errors"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/credential/store"
	"portico/gateway/input"
	"portico/gateway/relay"
)

// Deps are what the service builds on.
type Deps struct {
	DB     *db.DB
	Hub    *change.Hub
	Access *access.Service
	Relay  *relay.Service
	Feeds  *store.Feeds
	// StoreServer sends nothing. Inside a transaction, it gives the connection as it is there.
	StoreServer func(ctx context.Context, connectionID string) (store.Server, error)
	// PlanStore checks that a connection can serve a source, and gives the write that sets it aside for that.
	PlanStore func(ctx context.Context, p *access.Principal, connectionID string) (func(context.Context) error, error)
}

// Service manages assets, and gives their values to calls.
type Service struct {
	Deps
	named   *change.Cache[key, Stored]
	sourced *change.Cache[struct{}, []Stored]
}

// New returns the service.
func New(deps Deps) *Service {
	s := &Service{Deps: deps}
	s.named, s.sourced = change.NewCache(deps.Hub, s.load), change.NewCache(deps.Hub, s.loadSourced)
	return s
}

type key struct{ folderID, foldedName string }

// Stored is an asset with its value. The zero one does not exist.
type Stored struct {
	db.Asset
	value   string
	binding binding
	// source is set in place of value. Only open gives it its feed.
	source store.Source
	feed   *store.Feed
}

func (s *Service) load(ctx context.Context, named key) (Stored, error) {
	row, err := s.DB.FindAssetNamed(ctx, named.folderID, named.foldedName)
	if err != nil {
		return Stored{}, db.WhenAbsent(err, nil)
	}
	return s.open(ctx, row)
}

func (s *Service) open(ctx context.Context, row db.Asset) (Stored, error) {
	asset, err := s.unseal(row)
	if err == nil {
		asset.feed, err = s.feedOf(ctx, asset)
	}
	return asset, err
}

func (s *Service) unseal(row db.Asset) (Stored, error) {
	asset := Stored{Asset: row}
	err := s.DB.Unseal("assets", row.ID, row.Sealed, &asset.value)
	err = errors.Join(err, json.Unmarshal(row.Binding.V, &asset.binding), json.Unmarshal(row.Source.V, &asset.source))
	return asset, err
}

func (s *Service) store(ctx context.Context, asset *Stored, write func(context.Context, db.Row) error) (err error) {
	if asset.Binding.V, err = json.Marshal(asset.binding); err != nil {
		return err
	}
	if asset.Source.V = json.RawMessage("null"); asset.sourced() {
		if asset.Source.V, err = json.Marshal(asset.source); err != nil {
			return err
		}
	}
	if asset.Sealed, err = s.DB.SealOver(asset.Sealed, "assets", asset.ID, asset.value); err != nil {
		return err
	}
	if err = write(ctx, asset.Asset); errors.Is(err, db.ErrConflict) {
		return input.Taken("name", "an asset", asset.Name)
	}
	return err
}
