package agents

import (
	"slices"
	"strings"

	"portico/gateway/card"
	"portico/gateway/registry"
	"portico/gateway/wire"
)

// Overview is what an agent's page shows.
type Overview struct {
	Agent registry.Agent
	// Served holds the card of each version in which the agent is served.
	Served map[wire.Version]string
	// Skills are those of a served card.
	Skills []card.Skill
	Rights Rights
}

func (o Overview) servedTabs() []string {
	var tabs []string
	for _, version := range versions(o.Agent) {
		tabs = append(tabs, "A2A "+string(version))
	}
	return tabs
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
	if len(parts) == 0 {
		return "None"
	}
	return strings.Join(parts, ", ")
}

var sourceLabels = map[string]string{
	registry.SourceURL:    "Fetched from its URL",
	registry.SourcePasted: "Pasted",
	registry.SourceBuilt:  "Built from the short form",
}

func endpointURLs(agent registry.Agent) []string {
	var addresses []string
	for _, endpoint := range agent.Endpoints {
		if !slices.Contains(addresses, endpoint.URL) {
			addresses = append(addresses, endpoint.URL)
		}
	}
	return addresses
}
