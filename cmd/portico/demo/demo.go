// Package demo fills a throwaway installation with sample agents that really
// run, each on a loopback listener of its own.
package demo

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"portico/gateway"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/access/signin"
	"portico/gateway/change"
	"portico/gateway/credential"
	"portico/gateway/pipeline"
	"portico/gateway/registry"
)

const username = "demo"

type demo struct {
	*gateway.Services
	exempt    func(netip.AddrPort)
	admin     *access.Principal
	folderKey string
}

// Start runs and registers the samples, and prints how to try them. It calls
// exempt with each listener, so that the egress guard lets those alone through.
// They run until the process ends.
func Start(ctx context.Context, services *gateway.Services, exempt func(netip.AddrPort), out io.Writer) (err error) {
	d := &demo{Services: services, exempt: exempt}
	if d.admin, err = d.signIn(ctx); err != nil {
		return err
	}
	folder, err := d.Directory.SaveFolder(ctx, d.admin, "", change.To(directory.FolderSpec{Name: "Demo"}))
	if err != nil {
		return err
	}
	d.folderKey = folder.Key
	for _, sample := range samples {
		if err := d.register(ctx, sample); err != nil {
			return fmt.Errorf("register the sample agent %q: %w", sample.slug, err)
		}
	}
	concierge, err := d.deployConcierge(ctx)
	if err != nil {
		return fmt.Errorf("deploy the concierge: %w", err)
	}
	return d.invite(ctx, concierge, out)
}

// signIn acts as the demo's administrator, by following a link as a person would.
func (d *demo) signIn(ctx context.Context) (*access.Principal, error) {
	link, err := d.SignIn.AdministratorLink(ctx, username)
	if err != nil {
		return nil, err
	}
	parsed, err := url.Parse(link)
	if err != nil {
		return nil, err
	}
	secret, err := d.SignIn.SignInWithLink(ctx, parsed.Query().Get("code"), signin.Browser{})
	if err != nil {
		return nil, err
	}
	return d.Access.SignedIn(ctx, secret, access.DefaultTenant)
}

func (d *demo) register(ctx context.Context, sample sample) error {
	key := rand.Text()
	origin, err := d.listen(ctx, func(origin string) http.Handler { return requireKey(key, sample.handler(origin)) })
	if err != nil {
		return err
	}
	agent, err := d.Registry.SaveAgent(ctx, d.admin, d.folderKey, "", func(spec *registry.Spec) error {
		spec.Slug, spec.CardURL, spec.CaptureContent = sample.slug, origin, true
		spec.Headers = []credential.Header{{Name: keyHeader, Value: key}}
		return nil
	})
	if err == nil {
		d.Registry.CheckSoon(agent)
	}
	return err
}

func (d *demo) listen(ctx context.Context, handler func(origin string) http.Handler) (origin string, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	d.exempt(netip.MustParseAddrPort(listener.Addr().String()))
	origin = "http://" + listener.Addr().String()
	server := &http.Server{Handler: handler(origin), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return origin, nil
}

const invitation = `
This is a demo: its data is thrown away when it stops.

Open the console (the link signs you in, once):

  %s

Call a sample agent through Portico:

  %s

Talk to the hosted concierge, which delegates to the samples. Its model is a
rule-based stand-in:

  %s

Use the agents from an MCP client, with this in its mcp.json:

  {"mcpServers":{"portico":{"type":"http","url":"%[4]s/mcp","headers":{"Authorization":"Bearer %[5]s"}}}}

Or from a chat client that speaks OpenAI's API, where each agent is a model:

  Base URL: %[4]s/openai/v1
  API key:  %[5]s
  Model:    %[6]s

`

// curl has the shell make the messageId, as a hosted agent runs each id only once.
const curl = `curl -sS %s -H 'Authorization: Bearer %s' -H 'Content-Type: application/json' ` +
	`-d '{"jsonrpc":"2.0","id":1,"method":"message/send","params":{"message":` +
	`{"kind":"message","messageId":"'"$(date +%%s)"'","role":"user","parts":[{"kind":"text","text":"Hello, Portico"}]}}}'`

func (d *demo) invite(ctx context.Context, concierge string, out io.Writer) error {
	token, err := d.Directory.CreateToken(ctx, d.admin, change.To(directory.TokenSpec{Name: "Demo", Scopes: access.AllScopes}))
	if err != nil {
		return err
	}
	link, err := d.SignIn.AdministratorLink(ctx, username)
	if err != nil {
		return err
	}
	link += "&return_to=" + d.Site.ConsolePath(access.DefaultTenant, "/folders/"+d.folderKey+"/agents")
	echo, err := d.Catalog.FindAt(ctx, d.admin, pipeline.Address{FolderKey: d.folderKey, Agent: samples[0].slug})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, invitation, link,
		fmt.Sprintf(curl, echo.URL, token.Secret), fmt.Sprintf(curl, concierge, token.Secret),
		d.Site.PublicURL+d.Site.TenantPath(access.DefaultTenant), token.Secret, echo.ID)
	return err
}
