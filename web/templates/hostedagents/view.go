// Package hostedagents holds the pages of hosted agents.
package hostedagents

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"portico/gateway/hosted"
	"portico/gateway/wire/rawjson"
	"portico/web/templates/ui"
)

func listURL(ctx context.Context) string { return ui.FolderURL(ctx, "hosted-agents") }

func agentURL(ctx context.Context, releaseID string, more ...string) string {
	return ui.Join(ui.Join(listURL(ctx), releaseID), more...)
}

func consentURL(ctx context.Context, consent hosted.Consent) string {
	return ui.URL(ctx, "folders", consent.FolderKey, "hosted-agents", consent.ReleaseID, "consent")
}

func toolURL(ctx context.Context, tool hosted.Tool) string {
	if tool.HostedAgent != "" {
		return ui.URL(ctx, "folders", tool.FolderKey, "hosted-agents", tool.HostedAgent)
	}
	return ui.URL(ctx, "folders", tool.FolderKey, "agents", tool.Agent)
}

func crumbs(ctx context.Context, more ...ui.Link) []ui.Link {
	return append([]ui.Link{{Label: "Hosted agents", Href: listURL(ctx)}}, more...)
}

func deleteAction(ctx context.Context, agent hosted.Agent) ui.Action {
	return ui.DeleteAction(agentURL(ctx, agent.ReleaseID), agent.Summary,
		"The URL of "+agent.Name+" stops working, and its deployments and conversations are erased.")
}

func rollBackAction(ctx context.Context, releaseID string, number int) ui.Action {
	return ui.Action{
		Label: "Roll back", Icon: "history", Post: agentURL(ctx, releaseID, "deployments", fmt.Sprint(number), "rollback"),
		Confirm: fmt.Sprintf("Deploy the definition of deployment %d again? Every conversation uses it from its next turn.", number),
	}
}

func localNames(mapping map[string]string) string {
	return strings.Join(slices.Compact(slices.Sorted(maps.Values(mapping))), ", ")
}

// outline writes a definition for comparing line by line, with the instructions as plain text.
func outline(definition hosted.Definition) string {
	instructions := definition.Instructions
	definition.Instructions = "(below)"
	return rawjson.Indented(definition) + "\n\n" + instructions
}
