package credential

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"portico/db"
	"portico/db/dbtest"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/credential/connection"
	"portico/gateway/credential/oauth"
	"portico/gateway/credential/secret"
	"portico/gateway/egress"
	"portico/gateway/relay"
	"portico/gateway/status"
)

// serviceURL is never contacted: these tests stop at the credentials.
const serviceURL = "https://agent.example"

func TestMain(m *testing.M) {
	code := m.Run()
	dbtest.StopPostgres()
	os.Exit(code)
}

// rig is the service on a real database, with a folder and an administrator.
type rig struct {
	*Service
	t      testing.TB
	admin  *access.Principal
	folder *access.Folder
}

func newRig(t testing.TB, store *db.DB) *rig {
	t.Helper()
	tenant := db.Tenant{ID: db.NewID(), Name: "test"}
	r := &rig{
		t:      t,
		admin:  &access.Principal{ID: db.NewID(), Name: "admin", Kind: access.KindUser, Admin: true, Tenant: tenant},
		folder: &access.Folder{ID: db.NewID(), TenantID: tenant.ID, Key: db.NewID(), Name: "Folder"},
	}
	check(t, store.Create(t.Context(), tenant))
	check(t, store.Create(t.Context(), *r.folder))
	return r.replica(store)
}

// replica is another service on the same data, with nothing in memory.
func (r rig) replica(store *db.DB) *rig {
	r.t.Helper()
	hub := change.NewHub(store)
	who, err := access.New(access.Options{}, access.Deps{DB: store, Hub: hub})
	check(r.t, err)
	out, err := egress.New(egress.Options{AllowNetwork: []string{"127.0.0.0/8"}}, egress.Deps{InstallationID: "test"})
	check(r.t, err)
	board := status.NewBoard(store, hub)
	relays, err := relay.New(relay.Options{}, relay.Deps{
		DB: store, Hub: hub, Access: who, Status: board, Listening: &url.URL{Scheme: "http", Host: "127.0.0.1"},
	})
	check(r.t, err)
	r.Service, err = New(Options{}, Deps{DB: store, Hub: hub, Access: who, Status: board, Egress: out, Relay: relays})
	check(r.t, err)
	var running sync.WaitGroup
	running.Go(func() { _ = r.Run(r.t.Context()) })
	r.t.Cleanup(running.Wait)
	return &r
}

func (r *rig) resolveAsAdmin(ctx context.Context, target *Target) (Credentials, error) {
	return r.ResolveFor(ctx, Caller{Principal: r.admin}, target)
}

// oauth makes a connection at the provider, and gives a target that uses it.
func (r *rig) oauth(kind connection.Kind, provider *fakeProvider) *Target {
	r.t.Helper()
	spec := connection.Spec{Name: db.NewID(), Enabled: true}
	spec.Kind, spec.ServiceURL, spec.TokenURL = kind, serviceURL, provider.URL
	if spec.ClientID, spec.ClientSecret = "client", "client-secret"; kind == connection.AuthorizationCode {
		spec.AuthorizationURL = provider.URL
	}
	made, err := r.Connections.SaveConnection(r.t.Context(), r.admin, r.folder.Key, "", change.To(spec))
	check(r.t, err)
	return r.target(made.ID)
}

func (r *rig) target(connectionID string, headers ...Header) *Target {
	u, err := url.Parse(serviceURL + "/rpc")
	check(r.t, err)
	return &Target{Folder: r.folder, AgentID: "agent", URL: u, ConnectionID: connectionID, Headers: headers}
}

// grant stores a token as if a user had just consented.
func (r *rig) grant(target *Target, granted oauth.Token) {
	r.t.Helper()
	sealed, err := r.DB.Seal("connection_tokens", target.ConnectionID, granted)
	check(r.t, err)
	check(r.t, r.Hub.Together(r.t.Context(), func(ctx context.Context) error {
		return r.DB.GrantConnectionToken(ctx, target.ConnectionID, sealed)
	}))
}

func (r *rig) stored(target *Target) (stored oauth.Token) {
	r.t.Helper()
	row, err := r.DB.FindConnectionToken(r.t.Context(), target.ConnectionID)
	check(r.t, err)
	check(r.t, r.DB.Unseal("connection_tokens", row.ID, row.Sealed, &stored))
	return stored
}

// expect resolves the target, and checks the token that a call would carry.
func (r *rig) expect(target *Target, want string) Credentials {
	r.t.Helper()
	creds, err := r.resolveAsAdmin(r.t.Context(), target)
	req := &http.Request{Header: http.Header{}}
	creds.Apply(req)
	if got := req.Header.Get(secret.Authorization); err != nil || got != "Bearer "+want {
		r.t.Errorf("the call has %q (%v), want the token %s", got, err, want)
	}
	return creds
}

func (r *rig) expectStatus(target *Target, want connection.Status) {
	r.t.Helper()
	c, err := r.Connections.FindConnection(r.t.Context(), r.admin, r.folder.Key, target.ConnectionID)
	if err != nil || c.Status != want {
		r.t.Errorf("the status is %s (%s, %v), want %s", c.Status, c.Problem, err, want)
	}
}

// fakeProvider issues access-1 with refresh-1, then access-2 with refresh-2, and so on.
type fakeProvider struct {
	URL      string
	requests atomic.Int64
	// before, if set, may hold a request up, or answer it and return true.
	before atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

func newFakeProvider(t testing.TB) *fakeProvider {
	p := &fakeProvider{}
	var issued atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		if before := p.before.Load(); before == nil || !(*before)(w, r) {
			_, _ = fmt.Fprintf(w, `{"access_token":"access-%d","refresh_token":"refresh-%[1]d","expires_in":3600}`, issued.Add(1))
		}
	}))
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

func (p *fakeProvider) answer(status int, body string) {
	p.before.Store(new(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
		return true
	}))
}

// hold keeps requests waiting until release is called.
func (p *fakeProvider) hold(t testing.TB) (release func()) {
	held, release := context.WithCancel(t.Context())
	p.before.Store(new(func(http.ResponseWriter, *http.Request) bool {
		<-held.Done()
		return false
	}))
	return release
}

func (p *fakeProvider) expectRequests(t testing.TB, want int64) {
	t.Helper()
	if got := p.requests.Load(); got != want {
		t.Errorf("the provider had %d requests, want %d", got, want)
	}
}

// stale is a token that is due for renewal, and ends after the given time.
func stale(left time.Duration) oauth.Token {
	return oauth.Token{Access: "access-0", Refresh: "refresh-0", RenewAt: time.Now().Add(-time.Hour), ExpiresAt: time.Now().Add(left)}
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
