package console

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/credential"
	"portico/gateway/fault"
	"portico/gateway/relay"
	"portico/web/templates/credentials"
	"portico/web/templates/ui"
)

func (h *Handler) listAssets(c echo.Context) error {
	list, err := h.Credential.ListAssets(c.Request().Context(), principal(c), folderKey(c), credentialPage(c))
	if err != nil {
		return err
	}
	relays, err := h.Relay.Offered(c.Request().Context(), principal(c), folderKey(c))
	if err != nil {
		return err
	}
	return h.render(c, credentials.Assets(list.Items, h.assetRights(c), relays, credentialPages(c, list.Next)))
}

func (h *Handler) newAsset(c echo.Context) error {
	if _, err := h.Access.Authorize(c.Request().Context(), principal(c), folderKey(c), access.AssetsCreate); err != nil {
		return err
	}
	return h.render(c, credentials.NewAsset())
}

func (h *Handler) createAsset(c echo.Context) error {
	in, valueField := readAsset(readForm(c))
	asset, err := h.Credential.CreateAsset(c.Request().Context(), principal(c), folderKey(c), in)
	if err != nil {
		return h.refuse(c, blameAssetValue(err, valueField), credentials.NewAsset())
	}
	return h.assetSaved(c, asset)
}

func (h *Handler) showAsset(c echo.Context) error {
	asset, relays, err := h.assetAndRelays(c)
	if err != nil {
		return err
	}
	return h.render(c, credentials.EditAsset(asset, h.assetRights(c), relays, false))
}

func (h *Handler) assetAndRelays(c echo.Context) (credential.Asset, []relay.Offer, error) {
	asset, err := h.Credential.FindAsset(c.Request().Context(), principal(c), folderKey(c), c.Param("id"))
	if err != nil {
		return asset, nil, err
	}
	relays, err := h.Relay.Offered(c.Request().Context(), principal(c), folderKey(c))
	return asset, relays, err
}

func (h *Handler) updateAsset(c echo.Context) error {
	stored, relays, err := h.assetAndRelays(c)
	if err != nil {
		return err
	}
	f := readForm(c)
	in, valueField := readAsset(f)
	shown := strings.Join(stored.AllowedOrigins, " ")
	if strings.Join(*in.AllowedOrigins, " ") == shown && f.Text(credentials.ConfirmedField) != shown {
		in.AllowedOrigins = nil // The form filled them in, which is nobody's choice.
	}
	asset, err := h.Credential.UpdateAsset(c.Request().Context(), principal(c), folderKey(c), c.Param("id"), in)
	if err != nil {
		page := credentials.EditAsset(stored, h.assetRights(c), relays, errors.Is(err, credential.ErrOriginsUnconfirmed))
		return h.refuse(c, blameAssetValue(err, valueField), page)
	}
	return h.assetSaved(c, asset)
}

func (h *Handler) assetSaved(c echo.Context, asset credential.Asset) error {
	if len(asset.Waiting) > 0 {
		return h.redirectWith(c, folderURL(c, "assets", asset.ID), ui.Flash{
			Tone: ui.Warning, Text: "Saved. Some agents that refer to it are not sent it until you approve them below.",
		})
	}
	return h.redirect(c, folderURL(c, "assets"), "Saved. Refer to it in a header as "+asset.Reference())
}

func (h *Handler) deleteAsset(c echo.Context) error {
	if err := h.Credential.DeleteAsset(c.Request().Context(), principal(c), folderKey(c), c.Param("id")); err != nil {
		return err
	}
	return h.redirect(c, folderURL(c, "assets"), "The asset is deleted.")
}

func (h *Handler) assetRights(c echo.Context) credentials.AssetRights {
	return credentials.AssetRights{
		Create: h.mayInFolder(c, access.AssetsCreate), Edit: h.mayInFolder(c, access.AssetsEdit), Delete: h.mayInFolder(c, access.AssetsDelete),
	}
}

// readAsset also says which of the form's inputs held the value.
func readAsset(f form) (in credential.AssetInput, valueField string) {
	kind := credential.AssetType(f.Text("type"))
	switch {
	case kind == credential.KeyValueList:
		valueField = credentials.ListField
	case kind.Secret():
		valueField = "value"
	default:
		valueField = credentials.PlainField
	}
	value, _ := json.Marshal(f.Text(valueField)) // a string always encodes
	return credential.AssetInput{
		Name: f.String("name"), Type: &kind, Value: value, Username: f.String("username"), AllowedOrigins: new(f.Lines("allowedOrigins")),
		Approve: credentials.Approved(f.List("approve")),
	}, valueField
}

func blameAssetValue(err error, valueField string) error {
	var problems []error
	for _, problem := range fault.All(err) {
		if problem.Field == "value" {
			problem = problem.At(valueField)
		}
		problems = append(problems, problem)
	}
	return errors.Join(problems...)
}
