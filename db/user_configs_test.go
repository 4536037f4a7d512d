package db_test

import (
	"testing"

	"portico/db"
	"portico/db/dbtest"
)

func TestCallersAreFoundByAnyGroupName(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		ctx, names := t.Context(), []string{"R&D", "<ops>", `CORP\sales`, `the "A" team`, "Développement"}
		storeAgents(t, d, 1, "{}")
		member := func(group string) {
			id := db.NewID()
			must(t, d.Create(ctx, db.Principal{
				ID: id, Kind: "user", Name: id, Issuer: "https://idp", Subject: id, GroupNames: db.JSON[[]string]{V: []string{group}},
			}))
		}
		for _, name := range names {
			must(t, d.Create(ctx, db.GroupRole{ID: db.NewID(), FolderID: "f", Issuer: "https://idp", Name: name, Role: "member"}))
			member(name)
			member(name + " alumni")
		}
		callers, err := d.ListCallers(ctx, db.Folder{ID: "f", TenantID: "t"}, "a00000", "", 100)
		if must(t, err); len(callers) != len(names) {
			t.Errorf("got %+v, want one for each of %q", callers, names)
		}
	})
}
