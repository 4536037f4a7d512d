package access

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"portico/e2e/browser"
	"portico/e2e/harness"
)

func TestAuthCommand(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	admin, b := p.Administrator(), browser.New(t)
	p.Admin.Create("/tenants", harness.JSON{"name": "staging"})
	run := func() (*harness.Process, string) {
		auth := harness.Launch(t, harness.Command(t, []string{"PORTICO_URL=" + p.URL + "/"}, "auth", "--tenant", "staging", "--no-browser"))
		return auth, auth.Await(`  (http\S+)\n`)
	}

	if output, err := harness.Run(t, nil, "auth", "--no-browser", "--url", p.URL+"/wrong"); err == nil || !strings.Contains(output, "with no path") {
		t.Errorf("a wrong URL gave %v: %s", err, output)
	}

	auth, link := run()
	b.Go(link).Fill("username", admin.Username).Fill("password", harness.Password).Click("Sign in").See("staging", "One hour").Shot("approve")
	b.Click("Approve").See("You can close this tab")
	harness.Check(t, auth.Wait())
	staging := p.As(auth.Await(`(portico_tk_\S+)\n`))
	staging.Get("/folders").Expect(http.StatusUnauthorized)
	staging.Tenant = "staging"
	token := staging.Get("/tokens").Is("items.0.principalId", admin.ID)
	if lifetime := token.At("items.0.expiresAt").Time().Sub(token.At("items.0.createdAt").Time()); lifetime.Round(time.Minute) != time.Hour {
		t.Errorf("the token lasts %s", lifetime)
	}

	auth, link = run()
	b.Go(link).Click("Decline")
	if err := auth.Wait(); err == nil || !strings.Contains(auth.Output(), "declined") {
		t.Errorf("declining gave %v: %s", err, auth.Output())
	}
}

func TestResetPasswordCommand(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	user := p.User("", "")
	reset := func(username, input string) (*harness.Process, error) {
		command := harness.Command(t, p.Environment(), "reset-password", username)
		command.Stdin = strings.NewReader(input)
		process := harness.Launch(t, command)
		return process, process.Wait()
	}

	piped, err := reset(strings.ToUpper(user.Username), "\ufeffa password from a file\r\n")
	if err != nil || strings.Contains(piped.Output(), "from a file") {
		t.Fatalf("%v: %s", err, piped.Output())
	}
	harness.Eventually(t, "the sign-in to end", func() bool { return user.Console.Get(accountPage).Status == http.StatusSeeOther })
	user.Console.SignIn(user.Username, "a password from a file").Expect(http.StatusSeeOther)

	made, err := reset(user.Username, "")
	harness.Check(t, err)
	p.Visitor().SignIn(user.Username, made.Await(`(?m)^(\S{20,})$`)).Expect(http.StatusSeeOther)

	if unknown, err := reset("nobody", ""); err == nil || !strings.Contains(unknown.Output(), `no user named "nobody"`) {
		t.Errorf("%v: %s", err, unknown.Output())
	}
}
