package api

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/guardrail"
	"portico/gateway/input"
	"portico/gateway/registry"
)

type agentQuery struct {
	registry.AgentFilter
	change.Page
}

type agentInput struct {
	Placement
	registry.Spec
}

type agentRefresh struct {
	Body *struct {
		ConfirmOrigin originConfirmation `json:"confirmOrigin,omitempty"`
	}
}

func (a *API) agentRoutes() {
	const agents, agent = " /folders/{key}/agents", " /folders/{key}/agents/{slug}"
	type changes = body[patch[agentInput]]
	route(a, "GET /agents", "List the agents of all folders", listing(a.ListAllAgents))
	route(a, "GET"+agents, "List agents", func(c call, in *agentQuery) (change.List[registry.Agent], error) {
		return a.Registry.ListAgents(c.ctx, c.p, c.folder, in.AgentFilter, in.Page)
	})
	route(a, "POST"+agents, "Create agent", func(c call, in *changes) (registry.Agent, error) {
		return a.Registry.SaveAgent(c.ctx, c.p, c.folder, "", editIn[registry.Spec](c.folder, in.Body))
	})
	route(a, "GET"+agent, "Get agent", inFolder(a.Registry.FindAgent))
	route(a, "PATCH"+agent, "Update agent", func(c call, in *changes) (registry.Agent, error) {
		if a.echoesCard(c, in.Body.sent) {
			delete(in.Body.fields, "cardJson")
		}
		return a.Registry.SaveAgent(c.ctx, c.p, c.folder, c.id, editIn[registry.Spec](c.folder, in.Body))
	})
	routeEmpty(a, "DELETE"+agent, "Delete agent", deletingIn(a.Registry.DeleteAgent))
	route(a, "POST"+agent+"/refresh", "Refresh agent card", func(c call, in *agentRefresh) (registry.Refreshed, error) {
		var confirmed originConfirmation
		if in.Body != nil {
			confirmed = in.Body.ConfirmOrigin
		}
		return a.Registry.RefreshAgent(c.ctx, c.p, c.folder, c.id, registry.Confirmation(confirmed))
	})
	route(a, "POST /folders/{key}/agent-tests", "Test new agent", func(c call, in *changes) (*registry.Trial, error) {
		return a.Registry.TestAgent(c.ctx, c.p, c.folder, "", editIn[registry.Spec](c.folder, in.Body))
	})
	route(a, "POST"+agent+"/test", "Test agent", func(c call, in *body[*patch[agentInput]]) (*registry.Trial, error) {
		unsaved := cmp.Or(in.Body, &patch[agentInput]{})
		return a.Registry.TestAgent(c.ctx, c.p, c.folder, c.id, editIn[registry.Spec](c.folder, *unsaved))
	})
	route(a, "POST /folders/{key}/guardrails/try", "Try guardrails",
		func(c call, in *body[guardrail.TrialInput]) (guardrail.Trial, error) {
			return a.Guardrail.Try(c.ctx, c.p, c.folder, in.Body)
		})
}

// echoesCard reports whether cardJson is only the stored card, read and sent back
// beside what is to replace it: a built card, or a new URL for a fetched one.
func (a *API) echoesCard(c call, sent agentInput) bool {
	if sent.CardJSON == "" {
		return false
	}
	read, err := a.Registry.FindAgent(c.ctx, c.p, c.folder, c.id)
	address := input.Trim(sent.CardURL)
	return err == nil && sent.CardJSON == read.CardJSON &&
		(sent.BuildCard != nil || read.CardSource == registry.SourceURL && address != "" && address != read.CardURL)
}

// Placement lets what was read be sent back whole.
type Placement struct {
	FolderKey string `json:"folderKey,omitempty" doc:"The folder in the path. It cannot change."`
}

func (p Placement) placedIn() string { return p.FolderKey }

// editIn is a patch as an edit of something in the path's folder.
func editIn[Spec any, Body interface{ placedIn() string }](folder string, in patch[Body]) change.Edit[Spec] {
	return func(spec *Spec) error {
		if key := in.sent.placedIn(); key != "" && !input.SameName(key, folder) {
			return fault.Invalid("folderKey", "Nothing moves between folders. Create it under the other folder's path instead.")
		}
		return in.over(spec)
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
