package ownership

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/db"
	"portico/gateway/wire"
)

const (
	// maxCounted is the most pages of an agent's list that are read for a first page. A longer
	// list is answered from the records of tasks.
	maxCounted = 20
	// maxScanned bounds those read for a later page, of a list that has grown since its first.
	maxScanned = 200
	// maxPageBytes ends a page of very large tasks early.
	maxPageBytes = 16 << 20
)

// cursor is a place in the agent's list or, if Recorded, in the caller's records.
type cursor struct {
	Recorded bool
	After    db.TaskPosition
	// Page is the agent's token for the page to go on from.
	Page string
	// TaskID is the caller's next task. The agent's list shifts as tasks change,
	// so Skip, its rank among the caller's on that page, is only a fallback.
	TaskID string
	Skip   int
	// Listed counts the tasks that the caller has been given so far.
	Listed int
	// Padding hides the length of the rest, which would tell of everyone's tasks.
	Padding string
}

// scanned is the caller's share of the agent's list, from a cursor on.
type scanned struct {
	size int
	// sought is the task to start from, and skip the number of tasks to pass
	// over in case it is gone.
	sought string
	skip   int

	tasks        []wire.ListedTask
	bytes, count int
	next         *cursor

	// tooLong says that the scan gave up. seen holds the records of the caller's tasks that it met.
	tooLong bool
	seen    []db.Task
}

// scan reads the agent's pages until it has the caller's, so that neither short
// pages nor their number tell how many tasks others have.
func (l *listing) scan(ctx context.Context, from cursor, size int) (*scanned, error) {
	query := l.query
	query.PageSize, query.PageToken = maxPageSize, from.Page
	found := &scanned{size: size, sought: from.TaskID, skip: from.Skip}
	for pages, now := 1, time.Now(); ; pages++ {
		own, next, total, err := l.readPage(ctx, &query)
		if err != nil {
			return nil, err
		}
		for rank, task := range own {
			found.add(task, cursor{Page: query.PageToken, TaskID: task.ID, Skip: rank})
			found.seen = append(found.seen, l.recordOf(task, now.Add(-time.Duration(len(found.seen))*time.Microsecond)))
		}
		switch {
		case next == "":
			return found, nil
		case l.query.PageToken == "" && (pages == maxCounted || total > maxCounted*maxPageSize):
			found.tooLong = true
			return found, nil
		case found.next != nil && pages >= maxCounted:
			return found, nil
		case pages == maxScanned:
			found.next = &cursor{Page: next}
			return found, nil
		}
		query.PageToken = next
	}
}

// readPage gives the caller's tasks on one of the agent's pages, with the agent's next token and total.
func (l *listing) readPage(
	ctx context.Context, query *a2a.ListTasksRequest,
) (own []wire.ListedTask, next string, total int, err error) {
	out, err := l.encode(wire.ListTasks, query)
	if err != nil {
		return nil, "", 0, err
	}
	page, _, err := l.fetch(out)
	if err != nil {
		return nil, "", 0, err
	}
	if page.NextPageToken != query.PageToken {
		next = page.NextPageToken
	}
	own, err = l.keep(ctx, page.Tasks)
	return own, next, page.TotalSize, err
}

func (s *scanned) add(task wire.ListedTask, at cursor) {
	if task.ID == s.sought {
		*s = scanned{size: s.size}
	}
	if s.skip > 0 {
		s.skip--
		return
	}
	s.count++
	switch {
	case s.next != nil:
	case len(s.tasks) == s.size || s.bytes > maxPageBytes:
		s.next = &at
	default:
		s.tasks, s.bytes = append(s.tasks, task), s.bytes+len(task.JSON)
	}
}

const (
	cursorPurpose = "task list cursor"
	paddingBlock  = 512
)

// sealCursor makes a page token that only this caller can use, at this agent,
// and that tells them nothing.
func (l *listing) sealCursor(c cursor) (string, error) {
	bare, err := json.Marshal(c)
	if err != nil {
		return "", err
	}
	c.Padding = strings.Repeat(" ", paddingBlock-len(bare)%paddingBlock)
	return l.sealToken(cursorPurpose, l.cursorBinding(), c)
}

func (l *listing) sealToken(purpose, binding string, value any) (string, error) {
	sealed, err := l.DB.Seal(purpose, binding, value)
	return base64.RawURLEncoding.EncodeToString(sealed), err
}

// openToken reads the query's page token, if it has one.
func (l *listing) openToken(purpose, binding string, into any) error {
	sealed, err := base64.RawURLEncoding.DecodeString(l.query.PageToken)
	if err != nil || l.DB.Unseal(purpose, binding, sealed, into) != nil {
		return errPageToken
	}
	return nil
}

func (l *listing) cursorBinding() string {
	return l.scope.TenantID + "\x00" + l.scope.Current[0] + "\x00" + l.scope.PrincipalID
}
