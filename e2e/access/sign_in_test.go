package access

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"portico/db/dbtest"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

const (
	signInPage  = "/identity_/sign-in"
	accountPage = "/default/default/console/account"
)

// copyOfCookies is another browser that holds the visitor's cookies as they are now.
func copyOfCookies(t *testing.T, p *harness.Portico, visitor *harness.Visitor) *harness.Visitor {
	origin, err := url.Parse(p.URL)
	harness.Check(t, err)
	copied := p.Visitor()
	copied.Jar.SetCookies(origin, visitor.Jar.Cookies(origin))
	return copied
}

func expectRedirect(t *testing.T, reply harness.Reply, want string) {
	t.Helper()
	if got := reply.Expect(http.StatusSeeOther).Header.Get("Location"); got != want {
		t.Errorf("redirected to %q, want %q", got, want)
	}
}

func TestSigningInAndOut(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	user, visitor := p.User("", ""), p.Visitor()
	expectRedirect(t, visitor.Get(fixtures.TokensPage+"?all=false"), signInPage+"?return_to="+url.QueryEscape(fixtures.TokensPage+"?all=false"))
	const refusal = "The username or the password is wrong."
	visitor.SignIn("nobody", harness.Password).Expect(http.StatusUnauthorized).Has(refusal)
	visitor.SignIn(user.Username, "not the password").Expect(http.StatusUnauthorized).Has(refusal, user.Username).Lacks("not the password")

	before := copyOfCookies(t, p, visitor)
	form := url.Values{"username": {" " + strings.ToUpper(user.Username)}, "password": {harness.Password}, "return_to": {fixtures.TokensPage}}
	signedIn := visitor.Post(signInPage, form)
	expectRedirect(t, signedIn, fixtures.TokensPage)
	if cookie := signedIn.Header.Get("Set-Cookie"); !strings.Contains(cookie, "HttpOnly") || !strings.Contains(cookie, "SameSite=Lax") {
		t.Errorf("the cookie is %s", cookie)
	}
	before.Get(fixtures.TokensPage).Expect(http.StatusSeeOther)
	visitor.Get(fixtures.TokensPage).OK()
	visitor.Get("/default/default/api/v1/tokens").Expect(http.StatusUnauthorized)
	user.Get(p.URL + fixtures.TokensPage).Expect(http.StatusSeeOther)
	visitor.Get("/another/default/console/tokens").Expect(http.StatusNotFound)
	expectRedirect(t, visitor.Get(signInPage+"?return_to=//elsewhere.example"), "/")

	visitor.Get(fixtures.TokensPage)
	copied := copyOfCookies(t, p, visitor)
	copied.Get(fixtures.TokensPage).OK()
	expectRedirect(t, visitor.Post("/identity_/sign-out", nil), signInPage)
	copied.Get(fixtures.TokensPage).Expect(http.StatusSeeOther)
	user.Console.Get(fixtures.TokensPage).OK()
}

func TestTheCookieIsSecureBehindTLS(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Args: []string{"--public-url", "https://portico.example"}})
	cookie := p.Visitor().Get(signInPage).OK().Header.Get("Set-Cookie")
	if !strings.HasPrefix(cookie, "__Host-") || !strings.Contains(cookie, "; Secure") {
		t.Errorf("the cookie is %s", cookie)
	}
}

func TestChangesNeedTheirPagesToken(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	code := p.Await(`set-up\?code=(\S+)\n`)
	user, other := p.User("", ""), p.Visitor()
	other.Get(signInPage)
	fields := func(csrf string) url.Values {
		return url.Values{
			"csrf": {csrf}, "name": {"forged"}, "scopes": {"a2a"}, "code": {code},
			"username": {user.Username}, "password": {harness.Password}, "repeatPassword": {harness.Password},
		}
	}
	for _, path := range []string{fixtures.TokensPage, signInPage, "/identity_/sign-out", "/identity_/set-up", "/identity_/connect/authorize"} {
		user.Console.Post(path, fields("")).Expect(http.StatusForbidden)
		user.Console.Post(path, fields(other.CSRF)).Expect(http.StatusForbidden)
		user.Console.Get(fixtures.TokensPage).OK().Lacks("forged")
		user.Console.Post(path, fields(user.Console.CSRF), "Sec-Fetch-Site", "same-site").Expect(http.StatusForbidden)
		user.Console.Get(fixtures.TokensPage)
		user.Console.Post(path, fields(user.Console.CSRF), "Origin", "https://elsewhere.example").Expect(http.StatusForbidden)
	}
	p.Visitor().Post(signInPage, fields("")).Expect(http.StatusForbidden)
	user.Console.Get(fixtures.TokensPage).OK().Lacks("forged")
	user.Console.Post(fixtures.TokensPage, fields(""), "X-CSRF-Token", user.Console.CSRF).OK()
}

