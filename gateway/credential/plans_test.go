package credential

import (
	"testing"

	"portico/db"
	"portico/db/dbtest"
	"portico/gateway/change"
	"portico/gateway/credential/asset"
	"portico/gateway/credential/connection"
	"portico/gateway/fault"
	"portico/gateway/input"
)

func bearerSpec(name, token string) change.Edit[connection.Spec] {
	spec := connection.Spec{Name: name, Enabled: true}
	spec.Kind, spec.ServiceURL, spec.Token = connection.Bearer, serviceURL, token
	return change.To(spec)
}

func assetDraft(name, value string) change.Edit[asset.Draft] {
	return change.To(asset.Draft{Spec: asset.Spec{Name: name, Value: value}})
}

func TestAPlanSeesAChangedSecretAndWritesNothing(t *testing.T) {
	t.Parallel()
	r, ctx := newRig(t, dbtest.SQLite(t)), t.Context()
	c, err := r.Connections.SaveConnection(ctx, r.admin, r.folder.Key, "", bearerSpec("Key", "first"))
	check(t, err)
	a, err := r.Assets.SaveAsset(ctx, r.admin, r.folder.Key, "", assetDraft("Key", "first"))
	check(t, err)
	for typed, same := range map[string]bool{"first": true, "\ufeff first\n": true, input.Mask: true, "second": false} {
		ofConnection, err := r.Connections.PlanConnection(ctx, r.admin, r.folder.Key, c.ID, bearerSpec("Key", typed))
		if err != nil || ofConnection.Unchanged != same || ofConnection.SecretChanged == same {
			t.Errorf("a connection with %q: unchanged is %v (%v)", typed, ofConnection.Unchanged, err)
		}
		ofAsset, err := r.Assets.PlanAsset(ctx, r.admin, r.folder.Key, a.ID, assetDraft("Key", typed))
		if err != nil || ofAsset.Unchanged != same || ofAsset.SecretChanged == same {
			t.Errorf("an asset with %q: unchanged is %v (%v)", typed, ofAsset.Unchanged, err)
		}
		if ofConnection.Result.Token != input.Mask || ofAsset.Result.Value != input.Mask {
			t.Errorf("a plan shows %q", typed)
		}
	}
	r.replica(r.DB).expect(r.target(c.ID), "first")
}

func TestTwoSpellingsOfOneNameConflict(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		r := newRig(t, store)
		for _, c := range []struct {
			name    string
			refusal fault.Reason
		}{
			{name: "Caf\u00e9"},
			{"cafe\u0301", fault.Conflict},
			{" CAF\u00c9", fault.Conflict},
			{"a\u202eb", fault.InvalidInput},
		} {
			_, connectionErr := r.Connections.SaveConnection(t.Context(), r.admin, r.folder.Key, "", bearerSpec(c.name, "x"))
			_, assetErr := r.Assets.SaveAsset(t.Context(), r.admin, r.folder.Key, "", assetDraft(c.name, "x"))
			for _, err := range []error{connectionErr, assetErr} {
				if (err == nil) != (c.refusal == "") || err != nil && !fault.Is(err, c.refusal) {
					t.Errorf("%q gave %v, want %q", c.name, err, c.refusal)
				}
			}
		}
	})
}
