package change

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"slices"
	"time"

	"portico/db"
	"portico/gateway/fault"
)

// A saved submission is remembered as a code, which replicas share and which expires.
const (
	submissionPurpose = "saved form"
	submissionLife    = time.Hour
)

// A Precondition lets a change through only while its object is as the editor last saw it.
type Precondition struct {
	// Find reads the object, as the editor.
	Find func(context.Context) (any, error)
	// Tags are those of the versions that may be changed. "*" stands for any.
	Tags []string
	// Submission, if set, is all that a form sent. It may be sent again for as long
	// as the object is as it left it: a second click overwrites nobody.
	Submission string
	// Found is the version at the last check, and nil before the first.
	Found Version
}

type preconditionKey struct{}

// WithPrecondition has the hub check pre in each change made with the context, once it holds the lock.
func WithPrecondition(ctx context.Context, pre *Precondition) context.Context {
	return context.WithValue(ctx, preconditionKey{}, pre)
}

// PreconditionOf returns nil if the context has none.
func PreconditionOf(ctx context.Context) *Precondition {
	pre, _ := ctx.Value(preconditionKey{}).(*Precondition)
	return pre
}

// CheckUnstored gives the outcome of an edit, unless that ended before it took the
// lock and is stale: that may be why it failed, or had nothing to change.
func (h *Hub) CheckUnstored(ctx context.Context, outcome error) error {
	pre := PreconditionOf(ctx)
	if pre == nil || pre.Found != nil || fault.Is(outcome, fault.PermissionDenied) {
		return outcome
	}
	return cmp.Or(h.check(ctx, pre), outcome)
}

// check fails with [fault.Stale] unless the object may be changed.
func (h *Hub) check(ctx context.Context, pre *Precondition) error {
	object, err := pre.Find(ctx)
	if err != nil {
		return err
	}
	pre.Found = VersionOf(object)
	if slices.Contains(pre.Tags, "*") || slices.Contains(pre.Tags, pre.Found.Tag()) {
		return nil
	}
	if pre.Submission != "" {
		if _, err := h.db.FindCode(ctx, submissionPurpose, h.receipt(pre, pre.Found)); !errors.Is(err, db.ErrNotFound) {
			return err
		}
	}
	return fault.New(fault.Stale, "It has changed since you read it, so nothing was stored. Read it again first.")
}

// guarded runs write under the context's precondition, if it has one.
func (h *Hub) guarded(ctx context.Context, write func(context.Context) error) error {
	pre := PreconditionOf(ctx)
	if pre == nil {
		return write(ctx)
	}
	ctx = WithPrecondition(ctx, nil) // A change inside this one sees its writes.
	if err := h.check(ctx, pre); err != nil {
		// Only write knows who may edit, and that refusal comes first (RFC 9110, section 13.2.1).
		// Either error rolls back what it stores.
		if fault.Is(err, fault.Stale) {
			if refusal := write(ctx); fault.Is(refusal, fault.PermissionDenied) {
				return refusal
			}
		}
		return err
	}
	if err := write(ctx); err != nil || pre.Submission == "" {
		return err
	}
	saved, err := pre.Find(ctx)
	if fault.Is(err, fault.NotFound) || fault.Is(err, fault.PermissionDenied) {
		return nil // The change renamed it, or put it out of the editor's reach.
	} else if err != nil {
		return err
	}
	code := db.Code{Hash: h.receipt(pre, VersionOf(saved)), Purpose: submissionPurpose}
	code.ExpiresAt.Time = time.Now().Add(submissionLife)
	if err := h.db.SpendCode(ctx, code.Hash); err != nil && !errors.Is(err, db.ErrNotFound) {
		return err
	}
	return h.db.Create(ctx, code)
}

// receipt is keyed, as a submission may hold a secret.
func (h *Hub) receipt(pre *Precondition, result Version) []byte {
	mac := hmac.New(sha256.New, h.db.DeriveKey(submissionPurpose))
	mac.Write([]byte(result.Tag() + pre.Submission))
	return mac.Sum(nil)
}
