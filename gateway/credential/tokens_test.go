package credential

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"portico/db"
	"portico/db/dbtest"
	"portico/gateway/credential/connection"
	"portico/gateway/credential/oauth"
	"portico/gateway/fault"
)

func TestAThousandCallsOnTwoReplicasRefreshOnce(t *testing.T) {
	t.Parallel()
	keys, err := db.NewKeyring(db.NewKey())
	check(t, err)
	config := db.Config{URL: dbtest.PostgresURL(t), Keys: keys}
	first, provider := newRig(t, dbtest.Open(t, config)), newFakeProvider(t)
	target := first.oauth(connection.AuthorizationCode, provider)
	first.grant(target, stale(-time.Minute))
	replicas := []*rig{first, first.replica(dbtest.Open(t, config))}

	release := provider.hold(t)
	var started, calls sync.WaitGroup
	for i := range 1000 {
		started.Add(1)
		calls.Go(func() {
			started.Done()
			replicas[i%2].expect(target, "access-1")
		})
	}
	started.Wait()
	release()
	calls.Wait()
	provider.expectRequests(t, 1)
}

func TestARefreshOutlivesItsCaller(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		r, provider := newRig(t, store), newFakeProvider(t)
		target := r.oauth(connection.AuthorizationCode, provider)
		r.grant(target, stale(-time.Minute))
		release := provider.hold(t)
		ctx, leave := context.WithCancel(t.Context())
		left := make(chan error)
		go func() {
			_, err := r.resolveAsAdmin(ctx, target)
			left <- err
		}()
		eventually(t, "the token request", func() bool { return provider.requests.Load() == 1 })
		leave()
		if err := <-left; !errors.Is(err, context.Canceled) {
			t.Errorf("the caller got %v", err)
		}
		release()
		eventually(t, "the rotated token to be stored", func() bool { return r.stored(target).Refresh == "refresh-1" })
		r.replica(store).expect(target, "access-1")
		provider.expectRequests(t, 1)
	})
}

func TestAFailedWriteIsRetriedBeforeTheNextRefresh(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r, provider := newRig(t, dbtest.Open(t, db.Config{Dir: dir})), newFakeProvider(t)
	target := r.oauth(connection.AuthorizationCode, provider)
	r.grant(target, stale(-time.Minute))
	file, err := sql.Open("sqlite", "file:"+filepath.Join(dir, db.FileName)+"?_busy_timeout=30000")
	check(t, err)
	defer file.Close()
	_, err = file.ExecContext(t.Context(), `CREATE TRIGGER broken BEFORE UPDATE ON connection_tokens BEGIN SELECT RAISE(FAIL, 'full'); END`)
	check(t, err)

	creds := r.expect(target, "access-1")
	r.expect(target, "access-1")
	if got := r.stored(target).Refresh; got != "refresh-0" {
		t.Fatalf("the write did not fail: %s is stored", got)
	}
	provider.before.Store(new(func(_ http.ResponseWriter, req *http.Request) bool {
		if sent, onDisk := req.FormValue("refresh_token"), r.stored(target).Refresh; sent != "refresh-1" || onDisk != sent {
			t.Errorf("sent %s while %s was on disk", sent, onDisk)
		}
		return false
	}))
	r.dropToken(t.Context(), creds)
	var next sync.WaitGroup
	next.Go(func() { r.expect(target, "access-2") })
	_, err = file.ExecContext(t.Context(), `DROP TRIGGER broken`)
	check(t, err)
	next.Wait()
}

func TestOnlyARefusedGrantNeedsAuthorization(t *testing.T) {
	t.Parallel()
	r := newRig(t, dbtest.SQLite(t))
	for _, c := range []struct {
		status int
		body   string
		want   connection.Status
	}{
		{http.StatusBadRequest, `{"error":"invalid_grant"}`, connection.NeedsAuthentication},
		{http.StatusOK, `{"error":"bad_refresh_token"}`, connection.NeedsAuthentication},
		{http.StatusOK, `{"ok":false,"error":"invalid_refresh_token"}`, connection.NeedsAuthentication},
		{http.StatusUnauthorized, `{"error":"invalid_grant"}`, connection.NeedsAuthentication},
		{http.StatusServiceUnavailable, `<html>refresh-0</html>`, connection.Unavailable},
		{http.StatusInternalServerError, `{"error":"invalid_grant"}`, connection.Unavailable},
		{http.StatusTooManyRequests, `{"error":"slow_down","error_description":"refresh-0 of client-secret"}`, connection.Unavailable},
		{http.StatusOK, `{}`, connection.Unavailable},
		{http.StatusOK, `{"access_token":"a\r\nX-Injected: b"}`, connection.Unavailable},
	} {
		provider := newFakeProvider(t)
		target := r.oauth(connection.AuthorizationCode, provider)
		r.grant(target, stale(-time.Minute))
		provider.answer(c.status, c.body)
		_, err := r.resolveAsAdmin(t.Context(), target)
		if !fault.Is(err, fault.CredentialUnavailable) || strings.Contains(err.Error(), "refresh-0") || strings.Contains(err.Error(), "client-secret") {
			t.Errorf("%d %s gave %v", c.status, c.body, err)
		}
		provider.expectRequests(t, 1)
		r.expectStatus(target, c.want)
		if provider.before.Store(nil); c.want == connection.Unavailable {
			r.expect(target, "access-1")
			r.expectStatus(target, connection.Active)
		}
	}
}

