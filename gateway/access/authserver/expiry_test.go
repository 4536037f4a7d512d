package authserver

import (
	"errors"
	"testing"
	"time"

	"portico/db"
	"portico/db/dbtest"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/access/signin"
	"portico/gateway/change"
	"portico/gateway/fault"
)

func TestExpiry(t *testing.T) {
	const resource, document = "/org/tenant/mcp", "https://app.example/client.json"
	ctx, store, now := t.Context(), dbtest.SQLite(t), time.Now()
	who, err := access.New(access.Options{}, access.Deps{DB: store, Hub: change.NewHub(store)})
	check(t, err)
	s, err := New(Options{}, Deps{SignIn: signin.New(directory.New(who))})
	check(t, err)
	check(t, store.Create(ctx, db.Tenant{ID: "tenant", Name: "tenant"}))
	check(t, store.Create(ctx, db.Principal{ID: "user", Kind: access.KindUser, Name: "user"}))
	connect := func(age, left time.Duration) (db.ConnectedClient, Tokens) {
		refresh := newRefreshToken()
		client := db.ConnectedClient{
			ID: db.NewID(), TenantID: "tenant", UserID: "user", ClientID: document, Resource: resource,
			CodeHash: refresh.hash(), FamilyHash: refresh.familyHash(), RefreshHash: refresh.hash(),
			CreatedAt: db.At(now.Add(-age)), ExpiresAt: db.At(now.Add(left)),
		}
		check(t, store.Create(ctx, client))
		tokens, err := s.issue(ctx, client, refresh)
		check(t, err)
		return client, tokens
	}

	_, idle := connect(31*day, -day)
	_, err = who.AuthenticateAt(ctx, "org", "tenant", "Bearer "+idle.Access, resource)
	if !fault.Is(err, fault.Unauthenticated) {
		t.Errorf("an expired access token gave %v", err)
	}
	if _, err := s.Refresh(ctx, Credentials{ID: document}, idle.Refresh, nil); !errors.Is(err, signin.InvalidGrant) {
		t.Errorf("an expired refresh token gave %v", err)
	}

	for age, want := range map[time.Duration]time.Duration{10 * day: IdleLifetime, 89 * day: day} {
		client, tokens := connect(age, time.Hour)
		_, err = s.rotate(ctx, client, refreshToken(tokens.Refresh))
		check(t, err)
		refreshed, err := store.FindConnectedClient(ctx, client.ID)
		if left := refreshed.ExpiresAt.Sub(now).Round(time.Hour); err != nil || left != want {
			t.Errorf("a refresh after %s leaves %s, want %s: %v", age, left, want, err)
		}
	}

	request := db.DeviceRequest{
		Hash: access.HashOf("device"), UserCode: "BBBB-BBBB", ExpiresAt: db.At(now.Add(-time.Second)),
	}
	check(t, store.CreateDeviceRequest(ctx, request, db.Time{}))
	if _, err := s.SignIn.IssueDeviceToken(ctx, "device"); !errors.Is(err, signin.ExpiredToken) {
		t.Errorf("an expired device code gave %v", err)
	}
	if _, err := store.FindWaitingDeviceRequest(ctx, request.UserCode); !errors.Is(err, db.ErrNotFound) {
		t.Errorf("an expired user code gave %v", err)
	}
}
