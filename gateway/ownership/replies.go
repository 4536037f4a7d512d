package ownership

import (
	"cmp"
	"context"
	"slices"
	"time"

	"portico/gateway/each"
	"portico/gateway/wire"
)

// recheckAfter bounds how long a stream goes on if word of a repeated id is lost.
const recheckAfter = 30 * time.Second

// RepeatNotice is for the trace of a call that met a repeated id.
const RepeatNotice = "the agent repeats ids: it gave this task's or context's id to two callers, so nobody can use " +
	"that id again. Have the agent make ids that never repeat, such as UUIDs."

// Replies guards what the agent answers to one request: a reply, or each event of a stream.
type Replies struct {
	// Repeated is set once the agent is seen to have given one id to two callers.
	Repeated bool

	service *Service
	scope   Scope
	request *wire.Request
	// last holds the ids of the latest event, which the next most often repeats.
	last struct{ task, context, session string }
	// repeats are the ids that this caller was given second.
	repeats []ref
	// watched is the task that must stay the caller's for the replies to go on.
	watched     string
	seenRepeats uint64
	checkedAt   time.Time
	// pinned is set once a shared task is on record as its target's.
	pinned bool
}

// Replies must be called before [Service.Check], so that no repeat falls between them.
func (s *Service) Replies(scope Scope, request *wire.Request) Replies {
	r := Replies{service: s, scope: scope, request: request, seenRepeats: s.repeats.Load(), checkedAt: s.now()}
	if request.Operation.NeedsTask() {
		r.watched = request.TaskID()
	}
	return r
}

// Pass returns a reply or an event once the ids that it gives the caller are
// committed, less any listed items that are not the caller's. It returns
// [wire.ErrTaskNotFound] for one that shows someone else's work.
func (r *Replies) Pass(ctx context.Context, summary wire.Summary, data []byte) ([]byte, error) {
	if r.request.Operation == "" && !r.request.StartsWork && summary.State == "" {
		summary.TaskID = "" // Much else has an id and a status. passExtra tells them apart.
	}
	if !r.scope.Shared {
		if err := r.recheck(ctx); err != nil {
			return nil, err
		}
		if err := r.record(ctx, summary); err != nil {
			return nil, err
		}
	} else if r.scope.Pinned {
		if err := r.pin(ctx, summary); err != nil {
			return nil, err
		}
	}
	if r.request.Operation == "" {
		return r.passExtra(ctx, data)
	}
	return data, nil
}

// recheck ends the replies about a task whose id the agent has since given to someone else.
func (r *Replies) recheck(ctx context.Context) error {
	s := r.service
	repeats, now := s.repeats.Load(), s.now()
	isTold := repeats != r.seenRepeats
	if r.watched == "" || !isTold && now.Sub(r.checkedAt) < recheckAfter {
		return nil
	}
	r.seenRepeats, r.checkedAt = repeats, now
	task := ref{taskKind, r.watched}
	found, err := s.standings(ctx, r.scope, []ref{task})
	switch {
	case err != nil && isTold:
		return unavailable(err, replyWithheld)
	case found[task].isTaken():
		r.Repeated = true
		return wire.ErrTaskNotFound
	}
	return nil
}

func (r *Replies) record(ctx context.Context, summary wire.Summary) error {
	last, next := r.last, r.last
	next.task, next.context = cmp.Or(summary.TaskID, last.task), cmp.Or(summary.ContextID, last.context)
	if next.session = cmp.Or(summary.SessionID, last.session); next == last {
		return nil
	}
	r.last = next
	if summary.TaskID == last.task && last.task != "" && last.context != "" && next.context != last.context {
		if err := r.checkMoved(ctx, next.context); err != nil {
			return err
		}
	}
	e := entry{tasks: refsOf(taskKind, summary.TaskID), contexts: refsOf(contextKind, summary.ContextID, summary.SessionID)}
	var err error
	if r.request.StartsWork {
		err = r.noteAnswer(ctx, e.refs())
	} else {
		err = r.service.admit(ctx, r.scope, e)
	}
	if summary.TaskID != "" && !slices.Contains(r.repeats, ref{taskKind, summary.TaskID}) {
		r.watched = summary.TaskID
	}
	return err
}

// checkMoved is for a task that changes its context within a stream. The agent
// may have used the id again for a message whose own answer is still on its way.
func (r *Replies) checkMoved(ctx context.Context, contextID string) error {
	conversation := ref{contextKind, contextID}
	found, err := r.service.standings(ctx, r.scope, []ref{conversation})
	switch is := found[conversation]; {
	case err != nil:
		return unavailable(err, replyWithheld)
	case is.isMine(), r.request.StartsWork && is != theirs:
		return nil
	}
	r.Repeated = true
	return wire.ErrTaskNotFound
}

func (r *Replies) noteAnswer(ctx context.Context, refs []ref) error {
	checked := namedBy(r.request, nil).used()
	refs = slices.DeleteFunc(refs, func(given ref) bool {
		return slices.Contains(checked, given) || slices.Contains(r.repeats, given)
	})
	repeats, err := r.service.note(ctx, r.scope, refs)
	r.repeats, r.Repeated = append(r.repeats, repeats...), r.Repeated || len(repeats) > 0
	return err
}

// passExtra holds a method that A2A does not define to the rules of those that it does.
func (r *Replies) passExtra(ctx context.Context, data []byte) ([]byte, error) {
	reply, err := r.request.ReadExtraReply(data)
	if err != nil {
		return nil, err
	}
	if err := r.service.admit(ctx, r.scope, r.unseen(reply.IDs)); err != nil {
		return nil, err
	}
	entries := each.Map(reply.Items, func(item wire.ExtraItem) entry { return r.unseen(item.IDs) })
	visible, err := r.service.sift(ctx, r.scope, entries, r.request.StartsWork)
	if err != nil {
		return nil, err
	}
	var hidden []wire.ExtraItem
	for i, item := range reply.Items {
		if !visible[i] {
			hidden = append(hidden, item)
		}
	}
	if len(hidden) == 0 {
		return data, nil
	}
	return reply.Without(hidden), nil
}

// unseen leaves out the ids that need no look-up: the sender gets its answer even
// if that repeats an id, and a stream names its task in every event.
func (r *Replies) unseen(ids wire.IDs) entry {
	isRepeat := func(id ref) bool { return slices.Contains(r.repeats, id) }
	e := entryOf(ids)
	e.tasks, e.contexts = slices.DeleteFunc(e.tasks, isRepeat), slices.DeleteFunc(e.contexts, isRepeat)
	e.mentioned = slices.DeleteFunc(e.mentioned, func(id ref) bool { return id.id == r.last.task })
	return e
}
