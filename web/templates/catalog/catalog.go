// Package catalog holds the pages on which people find an agent and start to use it.
package catalog

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"portico/gateway/catalog"
	"portico/gateway/grant"
	"portico/gateway/input"
	"portico/gateway/playground"
	"portico/gateway/status"
	"portico/web/templates/ui"
)

const (
	maxCardLabels = 3
	maxPages      = 4
	// maxExcerpt is more than a card has room for.
	maxExcerpt = 300
)

// Listing is one page of the catalogue.
type Listing struct {
	catalog.Results
	At ui.Address
	// Statuses are by catalogue id.
	Statuses map[string]status.Status
	// MCPURL gives an MCP client the whole catalogue.
	MCPURL string
	// AddURL is a folder in which the viewer can add an agent, or empty.
	AddURL string
}

// Profile is one entry as its page shows it.
type Profile struct {
	catalog.Entry
	Status status.Status
	// Chat is set if the viewer may call the agent.
	Chat playground.Agent
	// Request is the newest of a viewer who may not call it, or zero.
	Request      grant.Request
	TenantURL    string
	SeesSettings bool
}

func (l Listing) chosen(label string) bool {
	return input.FoldSearch(label) == input.FoldSearch(l.At.Query.Get("label"))
}

// facets always has the chosen label, so that it can be seen and undone.
func (l Listing) facets() []catalog.Facet {
	label := input.Trim(l.At.Query.Get("label"))
	if label == "" || slices.ContainsFunc(l.Labels, func(f catalog.Facet) bool { return l.chosen(f.Label) }) {
		return l.Labels
	}
	return append([]catalog.Facet{{Label: label, Count: l.Total}}, l.Labels...)
}

// hasOwnSkills does not count a hosted agent's one skill, which repeats its name and description.
func (p Profile) hasOwnSkills() bool { return !p.Address.Hosted && len(p.Skills) > 0 }

func searchURL(ctx context.Context, name, value string) string {
	return ui.Address{Path: ui.URL(ctx, "catalog"), Query: url.Values{name: {value}}}.With()
}

func excerpt(text string) string {
	if letters := []rune(text); len(letters) > maxExcerpt {
		return string(letters[:maxExcerpt]) + "…"
	}
	return text
}

// pagesMatching gives the pages of the navigation whose names hold the query.
func pagesMatching(ctx context.Context, query string) []ui.Link {
	n, query := ui.FrameOf(ctx).Navigation, input.FoldSearch(query)
	pages := slices.DeleteFunc(slices.Concat(n.Start, n.Folder, n.Activity, n.Personal, n.Admin), func(page ui.Link) bool {
		return query == "" || !strings.Contains(" "+input.FoldSearch(page.Label), " "+query)
	})
	return pages[:min(len(pages), maxPages)]
}
