package db_test

import (
	"errors"
	"testing"
	"time"

	"portico/db"
	"portico/db/dbtest"
)

func TestRelays(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		ctx, now := t.Context(), db.Now()
		relay := db.Relay{ID: "r", TenantID: "t", Name: "Paris", TokenHash: []byte{1}}
		client := db.RelayClient{ID: "c", RelayID: "r", SeenAt: db.At(now.Add(-time.Hour))}
		err := errors.Join(
			d.Create(ctx, db.Tenant{ID: "t", Name: "t"}), d.Create(ctx, db.Folder{ID: "f", TenantID: "t"}),
			d.Create(ctx, relay), d.Create(ctx, db.Relay{ID: "o", TenantID: "t", Name: "oslo", TokenHash: []byte{2}}),
			d.SetRelayFolders(ctx, "r", []db.Folder{{ID: "f"}, {ID: "f"}}), d.SaveRelayClient(ctx, client))
		if err != nil {
			t.Fatal(err)
		}
		if err := d.Create(ctx, db.Relay{ID: "x", TenantID: "t", Name: "PARIS", TokenHash: []byte{3}}); !errors.Is(err, db.ErrConflict) {
			t.Errorf("a second relay of one name: %v", err)
		}
		if _, err := d.FindRelay(ctx, "other", "r"); !errors.Is(err, db.ErrNotFound) {
			t.Errorf("another tenant's relay: %v", err)
		}
		if page, err := d.ListRelays(ctx, "t", "oslo", 10); len(page) != 1 || page[0].ID != "r" {
			t.Errorf("the page after oslo: %v, %v", page, err)
		}

		expect := func(when string, wantGrants, wantClients int) {
			grants, grantsErr := d.ListRelaysOfFolder(ctx, "f")
			clients, clientsErr := d.ListRelayClients(ctx, "r", db.At(now.Add(-time.Minute)))
			if err := errors.Join(grantsErr, clientsErr); err != nil || len(grants) != wantGrants || len(clients) != wantClients {
				t.Errorf("%s: %d grants, %d clients, %v", when, len(grants), len(clients), err)
			}
		}
		expect("with a stale client", 1, 0)
		client.SeenAt = now
		if err := d.SaveRelayClient(ctx, client); err != nil {
			t.Fatal(err)
		}
		expect("with a fresh client", 1, 1)
		if err := d.DeleteRelay(ctx, "t", "r"); err != nil {
			t.Fatal(err)
		}
		expect("after deleting", 0, 0)
	})
}
