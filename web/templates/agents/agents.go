// Package agents holds the console's pages for remote agents.
package agents

import (
	"context"
	"strings"

	"portico/gateway/card"
	"portico/gateway/registry"
	"portico/gateway/wire"
	"portico/web/templates/ui"
)

// New stands where a slug would, in the paths of an agent that is not saved yet.
// No slug has an underscore.
const New = "_new"

func pageURL(ctx context.Context, slug string, page ...string) string {
	return ui.Join(ui.FolderURL(ctx, "agents", slug), page...)
}

func listCrumb(ctx context.Context) ui.Link {
	return ui.Link{Label: "Agents", Href: ui.FolderURL(ctx, "agents")}
}

func agentCrumbs(ctx context.Context, agent registry.Agent) []ui.Link {
	return []ui.Link{listCrumb(ctx), {Label: agent.Name, Href: pageURL(ctx, agent.Slug)}}
}

func cardURL(agent registry.Agent) string { return agent.URL + "/.well-known/agent-card.json" }

var dialectLabels = map[wire.Dialect]string{
	wire.JSONRPC10: "JSON-RPC 1.0",
	wire.JSONRPC03: "JSON-RPC 0.3",
	wire.REST10:    "HTTP+JSON 1.0",
	wire.REST03:    "HTTP+JSON 0.3",
	wire.RESTCX:    "CX Agent Studio",
	wire.GRPC10:    "gRPC 1.0",
	wire.GRPC03:    "gRPC 0.3",
}

// connectionKinds gives each declared scheme its words and its kind of connection.
var connectionKinds = map[card.SchemeKind]struct{ label, kind string }{
	card.Bearer:            {"a bearer token", "bearer"},
	card.Basic:             {"a user name and password", "basic"},
	card.APIKey:            {"an API key", "api-key"},
	card.ClientCredentials: {"OAuth client credentials", "oauth2-client-credentials"},
	card.AuthorizationCode: {"an OAuth sign-in", "oauth2-authorization-code"},
	card.OpenIDConnect:     {"an OpenID Connect sign-in", "oauth2-authorization-code"},
	card.MutualTLS:         {"a client certificate", "client-certificate"},
}

// Declared is how an agent's card says to authenticate, and to where.
type Declared struct {
	Schemes               []card.Scheme
	Name, Origin, RelayID string
}

// connectionURL opens the connection form, filled in from a declared scheme.
func (d Declared) connectionURL(ctx context.Context, scheme card.Scheme) string {
	return ui.Address{Path: ui.FolderURL(ctx, "connections", "new")}.With(
		"kind", connectionKinds[scheme.Kind].kind, "name", d.Name, "serviceUrl", d.Origin, "relayId", d.RelayID,
		"keyIn", scheme.In, "keyName", scheme.Parameter, "tokenUrl", scheme.TokenURL,
		"authorizationUrl", scheme.AuthorizationURL, "scopes", strings.Join(scheme.Scopes, " "))
}
