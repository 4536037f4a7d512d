package registry

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
)

// CreateAgent registers a remote agent. A card URL is fetched with the input's
// own credentials; if anything fails, nothing is stored.
func (s *Service) CreateAgent(ctx context.Context, p *access.Principal, folderKey string, in AgentInput) (Agent, error) {
	folder, err := s.Access.Authorize(ctx, p, folderKey, access.AgentsCreate)
	if err != nil {
		return Agent{}, err
	}
	return s.write(ctx, p, in, func(ctx context.Context) (record, error) {
		r := newRecord(folder)
		r.row.Slug = trimmed(in.Slug)
		return r, s.checkNewSlug(ctx, r)
	})
}

// UpdateAgent changes an agent; its slug and URL stay. A change that would send
// stored headers somewhere new needs their values again.
func (s *Service) UpdateAgent(ctx context.Context, p *access.Principal, folderKey, slug string, in AgentInput) (Agent, error) {
	return s.write(ctx, p, in, func(ctx context.Context) (record, error) {
		r, err := s.findFor(ctx, p, folderKey, slug, access.AgentsEdit)
		if err == nil && in.Slug != nil && trimmed(in.Slug) != slug {
			err = fault.Invalid("slug", "A slug is part of the agent's URL and can never change. Register the agent again under the new one.")
		}
		return r, err
	})
}

// DeleteAgent removes an agent. Its traces stay, and so does the ownership of its tasks.
func (s *Service) DeleteAgent(ctx context.Context, p *access.Principal, folderKey, slug string) error {
	return s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		r, err := s.findFor(ctx, p, folderKey, slug, access.AgentsDelete)
		if err != nil {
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

// write applies an input to what load gives. The card is obtained first, since a
// transaction must not wait on the network; the rest is worked out inside it from
// the agent as it is by then, so that two edits at once both hold.
func (s *Service) write(ctx context.Context, p *access.Principal, in AgentInput, load func(context.Context) (record, error)) (Agent, error) {
	stored, err := load(ctx)
	if err != nil && stored.folder == nil {
		return Agent{}, err
	}
	draft, draftErr := s.configure(ctx, p, stored, in)
	source, sourceErr := s.readSource(draft, in)
	if err := errors.Join(err, draftErr, sourceErr); err != nil {
		return Agent{}, err
	}
	if source.needsFetching() {
		if source, err = s.fetchSource(ctx, p, stored, draft, in, source); err != nil {
			return Agent{}, err
		}
	}
	var next record
	err = s.Hub.Apply(ctx, p.Actor(), func(ctx context.Context) (change.Entry, error) {
		if stored, err = load(ctx); err != nil {
			return change.Entry{}, err
		}
		if next, err = s.revise(ctx, p, stored, in, source); err != nil {
			return change.Entry{}, err
		}
		if err := s.save(ctx, stored, &next); err != nil {
			return change.Entry{}, err
		}
		if err := s.bindAssets(ctx, p, stored, next); err != nil {
			return change.Entry{}, err
		}
		if stored.saved() {
			return s.entry(p, "agent.update", stored, next), nil
		}
		return s.entry(p, "agent.create", stored, next), nil
	})
	if err != nil {
		return Agent{}, err
	}
	// Pasting or building a card makes no request.
	if in.CheckHealth && next.row.CardSource == SourceURL {
		s.checkSoon(agentKey{next.row.FolderID, next.row.Slug})
	}
	return s.view(p, next), nil
}

// revise gives the agent that an input and its card make of a stored one.
func (s *Service) revise(ctx context.Context, p *access.Principal, stored record, in AgentInput, source cardSource) (record, error) {
	next, err := s.configure(ctx, p, stored, in)
	if err != nil {
		return record{}, err
	}
	next.adopt(source, in)
	if err := s.checkLoop(next, source.field()); err != nil {
		return record{}, err
	}
	if err := next.reviewOrigin(stored, source, in.ReviewOrigin); err != nil {
		return record{}, err
	}
	if err := next.reviewOverride(stored, source, in.ReviewOverride); err != nil {
		return record{}, err
	}
	return next, s.bind(ctx, p, stored, &next, in)
}

func (s *Service) checkNewSlug(ctx context.Context, r record) error {
	if !slugPattern.MatchString(r.row.Slug) {
		return fault.Invalid("slug", "A slug is 1 to 100 lower-case letters, digits and hyphens, such as billing-agent.")
	}
	switch _, err := s.find(ctx, r.folder, r.row.Slug); {
	case err == nil:
		return fault.New(fault.Conflict, "This folder already has an agent with the slug %q. Choose another.", r.row.Slug).At("slug")
	case errors.Is(err, access.ErrNotFound):
		return nil
	default:
		return err
	}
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
