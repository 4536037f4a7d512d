package asset

import (
	"context"
	"slices"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/credential/store"
	"portico/gateway/each"
	"portico/gateway/status"
	"portico/gateway/wait"
)

// Run keeps the values of assets with a source fresh until ctx ends, so that
// calls do not wait for a store, and an outage is noticed before a call needs it.
func (s *Service) Run(ctx context.Context) error {
	for ticks := time.Tick(min(s.Feeds.Refresh, time.Second)); ; {
		// While the database is away, calls refresh the values that they use.
		if assets, err := s.sourced.Get(ctx, struct{}{}); err == nil {
			for _, a := range assets {
				a.feed.Want()
				a.feed.Poll()
			}
			s.Feeds.Sweep()
		}
		if !wait.For(ctx, ticks) {
			return nil
		}
	}
}

func (s *Service) loadSourced(ctx context.Context, _ struct{}) ([]Stored, error) {
	rows, err := s.DB.ListSourcedAssets(ctx)
	if err != nil {
		return nil, err
	}
	return each.Try(rows, func(row db.Asset) (Stored, error) { return s.open(ctx, row) })
}

// Troubles lists a tenant's sources that cannot be read. A store that is down counts once for each folder.
func (s *Service) Troubles(ctx context.Context, tenantID string) ([]status.Trouble, error) {
	assets, err := s.sourced.Get(ctx, struct{}{})
	var troubles []status.Trouble
	for _, a := range assets {
		if !a.feed.Status().Failing() {
			continue
		}
		folder, err := s.Access.FolderByID(ctx, a.FolderID)
		if err != nil {
			return nil, status.UnlessDeleted(err)
		}
		trouble := a.trouble(folder)
		listed := slices.ContainsFunc(troubles, func(t status.Trouble) bool { return t.Key == trouble.Key })
		if folder.TenantID == tenantID && !listed {
			troubles = append(troubles, trouble)
		}
	}
	return troubles, err
}

func (a Stored) trouble(folder *access.Folder) status.Trouble {
	health := a.feed.Status()
	trouble := status.Trouble{
		Key: "asset/" + a.ID, Name: "Asset " + a.Name, Problem: "Its source cannot be read. " + health.Detail,
		Status: health, Page: "/folders/" + folder.Key + "/assets/" + a.ID, Urgent: !a.feed.Usable(),
		Folder: folder, Needs: access.AssetsEdit,
	}
	if health.Reason == store.Outage {
		trouble.Key = "secret-store/" + a.FolderID + "/" + a.source.ConnectionID
		trouble.Name, trouble.Problem = "The secret store of asset "+a.Name, health.Detail
	}
	return trouble
}
