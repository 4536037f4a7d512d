package ownership

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/each"
	"portico/gateway/wire"
)

// The page sizes of the A2A specification.
const (
	defaultPageSize = 50
	maxPageSize     = 100
)

var (
	errPageSize  = wire.Errorf(wire.CodeInvalidParams, `The value of "pageSize" must be from 1 to %d.`, maxPageSize)
	errPageToken = wire.Errorf(wire.CodeInvalidParams,
		`The "pageToken" is not one that this list gave you. Start again without it.`)
)

// Send makes one request to the agent and returns its whole reply.
type Send func(wire.Outbound) (status int, body []byte, err error)

// ListTasks stands in for sending a request to list tasks. It returns a reply in
// the agent's dialect that holds only what the caller may see, and may call send
// many times to fill it. An error reply of the agent is returned as it came.
func (s *Service) ListTasks(ctx context.Context, scope Scope, request *wire.Request, agent wire.Dialect, tenant string, send Send) (int, []byte, error) {
	l, err := s.newListing(scope, request, Agent{agent, tenant, send})
	if err != nil {
		return 0, nil, err
	}
	if !scope.Shared {
		return l.answer(l.private(ctx))
	}
	page, whole, err := l.shared(ctx)
	if err == nil && whole.body != nil {
		return whole.status, whole.body, nil
	}
	return l.answer(page, err)
}

// listing is one call to list tasks.
type listing struct {
	*Service
	scope   Scope
	request *wire.Request
	query   a2a.ListTasksRequest
	agent   Agent
	// merged is set for a part of a list that spans targets, whose query is not the caller's own.
	merged bool
}

func (s *Service) newListing(scope Scope, request *wire.Request, agent Agent) (listing, error) {
	params, err := request.Decode()
	if err != nil {
		return listing{}, err
	}
	query := params.(*a2a.ListTasksRequest)
	return listing{Service: s, scope: scope, request: request, query: *query, agent: agent}, nil
}

// agentReply is a reply as the agent gave it.
type agentReply struct {
	status int
	body   []byte
}

// agentRefusal is the agent's error reply, which the caller gets.
type agentRefusal agentReply

func (agentRefusal) Error() string { return "the agent answered with an error" }

// answer gives the reply to a listing that has ended in a page or in an error.
func (l *listing) answer(page wire.TaskPage, err error) (int, []byte, error) {
	if refused, ok := errors.AsType[agentRefusal](err); ok {
		return refused.status, refused.body, nil
	}
	if err != nil {
		return 0, nil, err
	}
	body, err := page.Encode(l.agent.Dialect, l.request.ID)
	return http.StatusOK, body, err
}

// shared gives the agent's own page, less the tasks that were someone else's
// before the agent began to share. If there are none, it also gives the reply whole.
func (l *listing) shared(ctx context.Context) (page wire.TaskPage, whole agentReply, err error) {
	out, err := l.encode(wire.ListTasks, &l.query)
	if l.agent.Dialect == l.request.Dialect && !l.merged {
		out, err = l.request.Forward(l.agent.Tenant)
	}
	if err != nil {
		return page, agentReply{}, err
	}
	page, reply, err := l.fetch(out)
	if err != nil {
		return page, agentReply{}, err
	}
	listed := len(page.Tasks)
	if page.Tasks, err = l.keep(ctx, page.Tasks); err != nil {
		return page, agentReply{}, err
	}
	if len(page.Tasks) == listed {
		return page, reply, nil
	}
	page.TotalSize = max(page.TotalSize-(listed-len(page.Tasks)), len(page.Tasks))
	return page, agentReply{}, nil
}

func (l *listing) private(ctx context.Context) (page wire.TaskPage, err error) {
	size := cmp.Or(l.query.PageSize, defaultPageSize)
	if size > maxPageSize {
		return page, errPageSize
	}
	var from cursor
	if err := l.openToken(cursorPurpose, l.cursorBinding(), &from); err != nil {
		return page, err
	}
	if l.query.ContextID != "" {
		conversation := ref{contextKind, l.query.ContextID}
		standings, err := l.standings(ctx, l.scope, []ref{conversation})
		if err != nil || !standings[conversation].isMine() {
			return wire.TaskPage{PageSize: size}, unavailable(err, notContacted)
		}
	}
	if from.Recorded {
		return l.fromRecords(ctx, from, size, nil)
	}
	found, err := l.scan(ctx, from, size)
	if err != nil {
		return page, err
	}
	if found.tooLong {
		return l.fromRecords(ctx, from, size, found.seen)
	}
	page = wire.TaskPage{Tasks: found.tasks, PageSize: size, TotalSize: from.Listed + found.count}
	if found.next != nil {
		found.next.Listed = from.Listed + len(found.tasks)
		page.NextPageToken, err = l.sealCursor(*found.next)
	}
	return page, err
}

func (l *listing) encode(operation wire.Operation, params any) (wire.Outbound, error) {
	return wire.EncodeRequest(l.agent.Dialect, operation, l.request.ID, params, l.agent.Tenant)
}

// fetch gives one of the agent's pages, and the reply that holds it.
func (l *listing) fetch(out wire.Outbound) (page wire.TaskPage, reply agentReply, err error) {
	if reply.status, reply.body, err = l.agent.Send(out); err != nil {
		return page, reply, err
	}
	if reply.status >= http.StatusMultipleChoices || wire.DecodeError(reply.body) != nil {
		return page, reply, agentRefusal(reply)
	}
	page, err = wire.ReadTaskPage(l.agent.Dialect, reply.body)
	return page, reply, err
}

// keep leaves the tasks that the caller may see.
func (l *listing) keep(ctx context.Context, tasks []wire.ListedTask) ([]wire.ListedTask, error) {
	entries := each.Map(tasks, func(task wire.ListedTask) entry {
		return entry{tasks: refsOf(taskKind, task.ID), contexts: refsOf(contextKind, task.ContextID)}
	})
	visible, err := l.sift(ctx, l.scope, entries, false)
	if err != nil {
		return nil, err
	}
	kept := tasks[:0]
	for i, task := range tasks {
		if visible[i] && (task.ID != "" || l.scope.Shared) {
			kept = append(kept, task)
		}
	}
	return kept, nil
}