func TestAnUnexpiredTokenServesThroughAnOutage(t *testing.T) {
	t.Parallel()
	r, provider := newRig(t, dbtest.SQLite(t)), newFakeProvider(t)
	target := r.oauth(connection.AuthorizationCode, provider)
	r.grant(target, stale(time.Hour))
	provider.answer(http.StatusBadGateway, "")
	for range 3 {
		r.expect(target, "access-0")
	}
	provider.expectRequests(t, 1)
}

func TestARefreshTokenIsKeptIfNoneIsRotatedIn(t *testing.T) {
	t.Parallel()
	r, provider := newRig(t, dbtest.SQLite(t)), newFakeProvider(t)
	target := r.oauth(connection.AuthorizationCode, provider)
	r.grant(target, stale(-time.Minute))
	provider.answer(http.StatusOK, `{"access_token":"alone"}`)
	r.expect(target, "alone")
	if got := r.stored(target).Refresh; got != "refresh-0" {
		t.Errorf("the refresh token is now %q", got)
	}
}

func TestALateRejectionLeavesTheNewerToken(t *testing.T) {
	t.Parallel()
	r, provider := newRig(t, dbtest.SQLite(t)), newFakeProvider(t)
	target := r.oauth(connection.ClientCredentials, provider)
	old := r.expect(target, "access-1")
	for range 2 {
		check(t, r.Rejected(t.Context(), r.admin, target, old))
		r.expect(target, "access-2")
	}
}

func TestAGrantWithoutARefreshTokenEndsWhenRejected(t *testing.T) {
	t.Parallel()
	r, provider := newRig(t, dbtest.SQLite(t)), newFakeProvider(t)
	target := r.oauth(connection.AuthorizationCode, provider)
	r.grant(target, oauth.Token{Access: "for-ever"})
	check(t, r.Rejected(t.Context(), r.admin, target, r.expect(target, "for-ever")))
	if _, err := r.resolveAsAdmin(t.Context(), target); !errors.Is(err, oauth.ErrNeedsAuthorization) {
		t.Errorf("got %v", err)
	}
	r.expectStatus(target, connection.NeedsAuthentication)
	provider.expectRequests(t, 0)
}

func TestARefreshUnderWayCannotReviveAnErasedGrant(t *testing.T) {
	t.Parallel()
	r, provider := newRig(t, dbtest.SQLite(t)), newFakeProvider(t)
	target := r.oauth(connection.AuthorizationCode, provider)
	r.grant(target, stale(-time.Minute))
	release := provider.hold(t)
	var call sync.WaitGroup
	call.Go(func() { r.expect(target, "access-1") })
	eventually(t, "the token request", func() bool { return provider.requests.Load() == 1 })
	_, err := r.Connections.SaveConnection(t.Context(), r.admin, r.folder.Key, target.ConnectionID,
		func(spec *connection.Spec) error {
			spec.TokenURL += "/other"
			return nil
		})
	check(t, err)
	release()
	call.Wait()
	if _, err := r.resolveAsAdmin(t.Context(), target); !errors.Is(err, oauth.ErrNeedsAuthorization) {
		t.Errorf("got %v", err)
	}
}

func TestTheSecretGoesInTheFormIfBasicIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, dbtest.SQLite(t))
	for status, body := range map[int]string{
		http.StatusBadRequest:   `{"error":"invalid_client"}`,
		http.StatusUnauthorized: `{"error":"access_denied","error_description":"Unauthorized"}`,
	} {
		provider := newFakeProvider(t)
		provider.before.Store(new(func(w http.ResponseWriter, req *http.Request) bool {
			refused := req.PostFormValue("client_secret") != "client-secret"
			if refused {
				w.WriteHeader(status)
				_, _ = w.Write([]byte(body))
			}
			return refused
		}))
		r.expect(r.oauth(connection.ClientCredentials, provider), "access-1")
	}
}
