package pipeline

import (
	"cmp"
	"compress/flate"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
	"time"

	"portico/gateway/egress"
	"portico/gateway/fault"
	"portico/gateway/limit"
	"portico/gateway/wire"
)

// reply is what an agent answered: a body, or a stream of events.
type reply struct {
	status      int
	header      http.Header
	contentType string
	body        []byte
	events      iter.Seq2[wire.Event, error]
	source      io.ReadCloser
}

// receive goes by the reply's content type, whatever kind of call it answers.
func (c *call) receive(response *http.Response) error {
	c.reply = reply{status: response.StatusCode, header: response.Header, contentType: response.Header.Get("Content-Type"), source: response.Body}
	if response.StatusCode < http.StatusOK {
		return badResponse("The agent answered with status %d, which A2A does not use.", response.StatusCode)
	}
	body, length, err := c.decoded(response)
	if err != nil {
		return err
	}
	if isEventStream(c.reply.contentType) {
		c.reply.events = c.eventsOf(body)
		return nil
	}
	c.record.Timings.FirstEvent = c.record.Elapsed()
	if c.reply.body, err = c.memory.Reply.Read(c.ctx, body, length, int64(c.options.MaxBody)); err != nil {
		return c.explainRead(err)
	}
	return nil
}

func isEventStream(contentType string) bool {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.EqualFold(strings.TrimSpace(mediaType), wire.EventStreamType)
}

// decoded undoes compression, which Portico never asks for but some agents apply.
func (c *call) decoded(response *http.Response) (body io.Reader, length int64, err error) {
	switch encoding := strings.ToLower(response.Header.Get("Content-Encoding")); {
	case encoding == "" || encoding == "identity" || response.ContentLength == 0:
		return listener{c}, response.ContentLength, nil
	case encoding == "gzip" || encoding == "x-gzip":
		if body, err = gzip.NewReader(listener{c}); err != nil {
			return nil, 0, c.explainRead(err)
		}
		return body, -1, nil
	default:
		return nil, 0, badResponse("The agent's reply is encoded as %.20q. Have it send plain or gzip bodies.", encoding)
	}
}

func (c *call) eventsOf(body io.Reader) iter.Seq2[wire.Event, error] {
	return func(yield func(wire.Event, error) bool) {
		metered := c.memory.Reply.Meter(c.ctx, body)
		reader := wire.NewEventReader(metered, int(c.options.MaxBody))
		for {
			event, err := reader.Next()
			if err == io.EOF { //nolint:errorlint // Only the bare value is an orderly end.
				return
			}
			if err != nil {
				yield(event, c.explainRead(err))
				return
			}
			if !yield(event, nil) {
				return
			}
			metered.Reset()
		}
	}
}

func (c *call) explainRead(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case corrupt, errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return badResponse("The agent's reply says that it is gzip, and cannot be decoded. Have it send plain bodies.").Because(err)
	case errors.Is(err, limit.ErrTooLarge), errors.Is(err, wire.ErrEventTooLarge):
		return badResponse("The agent sent a reply or an event larger than %s. Have it return large files by URL.", c.options.MaxBody)
	case errors.Is(err, limit.ErrNoRoom):
		return limit.Overloaded("The agent was contacted, and its reply was dropped.")
	}
	return egress.Explain(err)
}

func badResponse(format string, args ...any) *fault.Error {
	return fault.New(fault.AgentBadResponse, format, args...)
}

func (c *call) closeReply() {
	if c.reply.source != nil {
		_ = c.reply.source.Close()
	}
	if c.silence != nil {
		c.silence.Stop()
	}
	c.reply = reply{}
	c.memory.Reply.Release()
}

func (c *call) silenceLimit() time.Duration {
	return cmp.Or(time.Duration(c.remote.TimeoutSeconds)*time.Second, c.options.SilenceTimeout)
}

// expectSound starts the clock on the agent's silence.
func (c *call) expectSound() {
	if c.silence != nil {
		c.silence.Reset(c.silenceLimit())
		return
	}
	c.silence = time.AfterFunc(c.silenceLimit(), func() {
		c.cancel(fault.New(fault.AgentTimeout, "The agent was silent for %s. It may still be working; raise its timeoutSeconds if it needs longer.",
			c.silenceLimit()).Because(fmt.Errorf("no sound from %s", egress.Origin(c.endpoint.Target.URL))))
	})
}

// listener reads the agent's reply. Only time spent waiting for the agent counts
// as silence, not time spent on a slow caller.
type listener struct{ *call }

func (l listener) Read(into []byte) (int, error) {
	l.expectSound()
	defer l.silence.Stop()
	return l.reply.source.Read(into)
}
