package access_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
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

const (
	bootstrapToken = "a-bootstrap-token-of-sufficient-length"
	goodPassword   = "correct horse battery"
)

func TestMain(m *testing.M) {
	defer dbtest.StopPostgres()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// services are the three parts, which are tested together as they are used.
type services struct {
	*directory.Service
	signIn *signin.Service
}

func start(t testing.TB, store *db.DB) (services, *access.Principal) {
	deps := access.Deps{DB: store, Hub: change.NewHub(store), Site: access.Site{Org: "default"}}
	s := directory.New(must(access.New(access.Options{OIDCIssuer: "https://login.example.com", OIDCClientID: "id"}, deps)))
	if err := s.Bootstrap(t.Context(), bootstrapToken); err != nil {
		t.Fatal(err)
	}
	return services{s, signin.New(s)}, must(s.Access.Authenticate(t.Context(), "default", access.DefaultTenant, "Bearer "+bootstrapToken))
}

// named is the edit that sets a spec's name alone.
func named[Spec any](name string) change.Edit[Spec] {
	return func(spec *Spec) error {
		return json.Unmarshal(must(json.Marshal(map[string]string{"name": name, "username": name})), spec)
	}
}

// race runs do several times at once, and counts the outcomes by reason. Success is "".
func race(times int, do func(i int) error) map[fault.Reason]int {
	var all sync.WaitGroup
	errs := make([]error, times)
	for i := range times {
		all.Go(func() { errs[i] = do(i) })
	}
	all.Wait()
	outcomes := map[fault.Reason]int{}
	for _, err := range errs {
		if err == nil {
			outcomes[""]++
		} else {
			outcomes[fault.From(err).Reason]++
		}
	}
	return outcomes
}

func TestAppTokensLeaveCachesAloneAndAreCleanedUp(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		s, admin := start(t, store)
		ctx := t.Context()
		app := must(s.CreateApp(ctx, admin, "", named[directory.AppSpec]("caller"), true))
		revision := must(store.Revision(ctx))
		fresh := must(s.signIn.IssueAppToken(ctx, app.ClientID, app.ClientSecret, nil))
		if now := must(store.Revision(ctx)); now != revision {
			t.Errorf("a new token moved the revision from %d to %d", revision, now)
		}
		expired := func(temporary bool, since time.Duration) directory.Token {
			return must(s.StoreToken(ctx, db.OwnedToken{Token: db.Token{
				TenantID: admin.Tenant.ID, PrincipalID: app.ID, Temporary: temporary, ExpiresAt: db.At(time.Now().Add(-since)),
			}}))
		}
		old, recent, personal := expired(true, access.KeepExpired+time.Minute), expired(true, time.Minute), expired(false, 2*access.KeepExpired)
		if _, err := s.Access.Authenticate(ctx, "default", access.DefaultTenant, "Bearer "+recent.Secret); !fault.Is(err, fault.Unauthenticated) {
			t.Errorf("an expired token gave %v", err)
		}
		if err := access.CleanUp(s.Access, ctx); err != nil {
			t.Fatal(err)
		}
		for id, kept := range map[string]bool{fresh.ID: true, recent.ID: true, personal.ID: true, old.ID: false} {
			if _, err := s.FindToken(ctx, admin, id); (err == nil) != kept {
				t.Errorf("kept = %v, but FindToken gave %v", kept, err)
			}
		}
	})
}

