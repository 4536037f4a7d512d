package catalog

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/catalog/catalogid"
	"portico/gateway/wait"
)

// refreshPause keeps a burst of changes from refreshing the indexes after each one.
const refreshPause = 2 * time.Second

// index is all of a tenant's agents, by name.
type index []*item

func (s *Service) loadItem(ctx context.Context, agentID string) (found *item, _ error) {
	err := s.DB.EachCatalogAgent(ctx, []string{agentID}, func(row db.CatalogAgent) (err error) {
		found, err = newItem(row)
		return err
	})
	if err == nil && found == nil {
		err = catalogid.ErrNotFound
	}
	return found, err
}

// loadIndex reads only the agents that are new or changed: every change empties the cache, and most touch no agent.
func (s *Service) loadIndex(ctx context.Context, tenantID string) (index, error) {
	versions, err := s.DB.ListAgentVersions(ctx, tenantID)
	if err != nil {
		return nil, err
	}
	stored, _ := s.latest.Load(tenantID)
	last, _ := stored.(index)
	next, changed := last.unchanged(versions)
	err = s.DB.EachCatalogAgent(ctx, changed, func(row db.CatalogAgent) error {
		if added, err := newItem(row); err != nil {
			slog.Warn("An agent is left out of the catalogue", "error", err)
		} else if added.ID != "" { // Run gives it one.
			next = append(next, added)
		}
		return nil
	})
	slices.SortFunc(next, func(a, b *item) int {
		return cmp.Or(strings.Compare(a.text.name, b.text.name), strings.Compare(a.ID, b.ID))
	})
	s.latest.Store(tenantID, next) // After a timeout too, so that the next load goes on from here.
	return next, err
}

// unchanged gives the items that are still current, and the ids of the other agents.
func (x index) unchanged(versions []db.AgentVersion) (kept index, changed []string) {
	unread := make(map[string]db.AgentVersion, len(versions))
	for _, current := range versions {
		unread[current.AgentID] = current
	}
	kept = make(index, 0, len(versions))
	for _, held := range x {
		if version, exists := unread[held.AgentID]; exists && version == held.version {
			kept = append(kept, held)
			delete(unread, held.AgentID)
		}
	}
	for id := range unread {
		changed = append(changed, id)
	}
	return kept, changed
}

// Run keeps the indexes ready until ctx ends, so that no search has to read every card after a start or a large apply.
func (s *Service) Run(ctx context.Context) error {
	for {
		changed := s.Hub.Changed()
		if err := s.refresh(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("The catalogue could not be refreshed", "error", err)
		}
		wait.For(ctx, changed)
		if !wait.Sleep(ctx, refreshPause) {
			return nil
		}
	}
}

func (s *Service) refresh(ctx context.Context) error {
	if err := s.DB.FillCatalogIDs(ctx); err != nil {
		return err
	}
	tenantIDs, err := s.DB.ListTenantIDs(ctx)
	if err != nil {
		return err
	}
	for tenantID := range s.latest.Range {
		if id, _ := tenantID.(string); !slices.Contains(tenantIDs, id) {
			s.latest.Delete(tenantID)
		}
	}
	for _, tenantID := range tenantIDs {
		if _, err := s.indexes.Get(ctx, tenantID); err != nil || ctx.Err() != nil {
			return err
		}
	}
	return nil
}
