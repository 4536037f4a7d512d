package credential

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/card"
	"portico/gateway/fault"
)

// assetUse is a destination to which an agent's headers would take an asset.
type assetUse struct {
	agentID string
	to      Destination
}

func (s *Service) assetUses(ctx context.Context, a openAsset) ([]assetUse, error) {
	agents, err := s.DB.ListAgentsUsing(ctx, db.AssetRef(a.FolderID, a.FoldedName))
	if err != nil {
		return nil, err
	}
	var uses []assetUse
	for _, agent := range agents {
		var endpoints []card.Endpoint
		if err := json.Unmarshal(agent.Endpoints.V, &endpoints); err != nil {
			return nil, fmt.Errorf("read the endpoints of agent %s: %w", agent.ID, err)
		}
		if agent.CardURL != "" {
			endpoints = append(endpoints, card.Endpoint{URL: agent.CardURL})
		}
		for _, endpoint := range endpoints {
			uses = append(uses, assetUse{agent.ID, Destination{Origin: originOf(endpoint.URL), RelayID: agent.RelayID}})
		}
	}
	return uses, nil
}

func destinationsOf(uses []assetUse) []Destination {
	var all []Destination
	seen := map[Destination]bool{}
	for _, use := range uses {
		if !seen[use.to] {
			all, seen[use.to] = append(all, use.to), true
		}
	}
	return all
}

// revisedAsset gives what a principal's input makes of an asset, with its binding.
func (s *Service) revisedAsset(
	ctx context.Context, p *access.Principal, folder *access.Folder, old openAsset, in AssetInput,
) (openAsset, error) {
	next, err := in.applyTo(old, p.ID)
	if err != nil {
		return openAsset{}, err
	}
	uses, err := s.assetUses(ctx, next)
	if err != nil {
		return openAsset{}, err
	}
	inUse, entrant := destinationsOf(uses), ""
	if in.typedValue(old) != Mask {
		entrant = p.ID
	}
	if err := next.inherit(old, inUse, entrant, in); err != nil {
		return openAsset{}, err
	}
	// Agents that reach an allowed origin directly go on doing so once a relay is added.
	for _, to := range inUse {
		if next.permits(to) {
			next.bind(to)
		}
	}
	// Not on every save: someone else may have given it the name of an asset that p sends elsewhere.
	if entrant != "" || next.FoldedName != old.FoldedName {
		if err := s.bindOwnChoices(ctx, p, &next, uses); err != nil {
			return openAsset{}, err
		}
	}
	return next, s.approve(ctx, p, folder, &next, in.Approve)
}

// bindOwnChoices serves the agents that p pointed at an asset before entering its value.
func (s *Service) bindOwnChoices(ctx context.Context, p *access.Principal, a *openAsset, uses []assetUse) error {
	if !a.enteredBy(p.ID) {
		return nil
	}
	choices, err := s.DB.ListAssetChoices(ctx, p.ID, a.FoldedName)
	chosen := map[assetUse]bool{}
	for _, c := range choices {
		chosen[assetUse{c.AgentID, Destination{Origin: c.Origin, RelayID: c.RelayID}}] = true
	}
	for _, use := range uses {
		if chosen[use] {
			a.bind(use.to)
		}
	}
	return err
}

func (s *Service) approve(
	ctx context.Context, p *access.Principal, folder *access.Folder, a *openAsset, approved []Destination,
) error {
	if len(approved) > maxOrigins {
		return fault.Invalid("approve", "At most %d destinations can be approved at once.", maxOrigins)
	}
	var problems []error
	for i, typed := range approved {
		field := fmt.Sprintf("approve[%d]", i)
		to := Destination{Origin: exactOrigin(typed.Origin), RelayID: trim(typed.RelayID)}
		relayErr := s.Relay.Check(ctx, folder, to.RelayID)
		switch {
		case to.Origin == "":
			problems = append(problems, fault.Invalid(field, "Write the origin in full, as in https://agent.example.com."))
		case relayErr != nil:
			problems = append(problems, fault.From(relayErr).At(field))
		case !a.admits(to):
			problems = append(problems, fault.Invalid(field, "%s is not among the allowed origins. Add it there.", to.Origin))
		case !a.permits(to) && !a.enteredBy(p.ID):
			return fault.Invalid("value", movedSecret)
		default:
			a.bind(to)
		}
	}
	return errors.Join(problems...)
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
	asset, err := s.unsealAsset(row)
	if err != nil {
		return err
	}
	uses, err := s.assetUses(ctx, asset)
	if err != nil {
		return err
	}
	for _, use := range uses {
		asset.bind(use.to)
	}
	if AssetType(asset.Type).Secret() {
		asset.binding.EnteredBy = enteredBy
	}
	return s.storeAsset(ctx, &asset, s.DB.UpdateAsset)
}
