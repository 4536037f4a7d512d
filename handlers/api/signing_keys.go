package api

import (
	"cmp"

	"github.com/danielgtaylor/huma/v2"

	"portico/gateway/signing"
)

func (a *API) signingKeyRoutes() {
	route(a, "GET /signing-keys", "Get signing keys", whole(a.Signing.ListKeys))
	route(a, "POST /signing-keys/rotate", "Rotate signing keys",
		func(c call, in *body[*signing.Rotation]) (signing.Keys, error) {
			return a.Signing.Rotate(c.ctx, c.p, *cmp.Or(in.Body, &signing.Rotation{}))
		})
}

// textOrObject is the schema of cardKeys.
type textOrObject string

// Schema implements [huma.SchemaProvider].
func (textOrObject) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeObject}}}
}
