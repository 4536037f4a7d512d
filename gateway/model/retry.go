package model

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// A request that may succeed later is tried this often, unless told to wait longer than maxRetryWait.
const (
	maxAttempts  = 3
	maxRetryWait = 10 * time.Second
)

// retry repeats a request for as long as its failure is transient.
func retry(ctx context.Context, attempt func() (Reply, error)) (Reply, error) {
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: time.Second / 3, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: maxRetryWait,
	}
	reply, err := backoff.Retry(ctx, func() (Reply, error) {
		reply, err := attempt()
		switch failed, ok := errors.AsType[*failure](err); {
		case !ok || !failed.transient || failed.wait > maxRetryWait:
			return reply, backoff.Permanent(err)
		case failed.wait > 0:
			return reply, backoff.RetryAfter(failed.wait, err)
		}
		return reply, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(maxAttempts))
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return reply, context.Cause(ctx)
	}
	return reply, backoff.AsRetryError(err).LastErr
}

// isTransient is openai-go's rule.
func isTransient(response *http.Response) bool {
	if told, err := strconv.ParseBool(response.Header.Get("X-Should-Retry")); err == nil {
		return told
	}
	status := response.StatusCode
	return status == http.StatusRequestTimeout || status == http.StatusConflict ||
		status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// retryAfter is zero if the response names no wait.
func retryAfter(header http.Header) time.Duration {
	for _, text := range []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s"} {
		if wait, err := time.ParseDuration(text); err == nil {
			return max(wait, 0)
		}
	}
	if moment, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(moment), 0)
	}
	return 0
}
