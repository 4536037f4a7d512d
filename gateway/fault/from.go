package fault

import (
	"errors"

	"portico/db"
)

// From finds the kind of any error. One of no known kind becomes Internal, with
// a message that gives nothing away; log its Cause.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	switch {
	case errors.Is(err, db.ErrNotFound):
		return New(NotFound, "It does not exist, or it was just deleted.")
	case errors.Is(err, db.ErrConflict):
		return New(Conflict, "That name is already taken. Choose another.")
	case errors.Is(err, db.ErrReferenced):
		return New(Conflict, "It is still in use, or it refers to something that was deleted. Remove what depends on it, and try again.")
	case errors.Is(err, db.ErrBadValue):
		return New(InvalidInput, "A value holds characters that cannot be stored. Remove them, and try again.")
	case errors.Is(err, db.ErrUnconfirmed):
		return New(StorageUnavailable, "Portico's database did not confirm the change, which may have been stored. "+
			"Check before you try again.").Because(err)
	case errors.Is(err, db.ErrUnavailable):
		return New(StorageUnavailable, "Portico's database is full, locked or out of reach, and nothing was changed. Try again shortly.").Because(err)
	}
	return New(Internal, "Something went wrong in Portico. Its log has the cause.").Because(err)
}

// Is reports whether err is of the given kind.
func Is(err error, reason Reason) bool { return err != nil && From(err).Reason == reason }

// All lists the errors that errors.Join gathered, or the one error.
func All(err error) []*Error {
	switch wrapper := err.(type) { //nolint:errorlint // This walks the tree itself.
	case nil:
		return nil
	case *Error:
		return []*Error{wrapper}
	case interface{ Unwrap() []error }:
		if _, known := errors.AsType[*Error](err); known {
			var all []*Error
			for _, member := range wrapper.Unwrap() {
				all = append(all, All(member)...)
			}
			return all
		}
	case interface{ Unwrap() error }:
		if inner := All(wrapper.Unwrap()); len(inner) > 1 {
			return inner
		}
	}
	return []*Error{From(err)}
}
