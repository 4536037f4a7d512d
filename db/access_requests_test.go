package db_test

import (
	"slices"
	"testing"
	"time"

	"portico/db"
	"portico/db/dbtest"
)

func TestOnlyOldDecisionsAndTheirLapsedGrantsArePruned(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		ctx, now, old := t.Context(), db.Now(), db.At(time.Now().Add(-2*time.Hour))
		must(t, store.Create(ctx, db.Tenant{ID: "tenant", Name: "tenant"}))
		must(t, store.Create(ctx, db.Folder{ID: "folder", TenantID: "tenant", Key: "key", Name: "Folder"}))
		must(t, store.Create(ctx, db.Principal{ID: "user", Kind: "user", Name: "user"}))
		must(t, store.CreateHostedAgent(ctx, db.HostedAgent{ID: "agent", TenantID: "tenant", FolderID: "folder", ReleaseID: "r"}))
		link := db.LinkToAgent("folder", "agent", true)
		for _, request := range []db.AccessRequest{
			{ID: "waiting", State: "pending"},
			{ID: "old", State: "denied", DecidedAt: old},
			{ID: "recent", State: "approved", DecidedAt: now},
		} {
			request.AgentLink, request.PrincipalID, request.CreatedAt = link, "user", old
			must(t, store.Create(ctx, request))
		}
		for _, grant := range []db.AgentGrant{
			{ID: "lasting", Requested: true},
			{ID: "lapsed", Requested: true, ExpiresAt: old},
			{ID: "just lapsed", Requested: true, ExpiresAt: now},
			{ID: "given", ExpiresAt: old},
		} {
			grant.AgentLink, grant.GroupName = link, grant.ID
			must(t, store.Create(ctx, grant))
		}

		before := db.At(now.Add(-time.Hour))
		must(t, store.DeleteDecidedRequests(ctx, before))
		must(t, store.DeleteLapsedGrants(ctx, before))
		requests, err := store.ListAccessRequests(ctx, db.RequestFilter{TenantID: "tenant", Limit: 10})
		must(t, err)
		grants, err := store.ListAgentGrants(ctx, "agent")
		must(t, err)
		var left []string
		for _, request := range requests {
			left = append(left, request.ID)
		}
		for _, grant := range grants {
			left = append(left, grant.ID)
		}
		if slices.Sort(left); !slices.Equal(left, []string{"given", "just lapsed", "lasting", "recent", "waiting"}) {
			t.Errorf("pruning left %q", left)
		}
	})
}
