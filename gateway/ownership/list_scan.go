package ownership

import (
	"context"
	"encoding/base64"
	"strings"

	"portico/gateway/wire"
)

const (
	// maxScanned bounds the agent's pages that one call reads to fill the caller's.
	maxScanned = 200
	// maxCounted bounds those that it reads when all that is left is to count.
	maxCounted = 20
	// maxPageBytes ends a page of very large tasks early.
	maxPageBytes = 16 << 20
)

// cursor is a place in the agent's list.
type cursor struct {
	// Page is the agent's token for the page to go on from.
	Page string
	// TaskID is the caller's next task. The agent's list shifts as tasks change,
	// so Skip, its rank among the caller's on that page, is only a fallback.
	TaskID string
	Skip   int
	// Listed counts the tasks that the caller has been given so far.
	Listed int
	// Padding hides the length of Page, which may be an offset among everyone's tasks.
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
}

// scan reads the agent's pages until it has the caller's, so that neither short
// pages nor their number tell how many tasks others have.
func (l *listing) scan(ctx context.Context, from cursor, size int) (*scanned, bool, error) {
	query := l.query
	query.PageSize, query.PageToken = maxPageSize, from.Page
	found := &scanned{size: size, sought: from.TaskID, skip: from.Skip}
	for pages := 1; ; pages++ {
		out, err := wire.EncodeRequest(l.agent, wire.ListTasks, l.request.ID, &query, l.tenant)
		if err != nil {
			return nil, false, err
		}
		page, ok, err := l.fetch(out)
		if !ok {
			return nil, false, err
		}
		own, err := l.keep(ctx, page.Tasks)
		if err != nil {
			return nil, false, err
		}
		for rank, task := range own {
			found.add(task, cursor{Page: query.PageToken, TaskID: task.ID, Skip: rank})
		}
		switch {
		case page.NextPageToken == "" || page.NextPageToken == query.PageToken, found.next != nil && pages >= maxCounted:
			return found, true, nil
		case pages == maxScanned:
			found.next = &cursor{Page: page.NextPageToken}
			return found, true, nil
		}
		query.PageToken = page.NextPageToken
	}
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
	paddingBlock  = 256
)

// sealCursor makes a page token that only this caller can use, at this agent,
// and that tells them nothing.
func (l *listing) sealCursor(c cursor) (string, error) {
	c.Padding = strings.Repeat(" ", paddingBlock-len(c.Page)%paddingBlock)
	sealed, err := l.DB.Seal(cursorPurpose, l.cursorBinding(), c)
	return base64.RawURLEncoding.EncodeToString(sealed), err
}

func (l *listing) openCursor(token string) (cursor, error) {
	var c cursor
	sealed, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || l.DB.Unseal(cursorPurpose, l.cursorBinding(), sealed, &c) != nil {
		return c, wire.Errorf(wire.CodeInvalidParams, `The "pageToken" is not one that this list gave you. Start again without it.`)
	}
	return c, nil
}

func (l *listing) cursorBinding() string {
	return l.scope.TenantID + "\x00" + l.scope.Current[0] + "\x00" + l.scope.PrincipalID
}