func TestListsPageAndSearch(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		s, admin := start(t, store)
		ctx := t.Context()
		folder := must(s.SaveFolder(ctx, admin, "", named[directory.FolderSpec]("Team")))
		names := []string{"a_b", "axb", "bob", "cy%"}
		for _, name := range names {
			user := must(s.SaveUser(ctx, admin, "", named[directory.UserSpec](name)))
			for _, id := range []string{user.ID, must(s.SaveApp(ctx, admin, "", named[directory.AppSpec](name))).ID} {
				must(s.SetMember(ctx, admin, folder.Key, id, directory.MemberSpec{Role: access.RoleMember}))
			}
		}
		var seen []string
		for search := (directory.Search{Page: change.Page{Limit: 3}}); ; {
			page := must(s.ListMembers(ctx, admin, folder.Key, search))
			for _, member := range page.Items {
				seen = append(seen, member.Name)
			}
			if search.Cursor = page.Next; page.Next == "" {
				break
			}
		}
		if slices.Sort(seen); !slices.Equal(seen, slices.Sorted(slices.Values(slices.Concat(names, names)))) {
			t.Errorf("paging gave %q", seen)
		}
		for text, want := range map[string]int{"_": 1, "%": 1, " BOB ": 1, "b": 3, `\`: 0} { //nolint:gocritic // The spaces are the case.
			if users := must(s.ListUsers(ctx, admin, directory.Search{Text: text})); len(users.Items) != want {
				t.Errorf("searching for %q found %d users, want %d", text, len(users.Items), want)
			}
		}
		for kind, want := range map[string]int{directory.FolderShared: 1, directory.FolderPersonal: 4, "": 5} {
			if folders := must(s.ListFolders(ctx, admin, directory.FolderSearch{Kind: kind})); len(folders.Items) != want {
				t.Errorf("found %d folders of kind %q, want %d", len(folders.Items), kind, want)
			}
		}
	})
}

func TestOneAdministratorSurvivesARace(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		s, admin := start(t, store)
		var ids []string
		for i := range 4 {
			spec := directory.UserSpec{Username: fmt.Sprint("admin", i), Standing: directory.Standing{Admin: true}}
			ids = append(ids, must(s.SaveUser(t.Context(), admin, "", change.To(spec))).ID)
		}
		outcomes := race(len(ids), func(i int) error { return s.DeleteUser(t.Context(), admin, ids[i]) })
		if outcomes[""] != 3 || outcomes[fault.Conflict] != 1 {
			t.Errorf("outcomes: %v", outcomes)
		}
	})
}

func TestLinksWorkOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		s, _ := start(t, store)
		ctx := t.Context()
		codeOf := func(link string) string { return must(url.Parse(link)).Query().Get("code") }
		codes := []string{codeOf(must(s.signIn.SetUpLink(ctx))), codeOf(must(s.signIn.SetUpLink(ctx)))}
		if _, err := s.signIn.SignInWithLink(ctx, codes[0], signin.Browser{}); !fault.Is(err, fault.Unauthenticated) {
			t.Errorf("a set-up code signed in: %v", err)
		}
		outcomes := race(4, func(i int) error {
			_, err := s.signIn.SetUp(ctx, codes[i%2], fmt.Sprint("first", i), signin.NewPassword{Password: goodPassword, RepeatPassword: goodPassword}, signin.Browser{})
			return err
		})
		if outcomes[""] != 1 || must(s.signIn.SetUpLink(ctx)) != "" {
			t.Errorf("set-up outcomes: %v", outcomes)
		}
		code := codeOf(must(s.signIn.AdministratorLink(ctx, "demo")))
		var admins atomic.Int32
		outcomes = race(4, func(int) error {
			secret, err := s.signIn.SignInWithLink(ctx, code, signin.Browser{})
			if err == nil && must(s.Access.SignedIn(ctx, secret, access.DefaultTenant)).Admin {
				admins.Add(1)
			}
			return err
		})
		if admins.Load() != 1 || outcomes[fault.Unauthenticated] != 3 {
			t.Errorf("link outcomes: %v", outcomes)
		}
	})
}

func TestThrottleCountsParallelAttempts(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		s, admin := start(t, store)
		must(s.SaveUser(t.Context(), admin, "", change.To(directory.UserSpec{Username: "ada", Password: goodPassword})))
		signIn := func(typed, address string) error {
			_, err := s.signIn.SignInWithPassword(t.Context(), " ADA ", typed, signin.Browser{Address: address})
			return err
		}
		outcomes := race(10+3, func(int) error { return signIn("wrong", "192.0.2.1") })
		if outcomes[fault.RateLimited] != 3 || outcomes[""] != 0 {
			t.Errorf("outcomes: %v", outcomes)
		}
		if err := signIn(goodPassword, "192.0.2.1"); !fault.Is(err, fault.RateLimited) {
			t.Errorf("the right password from the throttled address gave %v", err)
		}
		if err := signIn(goodPassword, "192.0.2.2"); err != nil {
			t.Errorf("another address is locked out: %v", err)
		}
		must(s.signIn.ResetPassword(t.Context(), "ada", "another good password"))
		if err := signIn("another good password", "192.0.2.1"); err != nil {
			t.Errorf("a reset left the throttle on: %v", err)
		}
	})
}

func TestAttemptsAreForgottenAfterTheirWindow(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		for i, step := range []struct {
			window time.Duration
			want   int
		}{{-time.Second, 1}, {time.Hour, 1}, {time.Hour, 2}} {
			err := store.Tx(t.Context(), func(ctx context.Context) error {
				counted, err := store.CountAttempt(ctx, "key", db.At(time.Now().Add(step.window)))
				if counted.Attempts != step.want {
					t.Errorf("attempt %d counted as %d", i, counted.Attempts)
				}
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestDeletingATenantSaysWhatItHolds(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		s, admin := start(t, store)
		tenant := must(s.SaveTenant(t.Context(), admin, "", named[directory.TenantSpec]("staging")))
		must(s.CreateApp(t.Context(), admin, "staging", named[directory.AppSpec]("caller"), true))
		if err := store.Create(t.Context(), access.Folder{ID: db.NewID(), TenantID: tenant.ID, Key: db.NewID(), Name: "Team"}); err != nil {
			t.Fatal(err)
		}
		const want = `The tenant "staging" still holds 1 folder. Delete what it holds first.`
		if err := s.DeleteTenant(t.Context(), admin, "staging"); err == nil || err.Error() != want {
			t.Errorf("DeleteTenant = %v", err)
		}
	})
}

func BenchmarkAuthenticate(b *testing.B) {
	s, _ := start(b, dbtest.SQLite(b))
	ctx := b.Context()
	b.ReportAllocs()
	for b.Loop() {
		must(s.Access.Authenticate(ctx, "default", access.DefaultTenant, "Bearer "+bootstrapToken))
	}
}
