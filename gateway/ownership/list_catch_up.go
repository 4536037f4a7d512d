package ownership

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/db"
	"portico/gateway/wire"
)

// catchUpFor bounds the time that one call spends on a catch-up. The next call goes on from there.
const catchUpFor = 15 * time.Second

// catchUp reads the agent's whole list once, for a caller who may have tasks without a record: from
// before tasks were recorded, or from the last moment of a replica that was killed. Ownership knows
// them, but only as digests. It reports whether it has reached the end.
func (l *listing) catchUp(ctx context.Context) (done bool, err error) {
	progress, err := l.DB.FindTaskCatchUp(ctx, l.scope.AgentID+l.scope.Target, l.scope.PrincipalID)
	if err != nil || progress.Done {
		return progress.Done, storageError(err)
	}
	resumedAt := progress.PageToken
	for deadline := time.Now().Add(catchUpFor); err == nil && !progress.Done && time.Now().Before(deadline); {
		err = l.catchUpPage(ctx, &progress)
		_, refused := errors.AsType[agentRefusal](err)
		if refused && resumedAt != "" && progress.PageToken == resumedAt {
			err, resumedAt, progress.PageToken = nil, "", "" // The agent's token has expired.
		}
	}
	// A caller that gave up waiting has still brought the next call closer.
	return progress.Done, cmp.Or(err, storageError(l.DB.SaveTaskCatchUp(context.WithoutCancel(ctx), progress)))
}

func (l *listing) catchUpPage(ctx context.Context, progress *db.TaskCatchUp) error {
	query := a2a.ListTasksRequest{PageSize: maxPageSize, PageToken: progress.PageToken, HistoryLength: new(0)}
	own, next, _, err := l.readPage(ctx, &query)
	if err != nil {
		return err
	}
	records := make([]db.Task, len(own))
	for i, task := range own { // Where the agent gives no times, they keep its order.
		records[i] = l.recordOf(task, progress.GapAt.Add(-time.Duration(progress.Found+i)*time.Microsecond))
	}
	if err := l.DB.AddTasks(ctx, records); err != nil {
		return storageError(err)
	}
	progress.Found, progress.PageToken, progress.Done = progress.Found+len(own), next, next == ""
	return nil
}

// recordOf is the record of a listed task, which was last updated no later than a moment.
func (l *listing) recordOf(task wire.ListedTask, latest time.Time) db.Task {
	state, since := task.Status()
	if since.Unix() <= 0 || since.After(latest) {
		since = latest
	}
	return db.Task{
		Key: db.TaskKey(l.scope.AgentID, task.ID), TaskID: task.ID, ContextID: task.ContextID, Listed: true,
		Target: l.scope.Target,
		TaskGroup: db.TaskGroup{
			TenantID: l.scope.TenantID, FolderID: l.scope.FolderID, AgentID: l.scope.AgentID,
			CallerID: l.scope.PrincipalID, Destination: l.scope.OwnedAt(),
		},
		State:     cmp.Or(wire.StateName(state), db.TaskUnknown),
		CreatedAt: db.At(since), UpdatedAt: db.At(since), SeenAt: db.Now(),
	}
}
