package credential

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/net/http/httpguts"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/fault"
)

type assetKey struct{ folderID, foldedName string }

// openAsset is an asset with its value. The zero one does not exist.
type openAsset struct {
	db.Asset
	value   string
	binding binding
}

func (s *Service) loadAsset(ctx context.Context, key assetKey) (openAsset, error) {
	row, err := s.DB.FindAssetNamed(ctx, key.folderID, key.foldedName)
	if errors.Is(err, db.ErrNotFound) {
		return openAsset{}, nil
	} else if err != nil {
		return openAsset{}, err
	}
	return s.unsealAsset(row)
}

func (s *Service) unsealAsset(row db.Asset) (openAsset, error) {
	asset := openAsset{Asset: row}
	err := s.DB.Unseal("assets", row.ID, row.Sealed, &asset.value)
	return asset, errors.Join(err, json.Unmarshal(row.Binding.V, &asset.binding))
}

// addAssets adds the headers that refer to assets. One that gives way to the
// connection is dropped first, so that its asset is not even looked up.
func (s *Service) addAssets(ctx context.Context, p *access.Principal, t *Target, creds *Credentials) error {
	var sent []string
	for _, h := range t.planned().referring {
		if creds.link.replaces(h.name) {
			continue
		}
		if h.value == nil {
			return fault.New(fault.CredentialUnavailable, "The header %s has an asset reference that is not complete. Edit the agent.", h.name)
		}
		if p != nil {
			if err := p.Require(t.Folder, access.AssetsView); err != nil {
				return err
			}
		}
		value, err := h.value.expand(func(name string) (string, error) {
			value, err := s.assetValue(ctx, p, t, name)
			sent = append(sent, value)
			return value, err
		})
		if err != nil {
			return err
		}
		sent = append(sent, value)
		creds.headers = append(creds.headers, newLine(h.name, value))
	}
	creds.Secrets = append(echoes(sent...), creds.Secrets...)
	return nil
}

func (s *Service) assetValue(ctx context.Context, p *access.Principal, t *Target, name string) (string, error) {
	asset, err := s.assets.Get(ctx, assetKey{t.Folder.ID, strings.ToLower(name)})
	if err != nil {
		return "", err
	}
	unreadable := func(why string) *fault.Error {
		return fault.New(fault.CredentialUnavailable, "A header of this agent refers to the asset %q, %s", name, why)
	}
	to := t.planned().to
	switch {
	case asset.ID == "":
		return "", unreadable("which is not in the agent's folder. Create it there, or change the header.")
	case AssetType(asset.Type) == KeyValueList:
		return "", unreadable("which is a key-value list. A header needs an asset with a single value.")
	case !asset.admits(to):
		return "", unreadable("which may not be sent to this agent. Add the agent's origin to the asset's allowed origins.").
			Because(fmt.Errorf("%s is not among the allowed origins", to.Origin))
	case !asset.permits(to) && !asset.sendsDraft(p, t):
		return "", unreadable("which is not approved for this agent. Ask whoever entered its value to approve that, or enter it again.").
			Because(fmt.Errorf("%s, by this route, is somewhere new for the asset", to.Origin))
	case !httpguts.ValidHeaderFieldValue(asset.value):
		return "", unreadable("whose value has a line break or a control character. Enter the value again.")
	}
	return asset.value, nil
}
