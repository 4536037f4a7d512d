package ownership

import (
	"errors"

	"portico/gateway/wire"
)

// refusal is [wire.ErrTaskNotFound] to the caller. Its own text is for the trace.
type refusal string

func (refusal) Error() string { return wire.ErrTaskNotFound.Error() }
func (refusal) Unwrap() error { return wire.ErrTaskNotFound }

const (
	errTheirTask    refusal = "the request names a task that belongs to another caller."
	errTheirContext refusal = "the request names a context or a session that belongs to another caller. " +
		"Callers who are meant to share one need the agent's sharedTasks."
	errRepeatedID refusal = "the request names a task, a context or a session whose id the agent gave to two callers, " +
		"so nobody can use it. Have the agent make ids that never repeat, such as UUIDs."
	errUnknownTask refusal = "the request names a task that Portico has no record of at this agent. It may be " +
		"mistyped, be another agent's, have been made around Portico, or be older than --task-retention."
	errTooManyUnknown refusal = "the request names more tasks without an owner than Portico asks the agent about."
	errOutsideContext refusal = "the request names a task that has no owner, and the agent has it in a context " +
		"that is not this caller's."
	errLostRace     refusal = "another caller claimed the same new context or task at the same moment."
	errForeignReply refusal = "the agent's reply shows a task or a context that is not this caller's."
)

// Why explains a refusal to those who may read traces. It is empty for any other error.
func Why(err error) string {
	why, _ := errors.AsType[refusal](err)
	return string(why)
}

// whyTaken explains the first of some refs, which must be taken.
func (s standings) whyTaken(taken []ref) refusal {
	switch first := taken[0]; {
	case s[first] == repeated:
		return errRepeatedID
	case first.kind == taskKind:
		return errTheirTask
	}
	return errTheirContext
}
