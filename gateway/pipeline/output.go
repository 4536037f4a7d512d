package pipeline

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"portico/gateway/limit"
	"portico/gateway/wire"
)

// writeChunk is how much a caller must take within its patience, so that a slow
// link can carry a large reply and a stalled one cannot hold it.
const writeChunk = 256 << 10

var errCallerGone = errors.New("the caller left, or stopped reading")

// output writes one reply to the caller.
type output struct {
	http.ResponseWriter
	patience time.Duration
	// status is zero until the reply has begun.
	status int
	// memory is what the call holds while it waits for its caller.
	memory      *limit.Account
	interrupted atomic.Bool
}

// Interrupt implements limit.Interrupter.
func (o *output) Interrupt() {
	o.interrupted.Store(true)
	_ = http.NewResponseController(o.ResponseWriter).SetWriteDeadline(time.Now())
}

func (o *output) start(status int, contentType string) {
	header := o.Header()
	header["Content-Type"] = nil // Left out, net/http would guess one from the body.
	if contentType != "" {
		header["Content-Type"] = []string{contentType}
	}
	if isEventStream(contentType) {
		header.Set("Cache-Control", "no-cache")
		header.Set("X-Accel-Buffering", "no")
	}
	o.status = status
	o.WriteHeader(status)
}

// respond writes a whole reply.
func (o *output) respond(answer wire.Response) error {
	if len(answer.Body) > 0 {
		o.Header()["Content-Length"] = []string{strconv.Itoa(len(answer.Body))}
	}
	o.start(answer.Status, answer.ContentType)
	o.memory.BeginDelivery(o)
	defer o.memory.EndDelivery()
	return o.write(answer.Body)
}

// send writes part of a stream, and flushes it.
func (o *output) send(data []byte) error {
	o.memory.BeginDelivery(o)
	defer o.memory.EndDelivery()
	control := http.NewResponseController(o.ResponseWriter)
	if o.write(data) != nil || control.Flush() != nil {
		return errCallerGone
	}
	_ = control.SetWriteDeadline(time.Time{}) // A stream has no total deadline.
	return nil
}

func (o *output) write(data []byte) error {
	for chunk := range slices.Chunk(data, writeChunk) {
		_ = http.NewResponseController(o.ResponseWriter).SetWriteDeadline(time.Now().Add(o.patience))
		if o.interrupted.Load() {
			return errCallerGone
		}
		if _, err := o.Write(chunk); err != nil {
			return errCallerGone
		}
	}
	return nil
}