func TestAFormOutlivesItsSignIn(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	user := p.User("", "")
	form := url.Values{"csrf": {user.Console.CSRF}, "name": {"half typed"}, "scopes": {"a2a"}}
	signIns := "/users/" + user.ID + "/sign-ins"
	p.User("", "").Get(signIns).Expect(http.StatusForbidden)
	p.Admin.Do(http.MethodDelete, signIns+"/"+user.Get(signIns).Text("items.0.id"), nil).OK()
	user.Console.Post(fixtures.TokensPage, form, "HX-Request", "true").Expect(http.StatusUnauthorized).Has("another tab")
	user.Console.SignIn(user.Username, harness.Password)
	user.Console.Post(fixtures.TokensPage, form, "HX-Request", "true").OK()
}

func TestPasswordChangesEndSignIns(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	user, elsewhere := p.User("", ""), p.Visitor()
	path := "/users/" + user.ID
	elsewhere.SignIn(user.Username, harness.Password)
	p.Admin.Do(http.MethodPatch, path, harness.JSON{"password": "****", "displayName": "Ada"}).Is("password", "****")
	p.Admin.Do(http.MethodPatch, path, harness.JSON{"password": "too short"}).Expect(422).Lacks("too short")
	elsewhere.Get(accountPage).OK()

	const chosen = "a password of my own"
	form := url.Values{"currentPassword": {"a guess"}, "password": {chosen}, "repeatPassword": {chosen}}
	user.Console.Post(accountPage+"/password", form).Expect(422).Has("not your current password").Lacks(chosen)
	form.Set("currentPassword", harness.Password)
	user.Console.Post(accountPage+"/password", form).Expect(http.StatusSeeOther)
	user.Console.Get(accountPage).OK()
	elsewhere.Get(accountPage).Expect(http.StatusSeeOther)
	elsewhere.SignIn(user.Username, harness.Password).Expect(http.StatusUnauthorized)

	p.Admin.Do(http.MethodPatch, path, harness.JSON{"disabled": true}).OK()
	elsewhere.SignIn(user.Username, chosen).Expect(http.StatusUnauthorized).Has("disabled")
	p.Admin.Do(http.MethodPatch, path, harness.JSON{"disabled": false}).OK()
	user.Console.Get(accountPage).Expect(http.StatusSeeOther)
	p.Admin.Get("/audit").Has("user.set-password", "sign-in.create").Lacks(chosen, harness.Password, "argon2", user.Token)
}

func TestSignInsAndTheirThrottleSpanReplicas(t *testing.T) {
	t.Parallel()
	database := dbtest.PostgresURL(t)
	first, second := harness.Start(t, harness.Config{Database: database}), harness.Start(t, harness.Config{Database: database})
	user := first.User("", "")
	user.Console.Origin = second.URL // Cookies know no ports.
	user.Console.Get(accountPage).OK()
	copied := copyOfCookies(t, first, user.Console)
	copied.Get(accountPage).OK()
	user.Console.Post("/identity_/sign-out", nil).Expect(http.StatusSeeOther)
	harness.Eventually(t, "the sign-out to reach the other replica", func() bool { return copied.Get(accountPage).Status == http.StatusSeeOther })

	for range 5 {
		first.Visitor().SignIn(user.Username, "a guess").Expect(http.StatusUnauthorized)
		second.Visitor().SignIn(user.Username, "a guess").Expect(http.StatusUnauthorized)
	}
	throttled := first.Visitor().SignIn(user.Username, harness.Password).Expect(http.StatusTooManyRequests).Has("Try again in")
	if throttled.Header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
}
