package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/input"
)

const (
	maxQuery  = 1000
	maxFacets = 30
)

// Query selects a page of entries.
type Query struct {
	Text   string `query:"q" doc:"Words in a name, description, skill, tag or label. The best match comes first."`
	Label  string `query:"label" doc:"Only agents with this label."`
	Folder string `query:"folder" doc:"A folder's name or key. Only its agents that you may call."`
	change.Page

	// weigh, if set, orders the matches in place of their scores.
	weigh func(*Entry) int
}

// Results are a page of entries. The figures count only what the viewer may see.
type Results struct {
	Items  []Entry `json:"items" nullable:"false"`
	Next   string  `json:"next"`
	Total  int     `json:"total" doc:"The matches on all pages."`
	Labels []Facet `json:"labels" nullable:"false" doc:"The commonest labels of the agents that match q."`
}

// Facet is a label, and how many of the matches have it.
type Facet struct {
	Label string `json:"label"`
	Count int    `json:"count"`
}

type match struct {
	*item
	score int
}

// position is a match's place in the results, which a cursor holds.
type position struct {
	Score    int
	Name, ID string
}

func (m match) position() position { return position{m.score, m.text.name, m.ID} }

func (a position) compare(b position) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID))
}

// Search gives the entries that have all the query's words or, if there is none, those that have the most.
// The best match comes first; without words, they are in the order of their names.
func (s *Service) Search(ctx context.Context, p *access.Principal, query Query) (Results, error) {
	if input.Trim(query.Folder) != "" {
		return s.searchFolder(ctx, p, query)
	}
	return s.search(ctx, p, query, func(candidate *item) bool { return candidate.visibleTo(p) })
}

// searchFolder leaves out what is only listed, so that it tells a stranger nothing of a folder's name.
func (s *Service) searchFolder(ctx context.Context, p *access.Principal, query Query) (Results, error) {
	var failure error
	wanted := input.Fold(query.Folder)
	results, err := s.search(ctx, p, query, func(candidate *item) bool {
		if failure != nil || !candidate.callableBy(p) {
			return false
		}
		folder, err := s.Access.FolderByID(ctx, candidate.FolderID)
		failure = err
		return err == nil && (folder.Key == wanted || input.Fold(folder.Name) == wanted)
	})
	return results, cmp.Or(err, failure)
}

func (s *Service) search(ctx context.Context, p *access.Principal, query Query, visible func(*item) bool) (Results, error) {
	if err := input.Text("q", &query.Text, maxQuery); err != nil {
		return Results{}, err
	}
	after, err := input.ReadCursor[position](query.Cursor)
	if err != nil {
		return Results{}, err
	}
	all, err := s.indexes.Get(ctx, p.Tenant.ID)
	if err != nil {
		return Results{}, err
	}
	matches := all.matching(query.Text, visible)
	if query.weigh != nil {
		for i, m := range matches {
			matches[i].score = query.weigh(&m.Entry)
		}
		slices.SortFunc(matches, inOrder)
	}
	results := Results{Labels: facetsOf(matches)}
	if label := input.FoldSearch(query.Label); label != "" {
		matches = slices.DeleteFunc(matches, func(m match) bool { return !slices.Contains(m.text.labels, label) })
	}
	results.Total = len(matches)
	if query.Cursor != "" {
		matches = slices.DeleteFunc(matches, func(m match) bool { return m.position().compare(after) <= 0 })
	}
	page := change.NewList(matches, query.Page, func(m match) string { return input.Cursor(m.position()) })
	items := each.Map(page.Items, func(m match) *item { return m.item })
	results.Next = page.Next
	results.Items, err = s.entries(ctx, p, items)
	return results, err
}

// matching ranks only what is visible, so that a hidden agent cannot even change the order.
func (x index) matching(query string, visible func(*item) bool) (matches []match) {
	r := newRanker(query)
	if query != "" && len(r.terms) == 0 {
		return nil
	}
	most := min(1, len(r.terms))
	for _, candidate := range x {
		if !visible(candidate) {
			continue
		}
		score, found := r.rank(candidate)
		if found > most {
			most, matches = found, matches[:0]
		}
		if found == most {
			matches = append(matches, match{candidate, score})
		}
	}
	slices.SortFunc(matches, inOrder)
	return matches
}

func inOrder(a, b match) int { return a.position().compare(b.position()) }

func facetsOf(matches []match) []Facet {
	facets, places := []Facet{}, map[string]int{}
	for _, m := range matches {
		for i, folded := range m.text.labels {
			place, seen := places[folded]
			if !seen {
				place, places[folded] = len(facets), len(facets)
				facets = append(facets, Facet{Label: m.Labels[i]})
			}
			facets[place].Count++
		}
	}
	slices.SortFunc(facets, func(a, b Facet) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Label, b.Label))
	})
	return facets[:min(len(facets), maxFacets)]
}
