package asset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"portico/db"
	"portico/gateway/card"
	"portico/gateway/credential/secret"
	"portico/gateway/each"
)

// use is a destination to which an agent's headers would take an asset.
type use struct {
	agentID string
	to      secret.Destination
}

func (s *Service) uses(ctx context.Context, a Stored) ([]use, error) {
	agents, err := s.DB.ListAgentsUsing(ctx, a.used())
	if err != nil {
		return nil, err
	}
	var uses []use
	for _, agent := range agents {
		var endpoints []card.Endpoint
		if err := json.Unmarshal(agent.Endpoints.V, &endpoints); err != nil {
			return nil, fmt.Errorf("read the endpoints of agent %s: %w", agent.ID, err)
		}
		var settings struct{ Targets []struct{ URL string } }
		if err := json.Unmarshal(agent.Settings.V, &settings); err != nil {
			return nil, fmt.Errorf("read the targets of agent %s: %w", agent.ID, err)
		}
		if len(settings.Targets) > 0 { // They take the endpoints' place.
			endpoints = each.Map(settings.Targets, func(t struct{ URL string }) card.Endpoint { return card.Endpoint{URL: t.URL} })
		}
		if agent.CardURL != "" {
			endpoints = append(endpoints, card.Endpoint{URL: agent.CardURL})
		}
		for _, endpoint := range endpoints {
			uses = append(uses, use{agent.ID, secret.Destination{Origin: secret.OriginOf(endpoint.URL), RelayID: agent.RelayID}})
		}
	}
	return uses, nil
}

func destinationsOf(uses []use) []secret.Destination {
	return each.Distinct(uses, func(u use) secret.Destination { return u.to })
}

// BindEarlierAssets binds each asset that was stored without a binding to where
// it is in use. Call it before serving: until then, such an asset is sent nowhere.
func (s *Service) BindEarlierAssets(ctx context.Context) error {
	if rows, err := s.DB.ListUnboundAssets(ctx); err != nil || len(rows) == 0 {
		return err
	}
	return s.Hub.Together(ctx, func(ctx context.Context) error {
		rows, rowsErr := s.DB.ListUnboundAssets(ctx) // Another replica may have been first.
		authors, authorsErr := s.DB.ListAssetAuthors(ctx)
		if err := errors.Join(rowsErr, authorsErr); err != nil {
			return err
		}
		enteredBy := map[string][]string{}
		for _, author := range authors {
			enteredBy[author.AssetID] = []string{author.PrincipalID}
		}
		for _, row := range rows {
			if err := s.bindToPresentUses(ctx, row, enteredBy[row.ID]); err != nil {
				return fmt.Errorf("bind the asset %q to its uses: %w", row.Name, err)
			}
		}
		return nil
	})
}

func (s *Service) bindToPresentUses(ctx context.Context, row db.Asset, enteredBy []string) error {
	asset, err := s.unseal(row)
	if err != nil {
		return err
	}
	uses, err := s.uses(ctx, asset)
	if err != nil {
		return err
	}
	for _, u := range uses {
		asset.bind(u.to)
	}
	if asset.secret() {
		asset.binding.EnteredBy = enteredBy
	}
	return s.store(ctx, &asset, s.DB.Update)
}
