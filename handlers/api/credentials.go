package api

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"portico/gateway/credential/asset"
	"portico/gateway/credential/connection"
)

func (a *API) connectionRoutes() {
	const all, one = " /folders/{key}/connections", " /folders/{key}/connections/{id}"
	connections := a.Credential.Connections
	route(a, "GET"+all, "List connections", listingIn(connections.ListConnections))
	route(a, "POST"+all, "Create connection", a.saveConnection)
	route(a, "GET"+one, "Get connection", inFolder(connections.FindConnection))
	route(a, "PATCH"+one, "Update connection", a.saveConnection)
	routeEmpty(a, "DELETE"+one, "Delete connection", deletingIn(connections.DeleteConnection))
	route(a, "POST"+one+"/test", "Test connection", inFolder(connections.TestConnection))
}

type connectionInput struct {
	Placement
	connection.Spec
}

func (a *API) saveConnection(c call, in *body[patch[connectionInput]]) (connection.Connection, error) {
	return a.Credential.Connections.SaveConnection(c.ctx, c.p, c.folder, c.id, func(spec *connection.Spec) error {
		err := editIn[connection.Spec](c.folder, in.Body)(spec)
		if c.id == "" && !in.Body.names("tokenRelayId") {
			spec.ShareRelay()
		}
		return err
	})
}

type assetInput struct {
	asset.Draft
	Value anyText `json:"value" doc:"A string. A bool, an integer or a key-value list may also be given as JSON."`
}

// anyText is a string, or the text of any other JSON.
type anyText string

func (anyText) Schema(huma.Registry) *huma.Schema { return &huma.Schema{} }

func (t *anyText) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' {
		return json.Unmarshal(raw, (*string)(t))
	}
	*t = anyText(raw)
	if number, err := strconv.ParseFloat(string(raw), 64); err == nil && strings.ContainsAny(string(raw), ".eE") {
		*t = anyText(strconv.FormatFloat(number, 'f', -1, 64)) // Some encoders write 42 as 42.0.
	}
	return nil
}

func (a *API) saveAsset(c call, in *body[patch[assetInput]]) (asset.Asset, error) {
	return a.Credential.Assets.SaveAsset(c.ctx, c.p, c.folder, c.id, func(draft *asset.Draft) error {
		edited := assetInput{*draft, anyText(draft.Value)}
		err := in.Body.edit(&edited)
		*draft, draft.Value = edited.Draft, string(edited.Value)
		draft.TypeGiven, draft.OriginsGiven = in.Body.names("type"), in.Body.names("allowedOrigins")
		return err
	})
}

func (a *API) assetRoutes() {
	const all, one = " /folders/{key}/assets", " /folders/{key}/assets/{id}"
	route(a, "GET"+all, "List assets", listingIn(a.Credential.Assets.ListAssets))
	route(a, "POST"+all, "Create asset", a.saveAsset)
	route(a, "GET"+one, "Get asset", inFolder(a.Credential.Assets.FindAsset))
	route(a, "PATCH"+one, "Update asset", a.saveAsset)
	routeEmpty(a, "DELETE"+one, "Delete asset", deletingIn(a.Credential.Assets.DeleteAsset))
}
