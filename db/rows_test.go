package db_test

import (
	"testing"

	"portico/db"
	"portico/db/dbtest"
)

func TestATypeThatEmbedsARowStoresOnlyTheRow(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		shown := struct {
			db.Tenant
			NoColumn string
		}{Tenant: tenantNamed("one")}
		must(t, store.Create(t.Context(), shown))
		shown.Name = "two"
		must(t, store.Update(t.Context(), shown))
		_, err := store.FindTenant(t.Context(), "two")
		must(t, err)
	})
}
