// Package api is the admin API: it parses a request, calls one operation of the
// gateway, and renders the answer.
package api

import (
	"bytes"
	"encoding/json"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"portico/gateway"
	"portico/gateway/card"
)

// API holds what every route needs.
type API struct {
	*gateway.Services
	huma huma.API
	// finders has the GET of each object, by its path.
	finders map[string]func(call) (any, error)
	// callerRoutes take the a2a scope as well as the admin one.
	callerRoutes []string
}

// Mount adds the API and /openapi.json to the server.
func Mount(e *echo.Echo, services *gateway.Services) {
	a := &API{Services: services, huma: humaecho.NewV4(e, config(services))}
	a.finders = map[string]func(call) (any, error){}
	a.huma.UseMiddleware(a.authenticate, refuseUnknownQuery, a.readIfMatch)
	a.tenantRoutes()
	a.policyRoutes()
	a.folderRoutes()
	a.memberRoutes()
	a.roleRoutes()
	a.userRoutes()
	a.appRoutes()
	a.tokenRoutes()
	a.connectedClientRoutes()
	a.issuerRoutes()
	a.signingKeyRoutes()
	a.agentRoutes()
	a.connectionRoutes()
	a.assetRoutes()
	a.userConfigRoutes()
	a.hostedRoutes()
	a.catalogRoutes()
	a.grantRoutes()
	a.manifestRoutes()
	a.relayRoutes()
	a.traceRoutes()
	a.taskRoutes()
	a.alertRoutes()
	a.auditRoutes()
}

func config(services *gateway.Services) huma.Config {
	config := huma.DefaultConfig("Portico admin API", services.Version)
	// The default hook builds $schema links from Host, and the docs page loads a CDN.
	config.CreateHooks, config.DocsPath, config.SchemasPath = nil, "", ""
	config.OnAddOperation = append(config.OnAddOperation, documentIfMatch, documentPrefer)
	config.Servers = []*huma.Server{{URL: services.Site.PublicURL}}
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[card.Keys](), reflect.TypeFor[textOrObject]())
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	format := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: func(body []byte, into any) error {
		return json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), into)
	}}
	config.Formats = map[string]huma.Format{"application/json": format, "json": format}
	return config
}

func (a *API) authenticate(ctx huma.Context, next func(huma.Context)) {
	ctx.SetHeader("Cache-Control", "no-store")
	p, err := a.Access.Authenticate(ctx.Context(), ctx.Param("org"), ctx.Param("tenant"), ctx.Header("Authorization"))
	if err == nil {
		err = a.requireScope(p, ctx.Operation())
	}
	if err != nil {
		writeProblem(ctx, problemOf(err))
		return
	}
	c, err := newCall(ctx, p)
	if err != nil {
		writeProblem(ctx, problemOf(err))
		return
	}
	next(huma.WithValue(ctx, callKey{}, c))
}
