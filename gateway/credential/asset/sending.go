package asset

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/net/http/httpguts"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/credential/secret"
	"portico/gateway/credential/store"
	"portico/gateway/each"
	"portico/gateway/fault"
)

// Value is what an asset puts in a header.
type Value struct {
	Name, Text string
	// Feed is set for an asset with a source, and gives its text.
	Feed *store.Feed
}

// Value gives a folder's asset for a request to a destination. If p is trying out a change to
// an agent, draft is where the agent sent the asset without it; otherwise it is nil.
func (s *Service) Value(
	ctx context.Context, p *access.Principal, folderID, name string, to secret.Destination, draft *Before,
) (Value, error) {
	asset, err := s.named.Get(ctx, key{folderID, fold(name)})
	if err != nil {
		return Value{}, err
	}
	unreadable := func(why string) *fault.Error {
		return fault.New(fault.CredentialUnavailable, "A header of this agent refers to the asset %q, %s", name, why)
	}
	// A draft may do what saving it would allow.
	sendsDraft := p != nil && draft != nil && asset.answersTo(p) && !draft.covers(asset, to)
	switch {
	case asset.ID == "":
		return Value{}, unreadable("which is not in the agent's folder. Create it there, or change the header.")
	case Type(asset.Type) == KeyValueList:
		return Value{}, unreadable("which is a key-value list. A header needs an asset with a single value.")
	case !asset.admits(to):
		return Value{}, unreadable("which may not be sent to this agent. Add the agent's origin to the asset's allowed origins.").
			Because(fmt.Errorf("%s is not among the allowed origins", to.Origin))
	case !asset.permits(to) && !sendsDraft && asset.sourced():
		return Value{}, unreadable("which is not approved for this agent. Ask an administrator to approve that.").
			Because(fmt.Errorf("%s, by this route, is somewhere new for the asset", to.Origin))
	case !asset.permits(to) && !sendsDraft:
		return Value{}, unreadable("which is not approved for this agent. Ask whoever entered its value to approve that, or enter it again.").
			Because(fmt.Errorf("%s, by this route, is somewhere new for the asset", to.Origin))
	case !httpguts.ValidHeaderFieldValue(asset.value):
		return Value{}, unreadable("whose value has a line break or a control character. Enter the value again.")
	}
	return Value{Name: name, Text: asset.value, Feed: asset.feed}, nil
}

// Before is where an agent took an asset before a change.
type Before []secret.Destination

// covers reports whether whoever edits or tests the agent did not choose a destination.
// Giving a refused origin another relay is no choice of that origin either.
func (b Before) covers(asset Stored, to secret.Destination) bool {
	return slices.ContainsFunc(b, func(was secret.Destination) bool {
		return was == to || was.Origin == to.Origin && !asset.permits(was)
	})
}

// Choice is where a principal points an agent that refers to an asset.
type Choice struct {
	asset       key
	principalID string
	to          []secret.Destination
}

// CheckChoice lets a secret follow an agent somewhere new only if the principal entered its value.
func (s *Service) CheckChoice(
	ctx context.Context, p *access.Principal, folderID, name string, before Before, after []secret.Destination,
) (Choice, error) {
	choice := Choice{asset: key{folderID, fold(name)}, principalID: p.ID}
	asset, err := s.named.Get(ctx, choice.asset)
	if err != nil {
		return choice, err
	}
	choice.to = each.Where(after, func(to secret.Destination) bool { return !before.covers(asset, to) })
	return choice, asset.checkSender(p, choice.to)
}

// checkSender is nil if p may point an agent that refers to the asset at these destinations.
func (a Stored) checkSender(p *access.Principal, chosen []secret.Destination) error {
	i := slices.IndexFunc(chosen, func(to secret.Destination) bool { return a.admits(to) && !a.permits(to) })
	if i < 0 || !a.bindable() || a.answersTo(p) {
		return nil
	}
	where := chosen[i].Origin
	if chosen[i].RelayID != "" {
		where += " through this relay"
	}
	advice := "Enter the asset's value again first, or ask whoever entered it to make this change."
	if a.sourced() {
		advice = "Its value comes from a secret store, so ask an administrator to make this change."
	}
	return fault.New(fault.InvalidInput, "This would send the asset %q somewhere new: to %s. %s", a.Name, where, advice)
}

// Bind stores a choice. It reads the asset anew, since other agents of the same change may have bound it too.
func (s *Service) Bind(ctx context.Context, agentID string, choice Choice) error {
	asset, err := s.load(ctx, choice.asset)
	if err != nil {
		return err
	}
	changed := false
	for _, to := range choice.to {
		if err := s.DB.SetAssetChoice(ctx, db.AssetChoice{
			AgentID: agentID, FoldedName: choice.asset.foldedName, PrincipalID: choice.principalID,
			Origin: to.Origin, RelayID: to.RelayID,
		}); err != nil {
			return err
		}
		changed = asset.bind(to) || changed
	}
	if !changed {
		return nil
	}
	return s.store(ctx, &asset, s.DB.Update)
}
