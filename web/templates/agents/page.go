package agents

import (
	"cmp"
	"strings"

	"portico/gateway/card"
	"portico/gateway/each"
	"portico/gateway/registry"
	"portico/gateway/wire"
	"portico/web/templates/ui"
)

// Overview is what an agent's page shows.
type Overview struct {
	Agent registry.Agent
	// Offered are the dialects in which callers are served.
	Offered []wire.Dialect
	// Served holds each form of its card.
	Served []ServedCard
	// Skills are those of a served card.
	Skills []card.Skill
	ui.Viewer
}

// ServedCard is what a caller gets who states a version, or none.
type ServedCard struct {
	Version wire.Version
	JSON    string
}

func (c ServedCard) label() string {
	if c.Version == "" {
		return "No version"
	}
	return "A2A " + string(c.Version)
}

func (o Overview) servedTabs() []string { return each.Map(o.Served, ServedCard.label) }

func skillNames(skills []card.Skill) string {
	return cmp.Or(strings.Join(each.Map(skills, func(skill card.Skill) string { return skill.Name }), " · "), "None")
}

// snippetDialect is one that needs no translation.
func (o Overview) snippetDialect() wire.Dialect {
	dialect, _ := wire.Prefer(o.Agent.Dialects, wire.SendMessage)
	return dialect
}

func onlyPersonal(agent registry.Agent) bool {
	return agent.UserConnectionTemplateID != "" && agent.ConnectionID == "" && len(agent.Headers) == 0
}

func credentialSummary(agent registry.Agent) string {
	var parts []string
	if agent.UserConnectionTemplateID != "" {
		parts = append(parts, "Personal connections")
	}
	if agent.ConnectionID != "" {
		parts = append(parts, "Default connection")
	}
	for _, header := range agent.Headers {
		parts = append(parts, header.Name+" header")
	}
	return cmp.Or(strings.Join(parts, ", "), "None")
}

var sourceLabels = map[string]string{
	registry.SourceURL:    "Fetched from its URL",
	registry.SourcePasted: "Pasted",
	registry.SourceBuilt:  "Built from the short form",
}

func endpointURLs(agent registry.Agent) []string {
	return each.Distinct(agent.Endpoints, func(endpoint card.Endpoint) string { return endpoint.URL })
}
