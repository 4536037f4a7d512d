package manifest

import (
	"portico/gateway/access"
	"portico/gateway/credential/asset"
)

// Asset is a named value.
type Asset struct {
	Name           string      `json:"name"`
	Type           asset.Type  `json:"type,omitempty"`
	Username       string      `json:"username,omitempty"`
	Value          string      `json:"value,omitempty"`
	Source         AssetSource `json:"source,omitzero" doc:"A secret store, in place of value."`
	AllowedOrigins []string    `json:"allowedOrigins,omitzero"`
	ExpiresAt      string      `json:"expiresAt,omitempty"`
}

// AssetSource is where an asset's value is kept.
type AssetSource struct {
	File         string `json:"file,omitempty"`
	Vault        string `json:"vault,omitempty"`
	GoogleSecret string `json:"googleSecret,omitempty"`
	Connection   string `json:"connection,omitempty"`
}

func (c catalog) assetDescriber(in access.Folder) func(asset.Asset) Asset {
	return func(stored asset.Asset) Asset {
		described := overlay(Asset{}, stored.Spec)
		described.AllowedOrigins = append([]string(nil), stored.AllowedOrigins...)
		described.Source.Connection = c.connectionName(in, stored.Source.ConnectionID)
		return described
	}
}

func (f *references) assetSpec(wanted Asset) asset.Spec {
	spec := overlay(asset.Spec{}, wanted)
	spec.Source.ConnectionID = f.connection("source.connection", wanted.Source.Connection)
	return spec
}
