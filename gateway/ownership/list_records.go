package ownership

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/db"
	"portico/gateway/wire"
)

const (
	// maxFetched bounds the tasks that one call asks the agent for, in each of its two passes.
	maxFetched = 500
	// unbundleFor bounds the time that one call spends giving bundled records rows.
	unbundleFor = 2 * time.Second
)

// fromRecords answers where the agent's list is too long to read. The records of tasks say which
// are the caller's, and the agent is asked for each one on the page. seen are those met in its list.
func (l *listing) fromRecords(ctx context.Context, from cursor, size int, seen []db.Task) (wire.TaskPage, error) {
	own := db.OwnTasks{
		TenantID: l.scope.TenantID, CallerID: l.scope.PrincipalID, After: from.After,
		Destinations: slices.Concat(l.scope.Current, l.scope.Former, l.scope.Linked),
	}
	if len(l.scope.Peers) > 0 { // A task that this target lacks is not thereby lost.
		own.Destinations = l.scope.Current
	}
	page := wire.TaskPage{PageSize: size}
	bundled, complete, err := l.gatherRecords(ctx, own, seen)
	if err == nil && from.After.Key == nil && l.isFilteredByStatus() {
		err = l.refreshOpen(ctx, own)
	}
	if err != nil {
		return page, err
	}
	if own = l.filtered(own); own.ContextID != "" || own.States != nil || !own.UpdatedSince.IsZero() {
		bundled = 0
	}
	if page.Tasks, own.After, err = l.fillPage(ctx, own, size); err != nil {
		return page, err
	}
	left, err := l.DB.CountOwnTasks(ctx, own)
	if err != nil {
		return page, storageError(err)
	}
	next := cursor{Recorded: true, After: own.After, Listed: from.Listed + len(page.Tasks)}
	if page.TotalSize = next.Listed + left + bundled; left+bundled > 0 || !complete {
		page.NextPageToken, err = l.sealCursor(next)
	}
	return page, err
}

// gatherRecords gives each of the caller's tasks a row, as far as it has time. It counts
// those that are still bundled, and reports whether any may still have no record at all.
func (l *listing) gatherRecords(
	ctx context.Context, own db.OwnTasks, seen []db.Task,
) (bundled int, complete bool, err error) {
	if err = l.FlushRecords(ctx); err == nil {
		bundled, err = l.DB.UnbundleOwnTasks(ctx, own, time.Now().Add(unbundleFor))
	}
	if err != nil {
		return 0, false, storageError(err)
	}
	if complete, err = l.catchUp(ctx); err != nil {
		return 0, false, err
	}
	return bundled, complete, storageError(l.DB.AddTasks(ctx, seen))
}

func (l *listing) isFilteredByStatus() bool {
	return l.query.Status != a2a.TaskStateUnspecified || l.query.StatusTimestampAfter != nil
}

func (l *listing) filtered(own db.OwnTasks) db.OwnTasks {
	own.ContextID = l.query.ContextID
	if l.query.Status != a2a.TaskStateUnspecified {
		own.States = []string{wire.StateName(l.query.Status)}
	}
	if after := l.query.StatusTimestampAfter; after != nil {
		own.UpdatedSince = db.At(*after)
	}
	return own
}

func (l *listing) matches(task wire.ListedTask) bool {
	state, since := task.Status()
	wanted, after := l.query.Status, l.query.StatusTimestampAfter
	return (wanted == a2a.TaskStateUnspecified || wanted == state) &&
		(after == nil || since.IsZero() || !since.Before(*after))
}

// refreshOpen asks about the tasks that may have moved on since Portico last saw them.
func (l *listing) refreshOpen(ctx context.Context, own db.OwnTasks) error {
	own.States, own.ContextID = db.OpenTaskStates, l.query.ContextID
	records, err := l.DB.ListOwnTasks(ctx, own, maxFetched)
	if err != nil {
		return storageError(err)
	}
	var news corrections
	for _, record := range records {
		if _, _, err := l.fetchRecorded(ctx, record, &news); err != nil {
			return err
		}
	}
	return l.correct(ctx, news)
}

// fillPage also gives the position of the last record that it used up.
func (l *listing) fillPage(
	ctx context.Context, own db.OwnTasks, size int,
) (tasks []wire.ListedTask, last db.TaskPosition, err error) {
	records, err := l.DB.ListOwnTasks(ctx, own, maxFetched)
	if err != nil {
		return nil, last, storageError(err)
	}
	var news corrections
	last, bytes, asked := own.After, 0, map[string]bool{}
	for _, record := range records {
		if len(tasks) == size || bytes > maxPageBytes {
			break
		}
		if last = record.Position(); asked[record.TaskID] {
			continue
		}
		asked[record.TaskID] = true
		task, found, err := l.fetchRecorded(ctx, record, &news)
		if err != nil {
			return nil, last, err
		}
		if found && l.matches(task) {
			tasks, bytes = append(tasks, task), bytes+len(task.JSON)
		}
	}
	return tasks, last, l.correct(ctx, news)
}

// corrections are what the agent's answers showed the records to have wrong.
type corrections struct {
	moved []db.TaskSighting
	lost  []db.Task
}

func (l *listing) correct(ctx context.Context, news corrections) error {
	if len(news.moved) > 0 {
		if err := l.DB.NoteTasks(ctx, news.moved); err != nil {
			return storageError(err)
		}
	}
	return storageError(l.DB.LoseTasks(ctx, news.lost))
}

// fetchRecorded reports false for a task that the agent has forgotten, or that is no longer the
// caller's. A record only says what to ask for: ownership decides, as for the agent's own list.
func (l *listing) fetchRecorded(
	ctx context.Context, record db.Task, news *corrections,
) (none wire.ListedTask, found bool, err error) {
	now := db.Now()
	tasks, err := l.getTask(record.TaskID)
	if err == nil {
		tasks, err = l.keep(ctx, tasks)
	}
	if err != nil {
		return none, false, err
	}
	if record.SeenAt = now; len(tasks) == 0 || tasks[0].ID != record.TaskID {
		news.lost = append(news.lost, record)
		return none, false, nil
	}
	if state, _ := tasks[0].Status(); wire.StateName(state) != record.State {
		record.State, record.UpdatedAt = wire.StateName(state), now
		news.moved = append(news.moved, db.TaskSighting{Task: record})
	}
	return tasks[0], true, nil
}

// getTask gives the task, or nothing if the agent does not have it.
func (l *listing) getTask(id string) ([]wire.ListedTask, error) {
	get := &a2a.GetTaskRequest{ID: a2a.TaskID(id), HistoryLength: l.query.HistoryLength}
	out, err := l.encode(wire.GetTask, get)
	if err != nil {
		return nil, nil //nolint:nilerr // An id that cannot be asked for cannot be listed.
	}
	status, body, err := l.agent.Send(out)
	if err != nil {
		return nil, err
	}
	switch told := wire.DecodeError(body); {
	case status == http.StatusNotFound, told != nil && told.Code == wire.CodeTaskNotFound:
		return nil, nil
	case status >= http.StatusMultipleChoices, told != nil:
		return nil, agentRefusal{status, body}
	}
	task, err := wire.ReadListedTask(l.agent.Dialect, body, l.query.IncludeArtifacts)
	return []wire.ListedTask{task}, err
}

// storageError words a failure of the database.
func storageError(err error) error { return unavailable(err, replyWithheld) }
