package hostedagents

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"portico/gateway/credential"
	"portico/gateway/hosted"
	"portico/gateway/relay"
	"portico/web/templates/ui"
)

// gone ends the label of a stored choice that is no longer on offer.
const gone = " (deleted, or not visible to you)"

// Editor is what the form shows.
type Editor struct {
	ui.Viewer
	// Stored is zero for a new agent.
	Stored hosted.Agent
	// Draft is the stored definition, or what was typed over it.
	Draft hosted.Definition
	// TypedVariables counts a refused form's rows, of which some may share a name.
	TypedVariables int
	Connections    []credential.Offer
	Relays         []relay.Offer
	Tools          []hosted.ToolOffer
}

// ToolChoice is the value that stands for a tool's agent in the form.
func ToolChoice(tool hosted.Tool) string {
	if tool.Agent == "" && tool.HostedAgent == "" {
		return ""
	}
	return strings.Join([]string{tool.FolderKey, tool.Agent, tool.HostedAgent}, "/")
}

// WithChoice reverses ToolChoice, which a posted tool has in place of its agent.
func WithChoice(tool hosted.Tool) hosted.Tool {
	folderKey, rest, _ := strings.Cut(tool.Agent, "/")
	tool.FolderKey = folderKey
	tool.Agent, tool.HostedAgent, _ = strings.Cut(rest, "/")
	return tool
}

func (e Editor) variableNames() []string { return slices.Sorted(maps.Keys(e.Draft.Variables)) }

func (e Editor) toolOptions(chosen hosted.Tool) []ui.Option {
	options := []ui.Option{{Label: "Choose an agent"}}
	for _, offer := range e.Tools {
		if offer.HostedAgent == "" || offer.HostedAgent != e.Stored.ReleaseID {
			label := offer.AgentName + " (" + cmp.Or(offer.Agent, "hosted") + ")"
			options = append(options, ui.Option{Value: ToolChoice(offer.Tool), Label: label + e.elsewhere(offer.FolderName)})
		}
	}
	return ui.Keeping(options, ToolChoice(chosen), cmp.Or(chosen.Agent, chosen.Name)+gone)
}

func (e Editor) connectionOptions() []ui.Option {
	options := []ui.Option{{Label: "None: the endpoint needs no key"}}
	for _, offer := range e.Connections {
		options = append(options, ui.Option{Value: offer.ID, Label: offer.Name + " (" + offer.Origin + ")" + e.elsewhere(offer.FolderName)})
	}
	return ui.Keeping(options, e.Draft.Model.ConnectionID, "The current connection"+gone)
}

func (e Editor) elsewhere(folderName string) string {
	if folderName == e.Folder.Name {
		return ""
	}
	return " in " + folderName
}
