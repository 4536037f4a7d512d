package db_test

import (
	"context"
	"fmt"
	"regexp"
	"testing"

	"portico/db"
	"portico/db/dbtest"
)

func TestAgentsOfAnEarlierVersionGetCatalogIDs(t *testing.T) {
	eachWithSQL(t, func(t *testing.T, d *db.DB, run func(string, ...any)) {
		ctx := t.Context()
		must(t, d.Create(ctx, db.Tenant{ID: "catalog", Name: "catalog"}))
		must(t, d.Create(ctx, db.Folder{ID: "shelf", TenantID: "catalog"}))
		must(t, d.CreateAgent(ctx, db.Agent{ID: "remote", FolderID: "shelf", Slug: "billing", Sealed: []byte{}}))
		want := map[string]string{
			"remote": "billing", "Crème & Straße!": "creme-strasse", "請求": "agent",
			"A name that goes on for too long to be kept": "a-name-that-goes-on-for-too-long",
		}
		for name := range want {
			if name != "remote" {
				agent := db.HostedAgent{ID: name, TenantID: "catalog", FolderID: "shelf", ReleaseID: name, Name: name}
				must(t, d.CreateHostedAgent(ctx, agent))
			}
		}
		for _, statement := range []string{
			`UPDATE agents SET catalog_id = ''`, `UPDATE hosted_agents SET catalog_id = ''`, `DELETE FROM catalog_ids`,
		} {
			run(statement)
		}
		must(t, d.FillCatalogIDs(ctx))
		for agentID, stem := range want {
			ref, err := d.FindAgentRef(ctx, agentID)
			if err != nil || !regexp.MustCompile(`^`+stem+`-[0-9a-f]{4}$`).MatchString(ref.CatalogID) {
				t.Errorf("%s has the id %q: %v", agentID, ref.CatalogID, err)
			}
		}
	})
}

func TestACatalogIDNeverPassesToAnotherURL(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		must(t, d.Tx(t.Context(), func(ctx context.Context) error {
			must(t, d.Create(ctx, db.Tenant{ID: "t", Name: "t"}))
			must(t, d.Create(ctx, db.Folder{ID: "f", TenantID: "t", Key: "k"}))
			// create stores an agent for a moment, and gives its id.
			create := func(release int) string {
				agent := db.HostedAgent{
					ID: "a", TenantID: "t", FolderID: "f", ReleaseID: fmt.Sprint(release), Name: "Desk",
				}
				must(t, d.CreateHostedAgent(ctx, agent))
				ref, err := d.FindAgentRef(ctx, agent.ID)
				must(t, err)
				must(t, d.DeleteHostedAgent(ctx, agent.ID))
				return ref.CatalogID
			}
			// The digests of these two addresses begin alike.
			first, second := create(16), create(143)
			if second == first || second[:len(first)] != first || create(16) != first {
				t.Errorf("the ids are %q and %q", first, second)
			}
			return nil
		}))
	})
}
