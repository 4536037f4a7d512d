package credential

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"portico/gateway/access"
)

// Fingerprint tells whether a change replaced a secret, which reads the same
// before and after. Compare two, and never show one: it confirms a guess.
type Fingerprint [sha256.Size]byte

func fingerprintOf(secrets any) Fingerprint { return sha256.Sum256(fmt.Appendf(nil, "%q", secrets)) }

// ConnectionFingerprint is for those who may change the connection.
func (s *Service) ConnectionFingerprint(ctx context.Context, p *access.Principal, folderKey, id string) (Fingerprint, error) {
	l, err := s.changeable(ctx, p, folderKey, id, access.ConnectionsEdit)
	if err != nil {
		return Fingerprint{}, err
	}
	return fingerprintOf(l.Secrets), nil
}

// AssetFingerprint is for those who may change the asset. It covers where the value
// may go, and is zero unless the type is secret.
func (s *Service) AssetFingerprint(ctx context.Context, p *access.Principal, folderKey, id string) (Fingerprint, error) {
	_, asset, err := s.findAsset(ctx, p, folderKey, id, access.AssetsEdit)
	if err != nil || !AssetType(asset.Type).Secret() {
		return Fingerprint{}, err
	}
	return fingerprintOf([]any{asset.value, asset.binding.SentTo}), nil
}

// HeadersFingerprint covers the headers whose values are hidden.
func HeadersFingerprint(headers []Header) Fingerprint {
	return fingerprintOf(slices.DeleteFunc(slices.Clone(headers), func(h Header) bool { return !h.Secret() }))
}
