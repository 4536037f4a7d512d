package gateway

import (
	"context"
	"strings"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/agent"
	"portico/gateway/change"
	"portico/gateway/pipeline"
)

// PublicCards finds the agents whose cards need no token. It holds all their addresses
// at once, so that a stranger's guess costs no query, and takes as long for a private
// agent as for none.
type PublicCards struct {
	services  *Services
	folderIDs *change.Cache[struct{}, map[publicAddress]string]
}

type publicAddress struct {
	tenant string
	pipeline.Address
}

func publicAddressOf(tenant string, at pipeline.Address) publicAddress {
	at.FolderKey = strings.ToLower(at.FolderKey)
	if at.Hosted {
		at.Agent = strings.ToLower(at.Agent)
	}
	return publicAddress{strings.ToLower(tenant), at}
}

// NewPublicCards returns the finder. It reads the addresses when first asked after a change.
func NewPublicCards(store *db.DB, hub *change.Hub, services *Services) *PublicCards {
	load := func(ctx context.Context, _ struct{}) (map[publicAddress]string, error) {
		rows, err := store.ListPublicCards(ctx)
		folderIDs := make(map[publicAddress]string, len(rows))
		for _, row := range rows {
			at := pipeline.Address{FolderKey: row.FolderKey, Agent: row.Agent, Hosted: row.Hosted}
			folderIDs[publicAddressOf(row.Tenant, at)] = row.FolderID
		}
		return folderIDs, err
	}
	return &PublicCards{services: services, folderIDs: change.NewCache(hub, load)}
}

// Find gives an active agent whose card is public, or [access.ErrNotFound].
func (p *PublicCards) Find(ctx context.Context, org, tenant string, at pipeline.Address) (*agent.Agent, error) {
	folderIDs, err := p.folderIDs.Get(ctx, struct{}{})
	if err != nil {
		return nil, err
	}
	folderID, listed := folderIDs[publicAddressOf(tenant, at)]
	if !listed || !strings.EqualFold(org, p.services.Access.Site.Org) {
		return nil, access.ErrNotFound
	}
	folder, err := p.services.Access.FolderByID(ctx, folderID)
	if err != nil {
		return nil, err
	}
	found, err := p.services.FindAgent(ctx, folder, at)
	if err == nil && (found.Inactive || !found.Policy.PublicCard) {
		return nil, access.ErrNotFound
	}
	return found, err
}
