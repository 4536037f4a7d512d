package ownership

import (
	"context"
	"slices"

	"portico/gateway/each"
	"portico/gateway/wire"
)

// An id is stored at the destination of the target that gave it, so its owner's row also says where it
// lives, and costs a call nothing more. Where tasks are shared, a pin stands in for that row.
const (
	taskPin    kind = 'p'
	contextPin kind = 'q'
	// pinHolder owns every pin.
	pinHolder int64 = 1
)

func (r ref) pin() ref {
	if r.kind == contextKind {
		return ref{contextPin, canonicalID(r.id)}
	}
	return ref{taskPin, r.id}
}

// At narrows a scope whose Current has every target of an agent to one of them.
func (s Scope) At(target int) Scope {
	all := s.Current
	s.Current, s.Peers = all[target:target+1], slices.Concat(all[:target], all[target+1:])
	s.Pinned = true
	return s
}

// Location is where the work that a request names is.
type Location struct {
	// Target indexes the scope's Current, if Found.
	Target int
	Found  bool
	// Sought is a task whose target is not on record, and which the caller may well be allowed.
	// Owned says that nothing but its place is in doubt.
	Sought string
	Owned  bool
	// Conversation is the first context that the request names, if any.
	Conversation string
}

// Locate finds the target that began a request's task or, failing that, its conversation. The scope's
// Current has every target. It admits nothing: that is for [Service.Check], at the target.
func (s *Service) Locate(
	ctx context.Context, scope Scope, request *wire.Request, conversations []string,
) (at Location, _ error) {
	n := namedBy(request, conversations)
	task, contexts := refsOf(taskKind, request.TaskID()), append(refsOf(contextKind, request.ContextID), n.contexts...)
	refs := slices.Concat(task, contexts, n.tasks, n.chosen, n.bare)
	if len(refs) == 0 {
		return at, nil
	}
	keys := scope.keys(scope.Current, refs...)
	for _, r := range refs {
		keys = append(keys, scope.keys(scope.Current, r.pin())...)
	}
	rows, err := s.DB.FindOwnerships(ctx, bytesOf(keys))
	if err != nil {
		return at, unavailable(err, notContacted)
	}
	if len(contexts) > 0 {
		at.Conversation = canonicalID(contexts[0].id)
	}
	stored := holdersOf(rows)
	at.Target, at.Found = stored.locate(scope, refs)
	if _, found := stored.locate(scope, task); len(task) == 0 || found {
		return at, nil
	}
	return at, s.seek(ctx, scope, task[0], &at)
}

// locate goes by the first of the refs that some target has. Of several targets that gave the same id, it
// takes the one that has the next ref too, and then the one that gave it last.
func (h holders) locate(scope Scope, refs []ref) (target int, found bool) {
	var best []int64
	owner := scope.owner()
	for i, destination := range scope.Current {
		rank, latest := make([]int64, len(refs), len(refs)+1), int64(0)
		for j, r := range refs {
			row, held := h[scope.key(destination, r.kind, r.id)]
			if pin := r.pin(); !held || row.Owner != owner {
				row, held = h[scope.key(destination, pin.kind, pin.id)]
			}
			if held {
				if rank[j] = 1; latest == 0 {
					latest = row.UsedAt.UnixMicro()
				}
			}
		}
		if rank = append(rank, latest); latest != 0 && slices.Compare(rank, best) > 0 {
			target, best = i, rank
		}
	}
	return target, best != nil
}

// seek has the targets asked only about a task that Check might pass.
func (s *Service) seek(ctx context.Context, scope Scope, task ref, at *Location) error {
	sender := ref{senderKind, scope.PrincipalID}
	found, err := s.standings(ctx, scope, []ref{task, sender})
	if err != nil {
		return unavailable(err, notContacted)
	}
	at.Owned = found[task].isMine() || scope.Shared && found[task].isFree()
	if at.Owned || found[task].isFree() && found[sender].isMine() {
		at.Sought = task.id
	}
	return nil
}

// atPeers is the standing of an id that its own target has no row for. It is never renewed
// here, which would move it, unless the call is new work that another target missed.
func (s *Service) atPeers(scope Scope, owner int64, r ref, stored holders) (found standing) {
	for _, k := range scope.keys(scope.Peers, r) {
		found = max(found, s.standingAt(k, owner, stored))
	}
	switch {
	case !found.isMine():
		return found
	case scope.listing && r.kind == taskKind:
		return unowned // This target's task of that id is another.
	case scope.NewWork:
		return found.elsewhere()
	}
	return mine
}

// pin returns once the refs are on record as living at the scope's target.
func (s *Service) pin(ctx context.Context, scope Scope, refs []ref, contact string) error {
	_, keys := s.notRecent(scope, pinHolder, each.Map(refs, ref.pin))
	if len(keys) == 0 {
		return nil
	}
	now := s.now()
	if _, err := s.committer.commit(ctx, keys, nil, pinHolder, now); err != nil {
		return unavailable(err, contact)
	}
	for _, k := range keys {
		s.recent.put(k, pinHolder, now)
	}
	return nil
}

// pin keeps the ids that a reply about shared tasks gives with its target.
func (r *Replies) pin(ctx context.Context, summary wire.Summary) error {
	if !r.request.StartsWork && summary.State == "" {
		return nil
	}
	refs := append(refsOf(taskKind, summary.TaskID), refsOf(contextKind, summary.ContextID, summary.SessionID)...)
	err := r.service.pin(ctx, r.scope, refs, replyWithheld)
	r.pinned = r.pinned || err == nil && summary.TaskID != ""
	return err
}

// AwaitsPin reports whether a stream of shared tasks must still have its events passed before they are delivered.
func (r *Replies) AwaitsPin() bool { return r.scope.Pinned && !r.pinned }

// HasTask asks the agent whether it has a task.
func (a Agent) HasTask(id string) (bool, error) {
	summary, err := a.getTask(id)
	return summary.TaskID == id, err
}
