package db_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"portico/db"
	"portico/db/dbtest"
)

// storedConnection makes a connection, with the folder and the user that it needs.
func storedConnection(t *testing.T, store *db.DB) (db.Connection, db.Principal) {
	t.Helper()
	tenant := db.Tenant{ID: db.NewID(), Name: "test"}
	folder := db.Folder{ID: db.NewID(), TenantID: tenant.ID, Key: db.NewID(), Name: "Folder"}
	user := db.Principal{ID: db.NewID(), Kind: "user", Name: "user"}
	connection := db.Connection{ID: db.NewID(), FolderID: folder.ID, Name: "Client"}
	ctx := t.Context()
	if err := errors.Join(store.Create(ctx, tenant), store.Create(ctx, folder),
		store.Create(ctx, user), store.CreateConnection(ctx, connection)); err != nil {
		t.Fatal(err)
	}
	return connection, user
}

func TestAConsentIsTakenOnceAndInTime(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		connection, user := storedConnection(t, store)
		for id, c := range map[string]struct {
			left   time.Duration
			takers int64
		}{"open": {time.Hour, 1}, "expired": {-time.Second, 0}} {
			consent := db.Consent{ID: id, UserID: user.ID, ConnectionID: connection.ID, ExpiresAt: db.At(time.Now().Add(c.left)), Sealed: []byte{0}}
			if err := store.CreateConsent(t.Context(), consent); err != nil {
				t.Fatal(err)
			}
			var takers atomic.Int64
			var all sync.WaitGroup
			for range 8 {
				all.Go(func() {
					if _, err := store.TakeConsent(t.Context(), id, user.ID); err == nil {
						takers.Add(1)
					}
				})
			}
			if all.Wait(); takers.Load() != c.takers {
				t.Errorf("the %s consent was taken %d times", id, takers.Load())
			}
		}
	})
}

func TestErasingATemplateEndsItsGrants(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		ctx := t.Context()
		template, user := storedConnection(t, store)
		grant := db.Connection{ID: db.NewID(), FolderID: template.FolderID, OwnerID: db.Ref(user.ID), TemplateID: db.Ref(template.ID), Name: template.Name}
		if err := errors.Join(store.CreateConnection(ctx, grant), store.GrantConnectionToken(ctx, grant.ID, []byte{1}),
			store.EraseConnectionTokens(ctx, template.ID)); err != nil {
			t.Fatal(err)
		}
		late := store.SaveConnectionToken(ctx, db.ConnectionToken{ID: grant.ID, Epoch: 1, Sealed: []byte{2}})
		if token, err := store.FindConnectionToken(ctx, grant.ID); err != nil || len(token.Sealed) > 0 || !errors.Is(late, db.ErrNotFound) {
			t.Errorf("the token is %+v (%v) after a late write that gave %v", token, err, late)
		}

		first, err := store.ListConnections(ctx, template.FolderID, user.ID, "", 1)
		if err != nil || len(first) != 1 {
			t.Fatalf("the first page is %+v (%v)", first, err)
		}
		rest, err := store.ListConnections(ctx, template.FolderID, user.ID, first[0].Name+" "+first[0].ID, 5)
		if err != nil || len(rest) != 1 || rest[0].ID == first[0].ID {
			t.Errorf("the page after a connection of the same name is %+v (%v)", rest, err)
		}
	})
}
