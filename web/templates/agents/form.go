package agents

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"portico/gateway/credential"
	"portico/gateway/registry"
	"portico/gateway/relay"
	"portico/gateway/wire"
	"portico/web/templates/ui"
)

// The fields that choose between parts of the form, and their values.
const (
	CardModeField = "cardMode"
	CardGiven     = "given"
	CardBuilt     = "build"

	ReachField    = "connectionType"
	ReachStandard = "standard"
	ReachRelay    = "relay"

	ReviewedCardField = "reviewedCard"
	SuggestedField    = "suggestedEndpoint"
)

// Editor is the form that adds or edits an agent.
type Editor struct {
	// Agent is the stored agent, with no ID if it is new. In a refused form its
	// Headers and Guardrails are those that were typed.
	Agent registry.Agent
	// Built is the stored card, as the builder starts from it.
	Built registry.CardDraft
	// Skills is the number of skill rows.
	Skills      int
	Connections []credential.Offer
	Relays      []relay.Offer
	Declared    Declared
	ui.Viewer
	// Foreign is set when the fetched card names an endpoint on another origin.
	Foreign *registry.ForeignEndpointError
	// Review is the last such warning, which outlasts other refusals.
	Review Review
}

// Review is what the warning about an endpoint was about.
type Review struct {
	// Card says which card it was: its URL and its relay.
	Card string `json:"reviewedCard"`
	// Suggested is the address that the form put in the endpoint override, if any.
	Suggested string `json:"suggestedEndpoint"`
}

func (e Editor) isNew() bool { return e.Agent.ID == "" }

func (e Editor) url(ctx context.Context, page ...string) string {
	return pageURL(ctx, cmp.Or(e.Agent.Slug, New), page...)
}

func (e Editor) head(ctx context.Context) ui.Head {
	if e.isNew() {
		return ui.Head{Title: "Add external agent", Crumbs: []ui.Link{listCrumb(ctx)}}
	}
	return ui.Head{Title: "Edit agent", Crumbs: agentCrumbs(ctx, e.Agent)}
}

func (e Editor) reach() string {
	if e.Agent.RelayID != "" {
		return ReachRelay
	}
	return ReachStandard
}

func (e Editor) cardModes() []ui.Option {
	given := ui.Option{Value: CardGiven, Label: "It has a card", Hint: "Fetch the card from a URL, or paste it."}
	if !e.isNew() {
		given = ui.Option{Value: CardGiven, Label: "Keep, fetch or paste", Hint: "The card stays unless you give another."}
	}
	return []ui.Option{given, {Value: CardBuilt, Label: "Build a card", Hint: "From its endpoint, dialect and skills."}}
}

func (e Editor) endpointField() ui.Field {
	field := ui.Field{
		Name: "endpoint.url", Label: "Endpoint override", Value: e.Agent.Endpoint.URL, Mono: true, Optional: true,
		Hint: "Where calls go when the card names the wrong address, such as localhost. It is used exactly as written.",
	}
	if e.Foreign != nil {
		field.Value, field.Override = e.Foreign.EndpointURL, true
	}
	return field
}

func (e Editor) relayOptions() []ui.Option {
	options := []ui.Option{{Label: "Choose a relay"}}
	for _, offer := range e.Relays {
		option := ui.Option{Value: offer.ID, Label: offer.Name}
		if !offer.Connected {
			option.Label += " (offline)"
		}
		options = append(options, option)
	}
	return ui.Keeping(options, e.Agent.RelayID, "A relay that this folder can no longer use")
}

func connectionOptions(offers []credential.Offer, templatesOnly bool, chosen string) []ui.Option {
	options := []ui.Option{{Label: "None"}}
	for _, offer := range offers {
		if offer.Template || !templatesOnly {
			options = append(options, ui.Option{Value: offer.ID, Label: offer.Name + " · " + offer.Origin + " · " + offer.FolderName})
		}
	}
	return ui.Keeping(options, chosen, "A connection that was deleted, or that you cannot view")
}

func dialectOptions(first ...ui.Option) []ui.Option {
	options := slices.Clone(first)
	for _, dialect := range wire.AllDialects() {
		options = append(options, ui.Option{Value: string(dialect), Label: dialectLabels[dialect] + " (" + string(dialect) + ")"})
	}
	return options
}

func linesField(name, label string, lines []string, hint string) ui.Field {
	return ui.Field{Name: name, Label: label, Value: strings.Join(lines, "\n"), Hint: hint, Rows: 2, Mono: true, Optional: true}
}
