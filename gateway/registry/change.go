package registry

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/credential"
	"portico/gateway/each"
)

// SaveAgent changes an agent or, with no slug, registers one. If anything fails, nothing is stored. An agent's
// slug and URL stay, and a change that would send stored headers somewhere new needs their values again.
func (s *Service) SaveAgent(
	ctx context.Context, p *access.Principal, folderKey, slug string, edit change.Edit[Spec],
) (Agent, error) {
	fetched, err := s.FetchCard(ctx, p, folderKey, slug, edit)
	if err != nil {
		return Agent{}, err
	}
	return s.SaveFetched(ctx, p, folderKey, slug, edit, fetched)
}

// SaveFetched stores an edit after [Service.FetchCard]. It starts again from the
// agent as it is by then, so that two edits at once both hold.
func (s *Service) SaveFetched(
	ctx context.Context, p *access.Principal, folderKey, slug string, edit change.Edit[Spec], fetched FetchedCard,
) (Agent, error) {
	return change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (change.Plan[Agent], error) {
		return s.PlanAgent(ctx, p, folderKey, slug, edit, fetched)
	})
}

// PlanAgent checks an edit of an agent or, with no slug, a new one. It uses no
// network: an edit with a new card URL needs its card fetched first.
func (s *Service) PlanAgent(
	ctx context.Context, p *access.Principal, folderKey, slug string, edit change.Edit[Spec], fetched FetchedCard,
) (plan change.Plan[Agent], err error) {
	d, err := s.draftToSave(ctx, p, folderKey, slug, edit)
	if err != nil {
		return plan, err
	}
	next, err := s.complete(ctx, p, d, fetched)
	if err != nil {
		return plan, err
	}
	switch {
	case !d.stored.saved():
		return s.planRevision(ctx, p, "agent.create", d.stored, next)
	case next.sameAs(d.stored):
		return change.Plan[Agent]{Result: s.view(p, next), Unchanged: true}, nil
	}
	if err := s.warnOfEdit(ctx, p, d.stored, next); err != nil {
		return plan, err
	}
	return s.planRevision(ctx, p, "agent.update", d.stored, next)
}

// planRevision prepares the storing of next, with what it depends on.
func (s *Service) planRevision(
	ctx context.Context, p *access.Principal, action string, stored, next record,
) (plan change.Plan[Agent], err error) {
	if err := s.encode(&next); err != nil { // First, as it gives a new agent its id.
		return plan, err
	}
	bindAssets, err := s.Credential.PlanBindings(ctx, p, next.folder, next.row.ID, stored.sending(), next.sending())
	if err != nil {
		return plan, err
	}
	write := s.DB.CreateAgent
	if stored.saved() {
		write = s.DB.UpdateAgent
	} else if next.row.CatalogID, err = s.DB.NextCatalogID(ctx, next.row.CatalogSubject()); err != nil {
		return plan, err
	}
	plan.Result, plan.Entry = s.view(p, next), s.entry(p, action, stored, next)
	isSecret := credential.Header.Secret
	plan.SecretChanged = !slices.Equal(each.Where(stored.headers, isSecret), each.Where(next.headers, isSecret))
	plan.Write = func(ctx context.Context) error {
		if err := write(ctx, next.row); err != nil {
			return err
		}
		if err := s.noteDestinations(ctx, next, stored.callDestinations(), next.callDestinations()); err != nil {
			return err
		}
		if err := s.forgetUnverified(ctx, stored, next); err != nil {
			return err
		}
		if uses := next.uses(); stored.saved() || len(uses) > 0 {
			if err := s.DB.SetUses(ctx, next.dependent(), uses...); err != nil {
				return err
			}
		}
		if !stored.saved() {
			if err := s.DB.MoveUses(ctx, next.vacantSlug(), next.used()); err != nil {
				return err
			}
		}
		return bindAssets(ctx)
	}
	return plan, nil
}

// DeleteAgent removes an agent. Its traces stay, and so does the ownership of its tasks.
func (s *Service) DeleteAgent(ctx context.Context, p *access.Principal, folderKey, slug string) error {
	return s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		r, err := s.findFor(ctx, p, folderKey, slug, access.AgentsDelete)
		if err != nil {
			return change.Entry{}, err
		}
		if err := s.warnOfDeletion(ctx, p, r); err != nil {
			return change.Entry{}, err
		}
		if err := s.DB.MoveUses(ctx, r.used(), r.vacantSlug()); err != nil {
			return change.Entry{}, err
		}
		if err := s.DB.SetUses(ctx, r.dependent()); err != nil {
			return change.Entry{}, err
		}
		if err := s.noteDestinations(ctx, r, r.callDestinations(), nil); err != nil {
			return change.Entry{}, err
		}
		return s.entry(p, "agent.delete", r, record{}), s.DB.DeleteAgent(ctx, r.row.ID)
	})
}

// audited is an agent in the audit log, where a digest stands for its cards.
type audited struct {
	Agent
	CardDigest string `json:"cardDigest"`
	// HeadersChanged shows a new secret, which reads the same as the old one.
	HeadersChanged bool `json:"headersChanged,omitempty"`
}

func (s *Service) entry(p *access.Principal, action string, before, after record) change.Entry {
	entry := change.Entry{TenantID: p.Tenant.ID, Action: action}
	if before.saved() {
		entry.FolderID, entry.Object, entry.Before = before.folder.ID, before.row.Slug, s.audited(p, before)
	}
	if after.saved() {
		state := s.audited(p, after)
		state.HeadersChanged = before.saved() && !slices.Equal(before.headers, after.headers)
		entry.FolderID, entry.Object, entry.After = after.folder.ID, after.row.Slug, state
	}
	return entry
}

func (s *Service) audited(p *access.Principal, r record) audited {
	agent := s.view(p, r)
	digest := sha256.Sum256([]byte(agent.CardJSON + agent.CardJSONV1))
	agent.CardJSON, agent.CardJSONV1, agent.Notices = "", "", nil
	return audited{Agent: agent, CardDigest: hex.EncodeToString(digest[:8])}
}
