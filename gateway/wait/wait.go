// Package wait waits no longer than a context lasts.
package wait

import (
	"context"
	"time"
)

// For waits until a channel gives a value or is closed. It is false if ctx ends first.
func For[T any](ctx context.Context, c <-chan T) bool {
	select {
	case <-c:
		return true
	case <-ctx.Done():
		return false
	}
}

// Sleep waits for a length of time. It is false if ctx ends first.
func Sleep(ctx context.Context, length time.Duration) bool { return For(ctx, time.After(length)) }
