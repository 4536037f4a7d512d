package change

import (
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

// Check fails with [fault.Stale] unless the object may be changed.
func (h *Hub) Check(ctx context.Context, pre *Precondition) error {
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
	return fault.New(fault.Stale, "It has changed since you read it, so nothing was stored. Look at it again, then repeat your change.")
}

// guarded runs write under the context's precondition, if it has one.
func (h *Hub) guarded(ctx context.Context, write func(context.Context) error) error {
	pre, _ := ctx.Value(preconditionKey{}).(*Precondition)
	if pre == nil {
		return write(ctx)
	}
	ctx = WithPrecondition(ctx, nil) // A change inside this one sees its writes.
	if err := h.Check(ctx, pre); err != nil {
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
	return h.db.CreateCode(ctx, code)
}

// receipt is keyed, as a submission may hold a secret.
func (h *Hub) receipt(pre *Precondition, result Version) []byte {
	mac := hmac.New(sha256.New, h.db.DeriveKey(submissionPurpose))
	mac.Write([]byte(result.Tag() + pre.Submission))
	return mac.Sum(nil)
}
