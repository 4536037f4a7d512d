package api

import (
	"context"
	"reflect"

	"portico/gateway/access"
	"portico/gateway/manifest"
)

func (a *API) manifestRoutes() {
	// A document may leave out the fields of a spec that an answer always has.
	for entry, required := range map[reflect.Type][]string{
		reflect.TypeFor[manifest.Agent]():       {"slug"},
		reflect.TypeFor[manifest.HostedAgent](): {"name", "model"},
	} {
		schema := a.huma.OpenAPI().Components.Schemas.Schema(entry, false, "")
		schema.Required = required
		schema.PrecomputeMessages()
	}
	route(a, "GET /configuration", "Export configuration",
		func(ctx context.Context, p *access.Principal, _ *struct{}) (manifest.Document, error) {
			return a.Manifest.Export(ctx, p)
		})
	route(a, "POST /configuration/apply", "Apply configuration",
		func(ctx context.Context, p *access.Principal, in *struct {
			manifest.Options
			Body manifest.Document
		}) (manifest.Plan, error) {
			return a.Manifest.Apply(ctx, p, in.Body, in.Options)
		})
}
