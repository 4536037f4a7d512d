package ownership

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"portico/db"
	"portico/gateway/wire"
)

const (
	mergedCursorPurpose = "merged task list cursor"
	// maxRefills bounds the pages that one call reads of one target's list.
	maxRefills = 4
)

// Source is a target whose tasks are listed.
type Source struct {
	// Scope is narrowed to the target.
	Scope Scope
	// Send gives [ErrLeftOut] if the target cannot be reached.
	Send Send
}

// ErrLeftOut has a list go on without a target, if the caller has no tasks there.
var ErrLeftOut = errors.New("the target cannot be reached")

// place is how far a caller has come through one target's list.
type place struct {
	// Page is the token of the page that holds the next task: TaskID or, if that has gone, the one after Skip.
	Page, TaskID string
	Skip, Total  int
	Done         bool
}

// lane is the part of one target's list that is at hand.
type lane struct {
	listing
	tasks []wire.ListedTask
	// at is the place of tasks[0], and next the token of the page after.
	at      place
	next    string
	refills int
	leftOut bool
}

// ListTasksOfTargets is [Service.ListTasks] for targets that each have tasks of their own. It merges their
// lists, the latest task first. It gives [ErrLeftOut] if it would be incomplete.
func (s *Service) ListTasksOfTargets(
	ctx context.Context, sources []Source, request *wire.Request, agent wire.Dialect, tenant string,
) (int, []byte, error) {
	l, err := s.newListing(sources[0].Scope, request, Agent{Dialect: agent, Tenant: tenant})
	if err != nil {
		return 0, nil, err
	}
	if l.query.PageSize = cmp.Or(l.query.PageSize, defaultPageSize); l.query.PageSize > maxPageSize {
		return 0, nil, errPageSize
	}
	// The places go by their targets' destinations, so that a token outlasts a change of targets.
	var places map[string]place
	if err := l.openToken(mergedCursorPurpose, l.placesBinding(), &places); err != nil {
		return 0, nil, err
	}
	lanes := make([]*lane, len(sources))
	for i, source := range sources {
		lanes[i] = &lane{listing: l, at: places[source.Scope.Current[0]]}
		lanes[i].scope, lanes[i].agent.Send = source.Scope, source.Send
		lanes[i].scope.listing, lanes[i].merged = true, true
	}
	return l.answer(l.merge(ctx, lanes))
}

func (l *listing) merge(ctx context.Context, lanes []*lane) (wire.TaskPage, error) {
	page := wire.TaskPage{PageSize: l.query.PageSize}
	for bytes := 0; len(page.Tasks) < page.PageSize && bytes <= maxPageBytes; {
		var latest *lane
		for _, each := range lanes {
			if err := each.refill(ctx); err != nil {
				return page, err
			}
			if len(each.tasks) > 0 && (latest == nil || each.isLaterThan(latest)) {
				latest = each
			}
		}
		if latest == nil {
			break
		}
		task := latest.take()
		page.Tasks, bytes = append(page.Tasks, task), bytes+len(task.JSON)
	}
	return l.withPlaces(page, lanes)
}

func (l *lane) isLaterThan(other *lane) bool {
	_, own := l.tasks[0].Status()
	_, others := other.tasks[0].Status()
	return own.After(others)
}

// refill reads on while no task is at hand.
func (l *lane) refill(ctx context.Context) error {
	for ; len(l.tasks) == 0 && !l.at.Done && !l.leftOut && l.refills < maxRefills; l.refills++ {
		page, err := l.readOwnPage(ctx)
		if l.leftOut = errors.Is(err, ErrLeftOut); l.leftOut {
			return l.checkUnused(ctx)
		} else if err != nil {
			return err
		}
		if i := slices.IndexFunc(page.Tasks, l.isNext); i >= 0 {
			l.at.Skip = i
		}
		l.tasks, l.next, l.at.Total = page.Tasks[min(l.at.Skip, len(page.Tasks)):], page.NextPageToken, page.TotalSize
		l.settle()
	}
	return nil
}

// checkUnused gives [ErrLeftOut] if the target may have tasks that the caller would be shown.
func (l *lane) checkUnused(ctx context.Context) error {
	if l.scope.Shared {
		return ErrLeftOut
	}
	if err := l.FlushRecords(ctx); err != nil {
		return storageError(err)
	}
	own := db.OwnTasks{TenantID: l.scope.TenantID, CallerID: l.scope.PrincipalID, Destinations: l.scope.Current}
	bundled, bundledErr := l.DB.UnbundleOwnTasks(ctx, own, time.Now())
	recorded, err := l.DB.CountOwnTasks(ctx, own)
	if bundled+recorded > 0 {
		return ErrLeftOut
	}
	return storageError(errors.Join(bundledErr, err))
}

func (l *lane) isNext(task wire.ListedTask) bool { return task.ID != "" && task.ID == l.at.TaskID }

// readOwnPage gives the page that the caller would get if the target were the whole agent.
func (l *lane) readOwnPage(ctx context.Context) (wire.TaskPage, error) {
	l.query.PageToken = l.at.Page
	if !l.scope.Shared {
		return l.private(ctx)
	}
	page, _, err := l.shared(ctx)
	return page, err
}

func (l *lane) take() wire.ListedTask {
	task := l.tasks[0]
	l.tasks = l.tasks[1:]
	l.at.Skip++
	l.settle()
	return task
}

// settle moves the place to the first task at hand, or else to the next page.
func (l *lane) settle() {
	if len(l.tasks) > 0 {
		l.at.TaskID = l.tasks[0].ID
		return
	}
	l.at = place{Page: l.next, Total: l.at.Total, Done: l.next == "" || l.next == l.at.Page}
}

func (l *listing) withPlaces(page wire.TaskPage, lanes []*lane) (_ wire.TaskPage, err error) {
	places, more := map[string]place{}, false
	for _, each := range lanes {
		places[each.scope.Current[0]], more = each.at, more || !each.at.Done && !each.leftOut
		page.TotalSize += each.at.Total
	}
	if more {
		page.NextPageToken, err = l.sealToken(mergedCursorPurpose, l.placesBinding(), places)
	}
	return page, err
}

func (l *listing) placesBinding() string { return l.scope.AgentID + "\x00" + l.scope.PrincipalID }
