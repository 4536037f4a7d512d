package asset

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/credential/secret"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// SaveAsset changes an asset or, with no id, adds one to a folder. Allowing more
// origins, or changing the type, needs the value again.
func (s *Service) SaveAsset(
	ctx context.Context, p *access.Principal, folderKey, id string, edit change.Edit[Draft],
) (Asset, error) {
	saved, err := change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (change.Plan[Asset], error) {
		return s.PlanAsset(ctx, p, folderKey, id, edit)
	})
	if err != nil {
		return Asset{}, err
	}
	folder, asset, err := s.find(ctx, p, folderKey, saved.ID, toSave(id))
	if err != nil {
		return Asset{}, err
	}
	// Whoever saved it sees at once whether its source can be read. describe reports a failure to find the feed.
	if feed, _ := s.feedOf(ctx, asset); feed != nil && !db.InTx(ctx) {
		feed.Check(ctx)
	}
	return s.describe(ctx, p, folder, asset.Asset)
}

func toSave(id string) access.Permissions {
	if id == "" {
		return access.AssetsCreate
	}
	return access.AssetsEdit
}

// PlanAsset checks an edit of an asset or, with no id, a new one.
func (s *Service) PlanAsset(
	ctx context.Context, p *access.Principal, folderKey, id string, edit change.Edit[Draft],
) (plan change.Plan[Asset], err error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, toSave(id))
	if err != nil {
		return plan, err
	}
	old, write := Stored{Asset: db.Asset{ID: db.NewID(), FolderID: folder.ID, CreatedAt: db.Now()}}, s.DB.Create
	plan.Entry = entry(folder, "asset.create", "", nil, nil)
	if id != "" {
		if _, old, err = s.find(ctx, p, folder.Key, id, access.AssetsEdit); err != nil {
			return plan, err
		}
		write, plan.Entry.Action, plan.Entry.Before = s.DB.Update, "asset.update", old.audited()
	}
	draft := Draft{Spec: old.audited().Spec}
	if err := edit(&draft); err != nil {
		return plan, err
	}
	next, err := s.revised(ctx, p, folder, old, draft)
	if err != nil {
		return plan, err
	}
	writeSource, err := s.planSource(ctx, p, old, next)
	if err != nil {
		return plan, err
	}
	sameValue := next.value == old.value && slices.Equal(next.binding.SentTo, old.binding.SentTo)
	plan.Result, plan.SecretChanged = next.view(p), next.secret() && !sameValue
	// Whoever enters the same secret again may send it somewhere new from then on.
	plan.Unchanged = sameValue && reflect.DeepEqual(old.view(p), plan.Result)
	plan.Entry.Object, plan.Entry.After = next.Name, next.audited()
	plan.Write = func(ctx context.Context) error {
		if err := s.store(ctx, &next, write); err != nil {
			return err
		}
		return writeSource(ctx)
	}
	return plan, s.warnOfEdit(ctx, p, old, next)
}

// rename keeps the spelling that was typed, since that is what headers refer to.
func (s *Service) rename(ctx context.Context, a *Stored, typed string) error {
	name := input.Trim(typed)
	if changed, err := input.Rename("name", &typed, a.Name); !changed || err != nil {
		return err
	}
	if strings.Contains(name, "%") {
		return fault.Invalid("name",
			"A name cannot hold %%, which ends a reference. Enter the name alone, without %%ASSETS/.")
	}
	a.Name, a.FoldedName = name, fold(name)
	folded := input.Fold(name)
	all, err := s.DB.ListAssets(ctx, a.FolderID, "", db.NoLimit)
	if slices.ContainsFunc(all, func(other db.Asset) bool { return other.ID != a.ID && input.Fold(other.Name) == folded }) {
		return input.Taken("name", "an asset", name)
	}
	return err
}

// revised gives what a principal's draft makes of an asset, with its binding.
func (s *Service) revised(
	ctx context.Context, p *access.Principal, folder *access.Folder, old Stored, in Draft,
) (Stored, error) {
	next, err := in.applyTo(old, p)
	if err := errors.Join(s.rename(ctx, &next, in.Name), err); err != nil {
		return Stored{}, err
	}
	uses, err := s.uses(ctx, next)
	if err != nil {
		return Stored{}, err
	}
	inUse, entrant := destinationsOf(uses), ""
	if next.source != old.source || !next.sourced() && input.Trim(in.Value) != input.Mask {
		entrant = p.ID
	}
	if err := next.inherit(old, inUse, entrant, in); err != nil {
		return Stored{}, err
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
			return Stored{}, err
		}
	}
	return next, s.approve(ctx, p, folder, &next, in.Approve)
}

// bindOwnChoices serves the agents that p pointed at an asset before entering its value.
func (s *Service) bindOwnChoices(ctx context.Context, p *access.Principal, a *Stored, uses []use) error {
	if !a.answersTo(p) {
		return nil
	}
	choices, err := s.DB.ListAssetChoices(ctx, p.ID, a.FoldedName)
	chosen := map[use]bool{}
	for _, c := range choices {
		chosen[use{c.AgentID, secret.Destination{Origin: c.Origin, RelayID: c.RelayID}}] = true
	}
	for _, use := range uses {
		if chosen[use] {
			a.bind(use.to)
		}
	}
	return err
}

func (s *Service) approve(
	ctx context.Context, p *access.Principal, folder *access.Folder, a *Stored, approved []secret.Destination,
) error {
	if len(approved) > maxOrigins {
		return fault.Invalid("approve", "At most %d destinations can be approved at once.", maxOrigins)
	}
	var problems []error
	for i, typed := range approved {
		field := fmt.Sprintf("approve[%d]", i)
		to := secret.Destination{Origin: exactOrigin(typed.Origin), RelayID: input.Trim(typed.RelayID)}
		relayErr := s.Relay.Check(ctx, folder, to.RelayID)
		switch {
		case to.Origin == "":
			problems = append(problems, fault.Invalid(field, "Write the origin in full, as in https://agent.example.com."))
		case relayErr != nil:
			problems = append(problems, fault.From(relayErr).At(field))
		case !a.admits(to):
			problems = append(problems, fault.Invalid(field, "%s is not among the allowed origins. Add it there.", to.Origin))
		case !a.permits(to) && !a.answersTo(p):
			return a.refuseMove("approve")
		default:
			a.bind(to)
		}
	}
	return errors.Join(problems...)
}
