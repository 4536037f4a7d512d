package alert

import (
	"testing"

	"portico/db"
	"portico/db/dbtest"
	"portico/gateway/access"
)

func TestTroubleNeedsAttentionBeforeItsAlertFires(t *testing.T) {
	t.Parallel()
	store, admin := dbtest.SQLite(t), &access.Principal{ID: "admin", Admin: true, Tenant: access.Tenant{ID: "t"}}
	if err := store.Create(t.Context(), admin.Tenant); err != nil {
		t.Fatal(err)
	}
	for _, state := range []string{pending, Firing, Resolved} {
		row := db.Alert{ID: state, TenantID: "t", Kind: "agent-down", Key: state, State: state, SeenAt: db.Now()}
		if err := store.CreateAlert(t.Context(), row); err != nil {
			t.Fatal(err)
		}
	}
	s := &Service{Deps: Deps{DB: store, Access: &access.Service{}}}
	attention, err := s.NeedingAttention(t.Context(), admin)
	alerts := attention.Alerts
	if err != nil || len(alerts) != 2 || alerts[0].ID != Firing || alerts[1].ID != pending {
		t.Errorf("got %+v, %v", alerts, err)
	}
}
