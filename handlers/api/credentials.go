package api

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/credential/asset"
	"portico/gateway/credential/connection"
)

// CredentialPath is embedded by the input of a route that names a connection or an asset.
type CredentialPath struct {
	InFolder
	ID string `path:"id"`
}

type credentialListInput struct {
	InFolder
	change.Page
}

func (a *API) credentialRoutes() {
	a.connectionRoutes()
	a.assetRoutes()
	a.userConfigRoutes()
}

func (a *API) connectionRoutes() {
	type createInput struct {
		InFolder
		Body patch[connectionInput]
	}
	type updateInput struct {
		CredentialPath
		Body patch[connectionInput]
	}
	route(a, "GET /folders/{key}/connections", "List connections",
		func(ctx context.Context, p *access.Principal, in *credentialListInput) (change.List[connection.Connection], error) {
			return a.Credential.Connections.ListConnections(ctx, p, in.FolderKey, in.Page)
		})
	route(a, "POST /folders/{key}/connections", "Create connection",
		func(ctx context.Context, p *access.Principal, in *createInput) (connection.Connection, error) {
			return a.saveConnection(ctx, p, in.FolderKey, "", in.Body)
		})
	route(a, "GET /folders/{key}/connections/{id}", "Get connection",
		func(ctx context.Context, p *access.Principal, in *CredentialPath) (connection.Connection, error) {
			return a.Credential.Connections.FindConnection(ctx, p, in.FolderKey, in.ID)
		})
	route(a, "PATCH /folders/{key}/connections/{id}", "Update connection",
		func(ctx context.Context, p *access.Principal, in *updateInput) (connection.Connection, error) {
			return a.saveConnection(ctx, p, in.FolderKey, in.ID, in.Body)
		})
	routeEmpty(a, "DELETE /folders/{key}/connections/{id}", "Delete connection",
		func(ctx context.Context, p *access.Principal, in *CredentialPath) error {
			return a.Credential.Connections.DeleteConnection(ctx, p, in.FolderKey, in.ID)
		})
	route(a, "POST /folders/{key}/connections/{id}/test", "Test connection",
		func(ctx context.Context, p *access.Principal, in *CredentialPath) (connection.Trial, error) {
			return a.Credential.Connections.TestConnection(ctx, p, in.FolderKey, in.ID)
		})
}

type connectionInput struct {
	access.Placement
	connection.Spec
}

func (a *API) saveConnection(
	ctx context.Context, p *access.Principal, folderKey, id string, body patch[connectionInput],
) (connection.Connection, error) {
	folder, err := a.Access.Authorize(ctx, p, folderKey, access.FolderAccess)
	if err != nil {
		return connection.Connection{}, err
	}
	return a.Credential.Connections.SaveConnection(ctx, p, folderKey, id, func(spec *connection.Spec) error {
		err := body.over(spec)
		if id == "" && !body.names("tokenRelayId") {
			spec.ShareRelay()
		}
		return errors.Join(err, body.sent.CheckFolder(folder))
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

func assetEdit(body patch[assetInput]) change.Edit[asset.Draft] {
	return func(draft *asset.Draft) error {
		in := assetInput{*draft, anyText(draft.Value)}
		err := body.edit(&in)
		*draft = in.Draft
		draft.Value, draft.TypeGiven, draft.OriginsGiven = string(in.Value), body.names("type"), body.names("allowedOrigins")
		return err
	}
}

func (a *API) assetRoutes() {
	type createInput struct {
		InFolder
		Body patch[assetInput]
	}
	type updateInput struct {
		CredentialPath
		Body patch[assetInput]
	}
	route(a, "GET /folders/{key}/assets", "List assets",
		func(ctx context.Context, p *access.Principal, in *credentialListInput) (change.List[asset.Asset], error) {
			return a.Credential.Assets.ListAssets(ctx, p, in.FolderKey, in.Page)
		})
	route(a, "POST /folders/{key}/assets", "Create asset",
		func(ctx context.Context, p *access.Principal, in *createInput) (asset.Asset, error) {
			return a.Credential.Assets.SaveAsset(ctx, p, in.FolderKey, "", assetEdit(in.Body))
		})
	route(a, "GET /folders/{key}/assets/{id}", "Get asset",
		func(ctx context.Context, p *access.Principal, in *CredentialPath) (asset.Asset, error) {
			return a.Credential.Assets.FindAsset(ctx, p, in.FolderKey, in.ID)
		})
	route(a, "PATCH /folders/{key}/assets/{id}", "Update asset",
		func(ctx context.Context, p *access.Principal, in *updateInput) (asset.Asset, error) {
			return a.Credential.Assets.SaveAsset(ctx, p, in.FolderKey, in.ID, assetEdit(in.Body))
		})
	routeEmpty(a, "DELETE /folders/{key}/assets/{id}", "Delete asset",
		func(ctx context.Context, p *access.Principal, in *CredentialPath) error {
			return a.Credential.Assets.DeleteAsset(ctx, p, in.FolderKey, in.ID)
		})
}
