package ownership

import (
	"cmp"
	"context"
	"net/http"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/wire"
)

// maxUnknown bounds the tasks that one request can have Portico ask the agent about.
const maxUnknown = 20

// Agent is how Portico asks an agent about its tasks.
type Agent struct {
	Dialect wire.Dialect
	Tenant  string
	Send    Send
}

// contextOf is empty unless the agent has the task. Failures count as that too:
// reporting one would tell an id with no owner from someone else's.
func (a Agent) contextOf(taskID string) string {
	if summary, _ := a.getTask(taskID); summary.TaskID == taskID {
		return cmp.Or(summary.ContextID, summary.SessionID)
	}
	return ""
}

// getTask fails only if the agent gave no answer.
func (a Agent) getTask(id string) (none wire.Summary, _ error) {
	get := &a2a.GetTaskRequest{ID: a2a.TaskID(id), HistoryLength: new(0)}
	out, err := wire.EncodeRequest(a.Dialect, wire.GetTask, []byte("1"), get, a.Tenant)
	if err != nil {
		return none, nil //nolint:nilerr // No agent has a task that cannot be asked for.
	}
	status, body, err := a.Send(out)
	if err != nil || status >= http.StatusMultipleChoices {
		return none, err
	}
	if summary, err := wire.Inspect(wire.GetTask, body); err == nil {
		return summary, nil
	}
	return none, nil
}

// checkOrphans passes tasks without an owner only if each is in a context of the caller's.
func (s *Service) checkOrphans(ctx context.Context, scope Scope, agent Agent, tasks []ref) error {
	if len(tasks) > maxUnknown {
		return errTooManyUnknown
	}
	return s.checkContexts(ctx, scope, agent, tasks, standing.isInUse)
}

// checkNewTasks passes ids that a caller may choose, unless one is that of a task
// in someone else's context.
func (s *Service) checkNewTasks(ctx context.Context, scope Scope, agent Agent, tasks []ref) error {
	if len(tasks) > maxUnknown {
		return wire.Errorf(wire.CodeInvalidParams, "A call may name %d new tasks at most. Split it.", maxUnknown)
	}
	return s.checkContexts(ctx, scope, agent, tasks, func(is standing) bool { return !is.isTaken() })
}

func (s *Service) checkContexts(ctx context.Context, scope Scope, agent Agent, tasks []ref, passes func(standing) bool) error {
	for _, task := range tasks {
		conversation := ref{contextKind, agent.contextOf(task.id)}
		found, err := s.standings(ctx, scope, refsOf(contextKind, conversation.id))
		if err != nil {
			return unavailable(err, notContacted)
		}
		switch {
		case passes(found[conversation]):
		case conversation.id == "":
			return errUnknownTask
		default:
			return errOutsideContext
		}
	}
	return nil
}
