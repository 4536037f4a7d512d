package manifest

import (
	"cmp"
	"context"
	"time"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/grant"
	"portico/gateway/input"
	"portico/gateway/pipeline"
)

const kindGrant = "grant"

// Grant lets one of a user, an app and a group call one of the folder's agents.
type Grant struct {
	Agent       string `json:"agent,omitempty" doc:"A remote agent's slug."`
	HostedAgent string `json:"hostedAgent,omitempty" doc:"A name or a release id."`
	User        string `json:"user,omitempty"`
	App         string `json:"app,omitempty"`
	Group       string `json:"group,omitempty"`
	Issuer      string `json:"issuer,omitempty"`
	ExpiresAt   string `json:"expiresAt,omitempty" doc:"An RFC 3339 time, or a day, at whose start in UTC it ends."`
}

func (c catalog) describeGrant(folder access.Folder, stored grant.Grant) Grant {
	described := Grant{Agent: stored.Agent.Agent, Issuer: stored.Issuer}
	if !stored.ExpiresAt.IsZero() {
		described.ExpiresAt = stored.ExpiresAt.Format(time.RFC3339Nano)
	}
	if stored.Agent.Hosted {
		described.Agent, described.HostedAgent = "", c.hostedName(folder, stored.Agent.Agent)
	}
	switch stored.Kind {
	case access.KindUser:
		described.User = stored.Name
	case access.KindApp:
		described.App = stored.Name
	default:
		described.Group = stored.Name
	}
	return described
}

// mistakes are those that need nothing stored. A check that passes gives nil.
func (g Grant) mistakes() []error {
	_, readable := g.expiry()
	return []error{
		refuseIf(!readable, "expiresAt", "Write a time such as 2030-01-31T17:00:00Z, or a day such as 2030-01-31."),
		refuseIf(!exactlyOne(g.User, g.App, g.Group), "", "A grant has exactly one of user, app and group."),
		refuseIf(!exactlyOne(g.Agent, g.HostedAgent), "", "A grant has exactly one of agent and hostedAgent."),
	}
}

func (g Grant) holder() grant.Holder {
	switch {
	case !isBlank(g.User):
		return grant.Holder{Kind: access.KindUser, Name: g.User, Issuer: g.Issuer}
	case !isBlank(g.App):
		return grant.Holder{Kind: access.KindApp, Name: g.App, Issuer: g.Issuer}
	}
	return grant.Holder{Kind: grant.KindGroup, Name: g.Group, Issuer: g.Issuer}
}

// expiry reports false for what is no time.
func (g Grant) expiry() (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, input.Trim(g.ExpiresAt)); err == nil {
			return at, at.Unix() > 0
		}
	}
	return time.Time{}, isBlank(g.ExpiresAt)
}

func grantKey(folderKey string, g grant.Grant) key {
	return key{kindGrant, folderKey, g.Agent.Agent + "\n" + g.Kind + "\n" + g.Name + "\n" + g.Issuer}
}

func grantStep(g Grant) Step {
	return Step{Kind: kindGrant, Name: cmp.Or(g.Agent, g.HostedAgent) + " for " + cmp.Or(g.User, g.App, g.Group)}
}

// planGrants comes after every agent is planned.
func (r *planner) planGrants(ctx context.Context, in *place) {
	held := index(in.held.grants, func(g grant.Grant) key { return grantKey(in.Key, g) })
	for i, wanted := range in.wanted.Grants {
		path := item(in.path, "grants", i)
		if err := cmp.Or(wanted.mistakes()...); err != nil {
			r.blame(path, err)
		} else if at, found := r.grantedAgent(ctx, in, path, wanted); found {
			expiry, _ := wanted.expiry()
			spec := grant.NamedSpec{Holder: wanted.holder(), Spec: grant.Spec{ExpiresAt: expiry}}
			plan, err := r.Grants.PlanGrant(ctx, r.p, at, spec)
			if r.blame(path, err); err == nil && r.list(path, grantKey(in.Key, plan.Result)) {
				r.settleGrant(ctx, in, plan, held[grantKey(in.Key, plan.Result)])
			}
		}
	}
}

func (r *planner) settleGrant(ctx context.Context, in *place, plan change.Plan[grant.Grant], stored *grant.Grant) {
	if plan.Unchanged || !r.ok(plan.Store(ctx, r.Hub, r.p.Actor())) {
		return
	}
	described := r.names.describeGrant(in.Folder, plan.Result)
	step := grantStep(described)
	if step.Action, step.Folder = Create, in.Name; stored != nil {
		step.Action, step.Fields = Update, []string{"expiresAt"}
		step.Changes = changesBetween(r.names.describeGrant(in.Folder, *stored), described)
	} else {
		step.Changes = settingsOf(described, Grant{Issuer: described.Issuer, ExpiresAt: described.ExpiresAt})
	}
	r.steps = append(r.steps, step)
}

// grantedAgent reports false after a mistake, its own or one in the agent's entry.
func (r *planner) grantedAgent(ctx context.Context, in *place, path string, g Grant) (at pipeline.Address, found bool) {
	at = pipeline.Address{FolderKey: in.Key, Agent: input.Trim(g.Agent), Hosted: !isBlank(g.HostedAgent)}
	switch {
	case at.Hosted:
		from := &hostedAgent{references: r.referencesAt(in, path)}
		peer := from.peer(ctx, path+".hostedAgent", in.Folder, g.HostedAgent)
		if found = peer != nil && peer.planned; found {
			at.Agent = peer.stored.ReleaseID
		}
		return at, found
	case r.unplanned[keyOf(kindAgent, in.Key, at.Agent)]:
		return at, false
	}
	_, err := r.Grants.FindAgent(ctx, r.p, at)
	if fault.Is(err, fault.NotFound) {
		err = fault.Invalid("agent", "This folder has no agent %q. Add it under agents, or correct the slug.", at.Agent)
	}
	r.blame(path, err)
	return at, err == nil
}

// leftGrants are a folder's grants that the document does not list. One from an
// approved request stays as long as its agent: the file's author cannot know of it.
func (r *planner) leftGrants(folder access.Folder, held []grant.Grant) (left []leftover) {
	for _, g := range held {
		if r.listed[grantKey(folder.Key, g)] {
			continue
		}
		step, at := grantStep(r.names.describeGrant(folder, g)), g.Agent
		step.Folder, at.FolderKey = folder.Name, folder.Key
		if g.Requested && !g.Expired() {
			if !r.listsAgent(at) {
				continue
			}
			step.Note = "it comes from an approved request"
		}
		remove := func(ctx context.Context) error { return r.Grants.DeleteGrant(ctx, r.p, at, g.ID) }
		left = append(left, leftover{step: step, remove: remove})
	}
	return left
}

func (r *planner) listsAgent(at pipeline.Address) bool {
	if at.Hosted {
		return r.listed[keyOf(kindHosted, "", at.Agent)]
	}
	return r.listed[keyOf(kindAgent, at.FolderKey, at.Agent)]
}
