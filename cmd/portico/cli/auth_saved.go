package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"portico/cmd/portico/client"
	"portico/cmd/portico/terminal"
	"portico/gateway/input"
)

func (c *authCommand) save() error {
	path, err := client.Save(c.site)
	if err != nil {
		return fmt.Errorf("save the sign-in: %w", err)
	}
	terminal.Note("Saved the sign-in for %s in %s.", c.site.URL, path)
	return nil
}

// saveGivenToken saves a token only once the installation has accepted it.
func (c *authCommand) saveGivenToken(ctx context.Context) error {
	token, err := readToken(ctx)
	if err != nil {
		return err
	}
	if token = input.Trim(token); token == "" || strings.ContainsFunc(token, unicode.IsSpace) {
		return errors.New("give one token on standard input, such as a personal token from the console")
	}
	c.site = client.SignIn{URL: c.site.URL, Org: c.site.Org, Tenant: c.site.Tenant, CAFile: c.site.CAFile, Token: token}
	portico, err := client.New(c.site)
	if err != nil {
		return err
	}
	if err := portico.Do(ctx, http.MethodGet, "/catalog?limit=1", nil, &struct{}{}); err != nil {
		return err
	}
	return c.save()
}

func readToken(ctx context.Context) (string, error) {
	if terminal.Typed() {
		return terminal.NewPrompt("").ReadSecret(ctx, "Token: ")
	}
	return readText("-")
}

func (c *authCommand) forget() error {
	if c.site.Token == "" {
		return fmt.Errorf("no sign-in is saved for the tenant %s at %s; see portico auth --list", c.site.Tenant, c.site.URL)
	}
	if err := client.Forget(c.site.URL); err != nil {
		return err
	}
	terminal.Note("Forgot the sign-in for %s. Its token works until it expires or is deleted.", c.site.URL)
	return nil
}

func (c *authCommand) listSaved() error {
	saved, err := client.ListSaved()
	if err != nil {
		return err
	}
	signIns := []object[client.SignIn]{}
	for _, signIn := range saved {
		signIn.Token = ""
		signIns = append(signIns, object[client.SignIn]{value: signIn})
	}
	return view[client.SignIn]{
		things: "saved sign-ins", columns: "URL ORG TENANT EXPIRES",
		row: func(s client.SignIn) []string { return []string{s.URL, s.Org, s.Tenant, relative(s.ExpiresAt)} },
	}.print(c.format, signIns)
}
