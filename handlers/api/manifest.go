package api

import (
	"reflect"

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
	type application struct {
		manifest.Options
		Body manifest.Document
	}
	route(a, "GET /configuration", "Export configuration", whole(a.Manifest.Export))
	route(a, "POST /configuration/apply", "Apply configuration", func(c call, in *application) (manifest.Plan, error) {
		return a.Manifest.Apply(c.ctx, c.p, in.Body, in.Options)
	})
}
