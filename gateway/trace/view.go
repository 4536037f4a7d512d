package trace

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/each"
)

const busiestShown, linksShown = 8, 16

// view is the rollups of one range that one reader may see. Its two parts do not overlap, and either may be nil.
type view struct {
	db       *db.DB
	readerID string
	since    time.Time
	// everyones selects the folders where all calls show, and own those where only the reader's do.
	everyones, own *db.RollupQuery
}

// newView is the view of a range that ends now.
func newView(store *db.DB, p *access.Principal, r Range, folderID string) view {
	return viewOf(store, p, Window{Range: r, Since: r.Start(time.Now())}, folderID)
}

// viewOf narrows to one folder, unless folderID is empty.
func viewOf(store *db.DB, p *access.Principal, w Window, folderID string) view {
	v := view{db: store, readerID: p.ID, since: w.Since}
	q := db.RollupQuery{TenantID: p.Tenant.ID, Width: w.Width, Since: db.At(w.Since), Until: db.At(w.Until)}
	if folderID != "" {
		q.FolderIDs = []string{folderID}
	}
	switch watched := p.FoldersWith(access.TracesView); {
	case p.Admin || slices.Contains(watched, folderID):
		v.everyones = &q
	case folderID != "" || len(watched) == 0:
		v.own = &q
	default:
		v.everyones, v.own = new(q), new(q)
		v.everyones.FolderIDs, v.own.ExceptFolderIDs = watched, watched
	}
	return v
}

func (v view) read(ctx context.Context, part *db.RollupQuery, kind string, subjectIDs ...string) ([]db.Rollup, error) {
	if part == nil {
		return nil, nil
	}
	q := *part
	q.Kind, q.SubjectIDs = kind, subjectIDs
	return v.db.ListRollups(ctx, q)
}

// totals reads the calls to an agent, of a caller, both or neither, from the coarsest series that tell them.
func (v view) totals(ctx context.Context, agentID, callerID string) ([]db.Rollup, error) {
	rows, err := v.totalsIn(ctx, v.everyones, agentID, callerID)
	if err != nil || callerID != "" && callerID != v.readerID {
		return rows, err
	}
	own, err := v.totalsIn(ctx, v.own, agentID, v.readerID)
	return append(rows, own...), err
}

func (v view) totalsIn(ctx context.Context, part *db.RollupQuery, agentID, callerID string) ([]db.Rollup, error) {
	switch {
	case part == nil:
		return nil, nil
	case agentID != "" && callerID != "":
		rows, err := v.read(ctx, part, byLinkOf(callerID))
		return slices.DeleteFunc(rows, func(row db.Rollup) bool { return linkOf(row.SubjectID).AgentID != agentID }), err
	case agentID != "":
		return v.read(ctx, part, byAgent, agentID)
	case callerID != "":
		return v.read(ctx, part, byCaller, callerID)
	case part.FolderIDs != nil:
		return v.read(ctx, part, byFolder, "")
	}
	return v.read(ctx, part, byTenant)
}

// ownRows gives the reader's own calls outside the folders that it watches, as the rows of each kind.
func (v view) ownRows(ctx context.Context) (map[string][]db.Rollup, error) {
	links, err := v.read(ctx, v.own, byLinkOf(v.readerID))
	if err != nil {
		return nil, err
	}
	own := map[string][]db.Rollup{}
	for _, row := range links {
		if agentID := linkOf(row.SubjectID).AgentID; agentID != "" {
			own[byLink] = append(own[byLink], row)
			row.SubjectID = agentID
			own[byAgent] = append(own[byAgent], row)
		}
	}
	own[byCaller], err = v.read(ctx, v.own, byCaller, v.readerID)
	return own, err
}

func (v view) addBusiest(ctx context.Context, o *Overview) error {
	own, err := v.ownRows(ctx)
	if err != nil {
		return err
	}
	if o.Agents, err = v.busiest(ctx, byAgent, own[byAgent], busiestShown); err != nil {
		return err
	}
	if o.Callers, err = v.busiest(ctx, byCaller, own[byCaller], busiestShown); err != nil {
		return err
	}
	links, err := v.busiest(ctx, byLink, own[byLink], linksShown)
	for _, subject := range links {
		link := linkOf(subject.ID)
		link.Calls, link.Failures = subject.Calls, subject.Failures
		o.Links = append(o.Links, link)
	}
	return err
}

// busiest ranks the subjects of one kind, with the reader's own rows among them.
func (v view) busiest(ctx context.Context, kind string, rows []db.Rollup, limit int) ([]Subject, error) {
	if v.everyones != nil {
		q := *v.everyones
		q.Kind = kind
		ids, err := v.db.ListBusiestSubjects(ctx, q, limit)
		if err != nil {
			return nil, err
		}
		q.SubjectIDs = slices.Concat(ids, each.Distinct(rows, func(row db.Rollup) string { return row.SubjectID }))
		watched, err := v.db.ListRollups(ctx, q)
		if err != nil {
			return nil, err
		}
		rows = append(rows, watched...)
	}
	subjects := slices.SortedFunc(maps.Values(subjectsOf(rows)), func(a, b Subject) int {
		return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.ID, b.ID))
	})
	return subjects[:min(len(subjects), limit)], nil
}

func subjectsOf(rows []db.Rollup) map[string]Subject {
	bySubject := map[string][]db.Rollup{}
	for _, row := range rows {
		bySubject[row.SubjectID] = append(bySubject[row.SubjectID], row)
	}
	subjects := map[string]Subject{}
	for id, rows := range bySubject {
		subjects[id] = Subject{ID: id, Name: rows[len(rows)-1].Name, Totals: totalsOf(rows)}
	}
	return subjects
}

// linkID is "caller>agent" or, for a delegation, "agent>>agent".
func linkID(callerID, delegatedBy, agentID string) string {
	if delegatedBy != "" {
		return delegatedBy + ">>" + agentID
	}
	return callerID + ">" + agentID
}

func linkOf(id string) (link Link) {
	from, rest, _ := strings.Cut(id, ">")
	link.FromID = from
	link.AgentID, link.Delegated = strings.CutPrefix(rest, ">")
	return link
}
