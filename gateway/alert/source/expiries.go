package source

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/alert"
	"portico/gateway/change"
	"portico/gateway/egress"
)

const (
	expiryWarning = 14 * 24 * time.Hour
	// expiredTokenGrace is how long a token that has expired stays an alert. Otherwise expiring would resolve it.
	expiredTokenGrace = 3 * 24 * time.Hour
)

var (
	tokenExpiring       = alert.Kind{Name: "token-expiring", Label: "Token expiring", Steady: true}
	secretExpiring      = alert.Kind{Name: "secret-expiring", Label: "Secret expiring", Steady: true}
	certificateExpiring = alert.Kind{Name: "certificate-expiring", Label: "Certificate expiring", Steady: true}
)

// expires completes a sentence whose subject is what expires.
func expires(at time.Time) string {
	if at.After(time.Now()) {
		return " expires on " + at.UTC().Format(time.DateOnly) + "."
	}
	return " expired on " + at.UTC().Format(time.DateOnly) + "."
}

func (f finder) findExpiringTokens(ctx context.Context, in alert.Scope) (found []alert.Condition, _ error) {
	now := time.Now()
	from, until := db.At(now.Add(-expiredTokenGrace)), db.At(now.Add(expiryWarning))
	tokens, err := f.db.ListTokensExpiring(ctx, in.TenantID, from, until)
	for _, token := range tokens {
		found = append(found, alert.Condition{
			Kind: tokenExpiring, Key: token.ID, Subject: "Token " + token.Name + " of " + token.PrincipalName,
			Message: "It" + expires(token.ExpiresAt.Time) + " Make a new one for whatever uses it, and revoke this one.",
			Page:    "/tokens?all=true", OwnerID: token.PrincipalID, OwnerPage: "/tokens",
			Fading: token.ExpiresAt.Before(now),
		})
	}
	return found, err
}

// dated is a condition that will hold from expiryWarning before a time. Its message lacks the verb and the date.
type dated struct {
	alert.Condition
	at     time.Time
	advice string
}

func (f finder) expiringSecrets() alert.Source {
	dates := change.NewCache(f.Hub, func(ctx context.Context, tenantID string) ([]dated, error) {
		assets, assetsErr := f.datedAssets(ctx, tenantID)
		connections, connectionsErr := f.datedConnections(ctx, tenantID)
		return append(assets, connections...), errors.Join(assetsErr, connectionsErr)
	})
	return alert.Source{
		Kinds: []alert.Kind{secretExpiring, certificateExpiring},
		Find: func(ctx context.Context, in alert.Scope) (found []alert.Condition, _ error) {
			all, err := dates.Get(ctx, in.TenantID)
			for _, d := range all {
				if time.Until(d.at) < expiryWarning {
					d.Message += expires(d.at) + " " + d.advice
					found = append(found, d.Condition)
				}
			}
			return found, err
		},
	}
}

const renewSecret = "Enter a new one, with its expiry date."

func (f finder) datedAssets(ctx context.Context, tenantID string) (all []dated, _ error) {
	assets, err := f.db.ListAssetsWithExpiry(ctx, tenantID)
	for _, asset := range assets {
		folder, err := f.Access.FolderByID(ctx, asset.FolderID)
		if err != nil {
			return nil, err
		}
		all = append(all, dated{alert.Condition{
			Kind: secretExpiring, Key: asset.ID, Subject: "Asset " + asset.Name, Message: "Its value",
			Page: "/folders/" + folder.Key + "/assets/" + asset.ID, Folder: folder, Needs: access.AssetsView | access.AssetsEdit,
		}, asset.ExpiresAt.Time, renewSecret})
	}
	return all, err
}

func (f finder) datedConnections(ctx context.Context, tenantID string) (all []dated, _ error) {
	rows, err := f.db.ListConnectionsWithExpiry(ctx, tenantID)
	for _, row := range rows {
		link, err := f.Credential.Connections.Link(ctx, row.ID)
		if err != nil {
			return nil, err
		} else if link == nil {
			continue
		}
		c := alert.Condition{
			Key: row.ID, Subject: "Connection " + row.Name, Page: "/folders/" + link.Folder.Key + "/connections/" + row.ID,
			Folder: link.Folder, Needs: access.ConnectionsView | access.ConnectionsEdit | access.AgentsEdit,
			OwnerID: string(row.OwnerID), Private: link.Personal(),
		}
		if c.Kind, c.Message = secretExpiring, "Its secret"; !row.ExpiresAt.IsZero() {
			all = append(all, dated{c, row.ExpiresAt.Time, renewSecret})
		}
		if at := chainExpiry(link.ClientCertPEM); !at.IsZero() {
			c.Kind, c.Message = certificateExpiring, "Its client certificate"
			all = append(all, dated{c, at, "Enter a new one."})
		}
	}
	return all, err
}

// chainExpiry is when the first of the certificates in a PEM text expires, or zero if it has none.
func chainExpiry(text string) (first time.Time) {
	for block, rest := pem.Decode(egress.TidyPEM(text)); block != nil; block, rest = pem.Decode(rest) {
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil && (first.IsZero() || cert.NotAfter.Before(first)) {
			first = cert.NotAfter
		}
	}
	return first
}
