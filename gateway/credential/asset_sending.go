package credential

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/fault"
)

// Sending is an agent's headers, and all the destinations that get them.
type Sending struct {
	Headers []Header
	To      []Destination
}

// assets gives the folded names of the assets that the header refers to.
func (h Header) assets() []string {
	value, _ := parseTemplate(h.Value)
	names := value.assets()
	for i, name := range names {
		names[i] = strings.ToLower(name)
	}
	return names
}

// covers reports whether an agent already took an asset to a destination, so that
// whoever edits or tests the agent did not choose it. Giving a refused origin
// another relay is no choice of that origin either.
func (s Sending) covers(foldedName string, asset openAsset, to Destination) bool {
	refers := func(h Header) bool { return slices.Contains(h.assets(), foldedName) }
	return slices.ContainsFunc(s.Headers, refers) && slices.ContainsFunc(s.To, func(was Destination) bool {
		return was == to || was.Origin == to.Origin && !asset.permits(was)
	})
}

// CheckAssets refuses a change to an agent that would take a secret asset to a new
// destination, unless the principal entered its value.
func (s *Service) CheckAssets(ctx context.Context, p *access.Principal, folder *access.Folder, before, after Sending) error {
	return s.followAssets(ctx, p, folder, before, after, func(string, openAsset, []Destination) error { return nil })
}

// BindAssets stores what CheckAssets allowed, in the transaction that saves the agent.
// It reads each asset again, as an agent saved before this one may have bound it too.
func (s *Service) BindAssets(
	ctx context.Context, p *access.Principal, folder *access.Folder, agentID string, before, after Sending,
) error {
	return s.followAssets(ctx, p, folder, before, after, func(name string, asset openAsset, chosen []Destination) error {
		return s.storeChoices(ctx, p, agentID, name, asset, chosen)
	})
}

func (s *Service) followAssets(
	ctx context.Context, p *access.Principal, folder *access.Folder, before, after Sending,
	allowed func(foldedName string, asset openAsset, chosen []Destination) error,
) error {
	var problems []error
	for i, h := range after.Headers {
		for _, name := range h.assets() {
			asset, err := s.assets.Get(ctx, assetKey{folder.ID, name})
			if err != nil {
				return err
			}
			chosen := slices.DeleteFunc(slices.Clone(after.To), func(to Destination) bool { return before.covers(name, asset, to) })
			if refusal := asset.refuseSender(p, chosen); refusal != nil {
				problems = append(problems, refusal.At(fmt.Sprintf("headers[%d].value", i)))
			} else if err := allowed(name, asset, chosen); err != nil {
				return err
			}
		}
	}
	return errors.Join(problems...)
}

// refuseSender is nil if p may point an agent that refers to the asset at these destinations.
func (a openAsset) refuseSender(p *access.Principal, chosen []Destination) *fault.Error {
	i := slices.IndexFunc(chosen, func(to Destination) bool { return a.admits(to) && !a.permits(to) })
	if i < 0 || !a.bindable() || a.enteredBy(p.ID) {
		return nil
	}
	where := chosen[i].Origin
	if chosen[i].RelayID != "" {
		where += " through this relay"
	}
	return fault.New(fault.InvalidInput, "This would send the asset %q somewhere new: to %s. "+
		"Enter the asset's value again first, or ask whoever entered it to make this change.", a.Name, where)
}

func (s *Service) storeChoices(
	ctx context.Context, p *access.Principal, agentID, foldedName string, asset openAsset, chosen []Destination,
) error {
	changed := false
	for _, to := range chosen {
		if err := s.DB.SetAssetChoice(ctx, db.AssetChoice{
			AgentID: agentID, FoldedName: foldedName, Origin: to.Origin, RelayID: to.RelayID, PrincipalID: p.ID,
		}); err != nil {
			return err
		}
		changed = asset.bind(to) || changed
	}
	if !changed {
		return nil
	}
	return s.storeAsset(ctx, &asset, s.DB.UpdateAsset)
}

// sendsDraft reports whether p is trying out a change to an agent that would bind the asset, once saved.
func (a openAsset) sendsDraft(p *access.Principal, t *Target) bool {
	return p != nil && t.DraftOf != nil && a.enteredBy(p.ID) && !t.DraftOf.covers(a.FoldedName, a, t.planned().to)
}
