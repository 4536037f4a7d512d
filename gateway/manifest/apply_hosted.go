package manifest

import (
	"context"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/hosted"
)

// deployments applies hosted agents, each after those that are its tools.
type deployments struct {
	*pass
	all []*deployment
}

type deployment struct {
	in     *place
	path   string
	wanted HostedAgent
	begun  bool
	ended  bool
	// releaseID is set once it has ended, unless even a stand-in was refused.
	releaseID string
}

func (r *pass) applyHostedAgents(ctx context.Context) {
	d := deployments{pass: r}
	for _, in := range r.places {
		for i, wanted := range in.wanted.HostedAgents {
			d.all = append(d.all, &deployment{in: in, path: item(in.path, "hostedAgents", i), wanted: wanted})
		}
	}
	for _, one := range d.all {
		d.apply(ctx, one)
	}
}

func (d deployments) apply(ctx context.Context, one *deployment) {
	if one.begun {
		return
	}
	one.begun = true
	agent := d.deploy(ctx, one)
	if agent == nil {
		agent = standIn(ctx, d.pass, func(ctx context.Context) (hosted.Agent, error) {
			standIn := hosted.Definition{Name: one.wanted.Name, Model: hosted.Model{BaseURL: standInURL, Name: "stand-in"}}
			return d.Hosted.CreateAgent(ctx, d.p, one.in.Key, change.To(hosted.Spec{Definition: standIn}))
		})
	}
	if one.ended = true; agent != nil {
		one.releaseID = agent.ReleaseID
		d.listed[identity(kindHosted, one.in.ID, agent.ReleaseID)] = true
	}
}

func (d deployments) deploy(ctx context.Context, one *deployment) *hosted.Agent {
	in, wanted := one.in, one.wanted
	if wanted.ReleaseID == "" && len(d.knownAs(in.Folder, wanted.Name)) > 1 {
		d.mistake(one.path, "Another hosted agent of this folder has this name. Rename one, or give each its releaseId.")
		return nil
	}
	stored, unambiguous := d.stored(one)
	if !unambiguous || stored != nil && !d.list(one.path, kindHosted, in.ID, stored.ReleaseID) {
		return stored
	}
	refs := d.referencesAt(in, one.path)
	spec := refs.hostedSpec(wanted)
	tools, complete := d.tools(ctx, one)
	if spec.Tools = tools; refs.unrouted || !complete {
		return stored
	}
	agent := settle(ctx, d.pass, entry[hosted.Agent, HostedAgent]{
		path: one.path, step: Step{Kind: kindHosted, Folder: in.Name, Name: wanted.Name}, wanted: wanted, stored: stored,
		describe: func(agent hosted.Agent) HostedAgent { return d.names.describeHosted(in.Folder, agent) },
		create: func(ctx context.Context) (hosted.Agent, error) {
			return d.Hosted.CreateAgent(ctx, d.p, in.Key, change.To(spec))
		},
		update: func(ctx context.Context) (hosted.Agent, error) {
			return d.Hosted.UpdateAgent(ctx, d.p, in.Key, stored.ReleaseID, change.To(spec))
		},
	})
	if agent != stored {
		d.readNames(ctx)
	}
	return agent
}

// stored finds the agent that an entry is about, and reports false if it could be one of several.
func (d deployments) stored(one *deployment) (agent *hosted.Agent, unambiguous bool) {
	for _, held := range one.in.held.hosted {
		byName := one.wanted.ReleaseID == "" && sameName(held.Name, one.wanted.Name)
		if !byName && held.ReleaseID != fold(one.wanted.ReleaseID) {
			continue
		}
		if agent != nil {
			d.mistake(one.path, "This folder holds several hosted agents of this name. Add the releaseId of the one that you mean.")
			return nil, false
		}
		agent = &held
	}
	return agent, true
}

// knownAs finds the document's hosted agents in a folder, by name or release id.
func (d deployments) knownAs(folder access.Folder, name string) (found []*deployment) {
	for _, one := range d.all {
		if one.in.ID == folder.ID && (sameName(one.wanted.Name, name) || one.wanted.ReleaseID != "" && sameName(one.wanted.ReleaseID, name)) {
			found = append(found, one)
		}
	}
	return found
}

func (d deployments) tools(ctx context.Context, of *deployment) (tools []hosted.Tool, complete bool) {
	for i, wanted := range of.wanted.Tools {
		if tool, found := d.tool(ctx, of, item(of.path, "tools", i), wanted); found {
			tools = append(tools, tool)
		}
	}
	return tools, len(tools) == len(of.wanted.Tools)
}

func (d deployments) tool(ctx context.Context, of *deployment, path string, wanted Tool) (hosted.Tool, bool) {
	tool, folder := overlay(hosted.Tool{}, wanted), &of.in.Folder
	if fold(wanted.Folder) != "" {
		folder = d.folderNamed(wanted.Folder)
	}
	if folder == nil {
		var err error
		tool.FolderKey, err = deletedID(wanted.Folder, noSuchFolder)
		d.blame(path+".folder", err)
		return tool, err == nil
	}
	if tool.FolderKey = folder.Key; wanted.HostedAgent == "" {
		return tool, true
	}
	tool.HostedAgent = d.releaseID(ctx, path+".hostedAgent", *folder, wanted.HostedAgent)
	return tool, tool.HostedAgent != ""
}

// releaseID finds a hosted tool, and applies it first if the document has it. It is empty after a mistake.
func (d deployments) releaseID(ctx context.Context, path string, folder access.Folder, name string) string {
	listed := d.knownAs(folder, name)
	var stored []db.Callable
	if len(listed) == 0 {
		stored = d.names.hostedKnownAs(folder, name)
	}
	switch {
	case len(listed)+len(stored) == 0:
		d.mistake(path, "There is no hosted agent %q in that folder. Add it under hostedAgents, or correct the name.", name)
	case len(listed)+len(stored) > 1:
		d.mistake(path, "Several hosted agents are named %q. Write the release id of the one that you mean.", name)
	case len(stored) == 1:
		return stored[0].Handle
	case listed[0].begun && !listed[0].ended:
		d.mistake(path, "That agent calls this one, directly or through others, so this would make a cycle.")
	default:
		d.apply(ctx, listed[0])
		return listed[0].releaseID
	}
	return ""
}

// hostedSpec sets every field but the tools.
func (f *references) hostedSpec(a HostedAgent) hosted.Spec {
	spec := a.Spec
	spec.Guardrails, spec.Model = f.guardrails(a.Guardrails), overlay(hosted.Model{}, a.Model)
	spec.Model.ConnectionID = f.connection("model.connection", a.Model.Connection)
	spec.Model.RelayID = f.relay("model.relay", a.Model.Relay)
	return spec
}
