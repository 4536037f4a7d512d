package manifest

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"portico/gateway/change"
	"portico/gateway/credential"
	"portico/gateway/registry"
	"portico/gateway/wire"
)

func (r *pass) applyAgents(ctx context.Context, in *place) {
	for i, wanted := range in.wanted.Agents {
		path := item(in.path, "agents", i)
		wanted.Slug = strings.TrimSpace(wanted.Slug)
		if !r.list(path, kindAgent, in.ID, wanted.Slug) {
			continue
		}
		var stored *registry.Agent
		if slices.ContainsFunc(in.held.agents, func(a registry.Agent) bool { return a.Slug == wanted.Slug }) {
			agent, err := r.Registry.FindAgent(ctx, r.p, in.Key, wanted.Slug)
			if !r.ok(err) {
				return
			}
			stored = &agent
		}
		if r.applyAgent(ctx, r.referencesAt(in, path), wanted.withCardOf(stored), stored) == nil {
			standIn(ctx, r, func(ctx context.Context) (registry.Agent, error) {
				draft := &registry.CardDraft{URL: standInURL, Dialect: wire.JSONRPC03}
				spec := registry.Spec{Definition: registry.Definition{Slug: wanted.Slug, BuildCard: draft}}
				return r.Registry.CreateAgent(ctx, r.p, in.Key, change.To(spec))
			})
		}
	}
}

func (r *pass) applyAgent(ctx context.Context, refs *references, wanted Agent, stored *registry.Agent) *registry.Agent {
	in, spec := refs.in, refs.agentSpec(wanted, stored)
	if refs.unrouted || wanted.hasOnlyCardURL() && !r.addCard(ctx, refs, &spec, stored) {
		return stored
	}
	return settle(ctx, r, entry[registry.Agent, Agent]{
		path: refs.path, step: Step{Kind: kindAgent, Folder: in.Name, Name: wanted.Slug}, wanted: wanted, stored: stored,
		describe: func(agent registry.Agent) Agent { return r.names.describeAgent(in.Folder, agent) },
		create: func(ctx context.Context) (registry.Agent, error) {
			return r.Registry.CreateAgent(ctx, r.p, in.Key, change.To(spec))
		},
		update: func(ctx context.Context) (registry.Agent, error) {
			return r.Registry.UpdateAgent(ctx, r.p, in.Key, wanted.Slug, change.To(spec))
		},
		secrets: func(ctx context.Context) (credential.Fingerprint, error) {
			return r.Registry.HeadersFingerprint(ctx, r.p, in.Key, wanted.Slug)
		},
	})
}

func (a Agent) hasOnlyCardURL() bool {
	return strings.TrimSpace(a.CardURL) != "" && strings.TrimSpace(a.CardJSON) == "" && a.BuildCard == nil
}

// withCardOf takes the stored card where the document means the same one: the
// card already fetched from its URL, or its own, indented otherwise.
func (a Agent) withCardOf(stored *registry.Agent) Agent {
	switch {
	case stored == nil:
	case a.hasOnlyCardURL() && stored.CardFoundFrom(a.CardURL):
		a.CardURL, a.CardJSON, a.CardJSONV1 = stored.CardURL, stored.CardJSON, stored.CardJSONV1
	case sameJSON(a.CardJSON, stored.CardJSON) && sameJSON(a.CardJSONV1, stored.CardJSONV1):
		a.CardJSON, a.CardJSONV1 = stored.CardJSON, stored.CardJSONV1
	}
	return a
}

// addCard puts the card that was fetched into the spec. If there is none yet,
// it plans the fetch for after this pass, and reports false.
func (r *pass) addCard(ctx context.Context, refs *references, spec *registry.Spec, stored *registry.Agent) bool {
	card := r.cards[refs.path]
	switch {
	case card == nil:
		card = &pendingCard{}
		slug := cmp.Or(stored, &registry.Agent{}).Slug
		card.err = r.DB.Attempt(ctx, func(ctx context.Context) (err error) {
			card.fetch, err = r.Registry.PrefetchCard(ctx, r.p, refs.in.Key, slug, change.To(*spec))
			return err
		})
		r.cards[refs.path], r.toFetch = card, append(r.toFetch, card)
	case card.err == nil:
		spec.CardURL = card.URL
		spec.CardJSON, spec.CardJSONV1 = card.Card.Published()
		return true
	}
	r.blame(refs.path, card.err)
	return false
}

func (f *references) agentSpec(a Agent, stored *registry.Agent) registry.Spec {
	spec := registry.Spec{
		Definition: a.Definition, Active: isOn(a.Active),
		ConnectionID:             f.connection("connection", a.Connection),
		UserConnectionTemplateID: f.connection("userConnectionTemplate", a.UserConnectionTemplate),
		RelayID:                  f.relay("relay", a.Relay),
	}
	if spec.Guardrails = f.guardrails(a.Guardrails); stored != nil {
		spec.Name, spec.Description = cmp.Or(a.Name, stored.Name), cmp.Or(a.Description, stored.Description)
	}
	return spec
}
