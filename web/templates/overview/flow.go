package overview

import (
	"fmt"
	"math"
	"slices"

	"portico/gateway/input"
	"portico/gateway/trace"
)

// The measures of the drawing of who calls whom.
const (
	nodeWidth, nodeHeight = 190, 30
	columnGap, rowGap     = 170, 12
	nodeLetters           = 24
	thinnest, thickest    = 1.5, 12.0
)

// flow lays links out in columns: callers, the agents that they call, and then those that each delegates to.
// An agent has a box in every column that it is called in, so a line only ever joins neighbours.
type flow struct {
	columns [][]*node
	edges   []edge
	most    int64
}

type node struct {
	id, name    string
	column, row int
}

type edge struct {
	trace.Link
	from, to *node
}

func flowOf(links []trace.Link) (f flow) {
	for rest := slices.Clone(links); len(rest) > 0; {
		// A delegation waits until its agent has a box, unless the calls of that agent are not drawn.
		next := slices.IndexFunc(rest, func(l trace.Link) bool { return !l.Delegated })
		if next < 0 {
			next = max(0, slices.IndexFunc(rest, func(l trace.Link) bool { return f.columnOf(l.FromID) > 0 }))
		}
		f.add(rest[next])
		rest = slices.Delete(rest, next, next+1)
	}
	return f
}

func (f *flow) add(link trace.Link) {
	column := 0
	if link.Delegated {
		column = max(1, f.columnOf(link.FromID))
	}
	f.edges = append(f.edges, edge{link, f.place(column, link.FromID, link.From), f.place(column+1, link.AgentID, link.Agent)})
	f.most = max(f.most, link.Calls)
}

func (f *flow) columnOf(id string) int {
	return slices.IndexFunc(f.columns, func(nodes []*node) bool {
		return slices.ContainsFunc(nodes, func(n *node) bool { return n.id == id })
	})
}

func (f *flow) place(column int, id, name string) *node {
	for len(f.columns) <= column {
		f.columns = append(f.columns, nil)
	}
	nodes := f.columns[column]
	if at := slices.IndexFunc(nodes, func(n *node) bool { return n.id == id }); at >= 0 {
		return nodes[at]
	}
	added := &node{id, name, column, len(nodes)}
	f.columns[column] = append(nodes, added)
	return added
}

func (f *flow) width() int { return len(f.columns)*(nodeWidth+columnGap) - columnGap + 2 }

func (f *flow) height() (height int) {
	for _, nodes := range f.columns {
		height = max(height, len(nodes)*(nodeHeight+rowGap)-rowGap+2)
	}
	return height
}

// thickness grows with the root of the calls, so that a few still show beside very many.
func (f *flow) thickness(e edge) string {
	return fmt.Sprintf("%.1f", max(thinnest, thickest*math.Sqrt(float64(e.Calls)/float64(f.most))))
}

func (n *node) x() int { return 1 + n.column*(nodeWidth+columnGap) }
func (n *node) y() int { return 1 + n.row*(nodeHeight+rowGap) }

func (n *node) label() string { return input.Shorten(n.name, nodeLetters) }

func (e edge) path() string {
	start, end := e.from.x()+nodeWidth, e.to.x()
	return fmt.Sprintf("M%d %dC%d %[2]d %[3]d %d %d %[4]d",
		start, e.from.y()+nodeHeight/2, (start+end)/2, e.to.y()+nodeHeight/2, end)
}

func (e edge) reading() string {
	return fmt.Sprintf("%s to %s. Calls: %s, failures: %s", e.From, e.Agent, count(float64(e.Calls)), count(float64(e.Failures)))
}

// callsOf narrows a list of traces to one link's.
func callsOf(link trace.Link) []string {
	if link.Delegated {
		return []string{"agentId", link.AgentID, "delegatedBy", link.FromID}
	}
	return []string{"agentId", link.AgentID, "callerId", link.FromID, "delegatedBy", trace.NotDelegated}
}
