package wire

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"portico/gateway/wire/rawjson"
)

// ErrEventTooLarge ends a stream at an event that is larger than the limit.
var ErrEventTooLarge = errors.New("a stream event is larger than the limit")

// idleBuffer is all that a quiet stream holds: thousands are open at once.
const idleBuffer = 2 << 10

// Event is one piece of an event stream. Its slices are valid until the next
// call of [EventReader.Next].
type Event struct {
	// Raw is the piece as it was sent. A stream is the sum of its pieces.
	Raw []byte
	// Data is the payload. It is empty in comments and other pieces that only
	// keep the line alive.
	Data []byte
}

// EventReader splits Server-Sent Events, whose lines end in LF, CRLF or CR.
type EventReader struct {
	source io.Reader
	limit  int
	err    error

	// buffer holds unreleased bytes from start on. The current line begins at
	// line, and has no end before searched.
	buffer                []byte
	start, line, searched int
	// afterCR is set when a line ended in a CR whose LF may be yet to come.
	afterCR bool
}

// NewEventReader reads events of up to limit bytes each.
func NewEventReader(source io.Reader, limit int) *EventReader {
	return &EventReader{source: source, limit: limit}
}

// Next returns each event as soon as it is whole, and a comment between events
// as soon as its line is. The end of the stream is [io.EOF]; an end in the middle
// of an event is [io.ErrUnexpectedEOF].
func (r *EventReader) Next() (Event, error) {
	for {
		whole := r.findEnd()
		switch {
		case r.searched-r.start > r.limit:
			return Event{}, ErrEventTooLarge
		case whole:
			return r.release(), nil
		case r.err == nil:
			r.fill()
		case !errors.Is(r.err, io.EOF) || r.start == len(r.buffer):
			return Event{}, r.err
		default:
			return r.releaseUnterminated()
		}
	}
}

// findEnd advances line by line, and reports whether a piece ends at r.line.
func (r *EventReader) findEnd() bool {
	if r.afterCR && r.line < len(r.buffer) {
		r.afterCR = false
		if r.buffer[r.line] == '\n' {
			r.line++
			r.searched = r.line
			if r.line-1 == r.start {
				return true
			}
		}
	}
	for {
		length := indexLineEnd(r.buffer[r.searched:])
		if length < 0 {
			r.searched = len(r.buffer)
			return false
		}
		begin, end := r.line, r.searched+length
		r.passLineEnd(end)
		if begin == end || begin == r.start && r.buffer[begin] == ':' {
			return true
		}
	}
}

func (r *EventReader) passLineEnd(end int) {
	r.line = end + 1
	if r.buffer[end] == '\r' {
		if r.afterCR = r.line == len(r.buffer); !r.afterCR && r.buffer[r.line] == '\n' {
			r.line++
		}
	}
	r.searched = r.line
}

// indexLineEnd looks a window at a time, so that a stream that never uses one
// of the two line ends is not searched to its end for every line.
func indexLineEnd(text []byte) int {
	const window = 1 << 10
	for offset := 0; offset < len(text); offset += window {
		part := text[offset:min(offset+window, len(text))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return offset + cr
		}
		if lf >= 0 {
			return offset + lf
		}
	}
	return -1
}

func (r *EventReader) release() Event {
	raw := r.buffer[r.start:r.line:r.line]
	r.start = r.line
	return Event{Raw: raw, Data: dataOf(raw)}
}

// releaseUnterminated passes a last event that lacks only its blank line, as
// some agents send it, and takes anything less for a break.
func (r *EventReader) releaseUnterminated() (Event, error) {
	r.line = len(r.buffer)
	event := r.release()
	if len(event.Data) == 0 {
		return event, nil
	}
	s := rawjson.NewScanner(event.Data)
	if s.Value(); s.Close() != nil {
		r.err = io.ErrUnexpectedEOF
		return Event{}, r.err
	}
	return event, nil
}

func (r *EventReader) fill() {
	pending := r.buffer[r.start:]
	r.line, r.searched = r.line-r.start, r.searched-r.start
	switch {
	case cap(r.buffer) != idleBuffer && len(pending) < idleBuffer/2:
		r.buffer = append(make([]byte, 0, idleBuffer), pending...)
	case r.start > 0:
		r.buffer = r.buffer[:copy(r.buffer, pending)]
	case len(pending) == cap(pending):
		r.buffer = slices.Grow(pending, min(len(pending), r.limit+1-len(pending)))
	}
	r.start = 0
	var n int
	n, r.err = r.source.Read(r.buffer[len(r.buffer):cap(r.buffer)])
	r.buffer = r.buffer[:len(r.buffer)+n]
}
