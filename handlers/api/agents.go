package api

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/input"
	"portico/gateway/registry"
)

// OfAgent is embedded by the input of each route under /folders/{key}/agents/{slug}.
type OfAgent struct {
	InFolder
	Slug string `path:"slug"`
}

type agentQuery struct {
	InFolder
	registry.AgentFilter
	change.Page
}

type agentInput struct {
	Placement
	registry.Spec
}

type newAgent struct {
	InFolder
	Body patch[agentInput]
}

type changedAgent struct {
	OfAgent
	Body patch[agentInput]
}

type agentTrial struct {
	OfAgent
	Body *patch[agentInput]
}

type agentRefresh struct {
	OfAgent
	Body *struct {
		ConfirmOrigin originConfirmation `json:"confirmOrigin,omitempty"`
	}
}

func (a *API) agentRoutes() {
	const agents, agent = " /folders/{key}/agents", " /folders/{key}/agents/{slug}"
	route(a, "GET"+agents, "List agents", func(ctx context.Context, p *access.Principal, in *agentQuery) (change.List[registry.Agent], error) {
		return a.Registry.ListAgents(ctx, p, in.FolderKey, in.AgentFilter, in.Page)
	})
	route(a, "POST"+agents, "Create agent", func(ctx context.Context, p *access.Principal, in *newAgent) (registry.Agent, error) {
		return a.Registry.CreateAgent(ctx, p, in.FolderKey, editIn[registry.Spec](in.InFolder, in.Body))
	})
	route(a, "GET"+agent, "Get agent", func(ctx context.Context, p *access.Principal, in *OfAgent) (registry.Agent, error) {
		return a.Registry.FindAgent(ctx, p, in.FolderKey, in.Slug)
	})
	route(a, "PATCH"+agent, "Update agent", func(ctx context.Context, p *access.Principal, in *changedAgent) (registry.Agent, error) {
		if a.echoesCard(ctx, p, in) {
			delete(in.Body.fields, "cardJson")
		}
		return a.Registry.UpdateAgent(ctx, p, in.FolderKey, in.Slug, editIn[registry.Spec](in.InFolder, in.Body))
	})
	routeEmpty(a, "DELETE"+agent, "Delete agent", func(ctx context.Context, p *access.Principal, in *OfAgent) error {
		return a.Registry.DeleteAgent(ctx, p, in.FolderKey, in.Slug)
	})
	route(a, "POST"+agent+"/refresh", "Refresh agent card", func(ctx context.Context, p *access.Principal, in *agentRefresh) (registry.Refreshed, error) {
		var confirmed originConfirmation
		if in.Body != nil {
			confirmed = in.Body.ConfirmOrigin
		}
		return a.Registry.RefreshAgent(ctx, p, in.FolderKey, in.Slug, registry.Confirmation(confirmed))
	})
	route(a, "POST /folders/{key}/agent-tests", "Test new agent", func(ctx context.Context, p *access.Principal, in *newAgent) (*registry.Trial, error) {
		return a.Registry.TestAgent(ctx, p, in.FolderKey, "", editIn[registry.Spec](in.InFolder, in.Body))
	})
	route(a, "POST"+agent+"/test", "Test agent", func(ctx context.Context, p *access.Principal, in *agentTrial) (*registry.Trial, error) {
		changes := cmp.Or(in.Body, &patch[agentInput]{})
		return a.Registry.TestAgent(ctx, p, in.FolderKey, in.Slug, editIn[registry.Spec](in.InFolder, *changes))
	})
}

// echoesCard reports whether cardJson is only the stored card, read and sent back
// beside what is to replace it: a built card, or a new URL for a fetched one.
func (a *API) echoesCard(ctx context.Context, p *access.Principal, in *changedAgent) bool {
	sent := in.Body.sent
	if sent.CardJSON == "" {
		return false
	}
	read, err := a.Registry.FindAgent(ctx, p, in.FolderKey, in.Slug)
	address := input.Trim(sent.CardURL)
	return err == nil && sent.CardJSON == read.CardJSON &&
		(sent.BuildCard != nil || read.CardSource == registry.SourceURL && address != "" && address != read.CardURL)
}

// Placement lets what was read be sent back whole.
type Placement struct {
	FolderKey string `json:"folderKey,omitempty" doc:"The folder in the path. It cannot change."`
}

func (p Placement) placedIn() string { return p.FolderKey }

// editIn is a patch as an edit of an agent in the path's folder.
func editIn[Spec any, Body interface{ placedIn() string }](path InFolder, body patch[Body]) change.Edit[Spec] {
	return func(spec *Spec) error {
		if key := body.sent.placedIn(); key != "" && !input.SameName(key, path.FolderKey) {
			return fault.Invalid("folderKey", "Nothing moves between folders. Create it under the other folder's path instead.")
		}
		return body.over(spec)
	}
}

// originConfirmation is written as the new origins, or as true for any.
type originConfirmation registry.Confirmation

func (c *originConfirmation) UnmarshalJSON(value []byte) error {
	var origins string
	if json.Unmarshal(value, &origins) != nil {
		return json.Unmarshal(value, &c.Any)
	}
	c.Origins = strings.Fields(origins)
	return nil
}

func (originConfirmation) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Description: "Lets stored headers follow a moved endpoint: the new origin (several separated by spaces), or true for any.",
		OneOf:       []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeBoolean}},
	}
}
