package tunnel

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/hashicorp/yamux"

	"portico/gateway/socket"
)

const copyBufferSize = 16 << 10

// DialFunc makes a connection that the far end asked for. A [DialError] or
// [ErrLinkLost] reaches that end as it is; any other error arrives as [Unreachable].
type DialFunc func(ctx context.Context, address string) (net.Conn, error)

// Serve makes the connections that the far end asks for, until the link or the
// context ends. It leaves the link closed.
func (l *Link) Serve(ctx context.Context, gate *Gate, dial DialFunc) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer l.Close()
	for {
		stream, err := l.session.AcceptStreamWithContext(ctx)
		if err != nil {
			return
		}
		go l.serveStream(ctx, stream, gate, dial)
	}
}

func (l *Link) serveStream(ctx context.Context, stream *yamux.Stream, gate *Gate, dial DialFunc) {
	defer func() { _ = stream.Close() }()
	var asked request
	if readMessage(stream, &asked) != nil {
		return
	}
	if asked.Draining {
		l.noteDrain()
		return
	}
	if !gate.enter() {
		return
	}
	defer gate.leave()
	destination, err := dial(ctx, asked.Address)
	if errors.Is(err, ErrLinkLost) {
		return
	} else if err != nil {
		_ = writeMessage(stream, answer{Failure: asDialError(err)})
		return
	}
	hangUp := func() { _ = destination.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	if writeMessage(stream, answer{}) == nil {
		go carryReplies(stream, destination)
		carryRequests(destination, stream)
	}
}

func asDialError(err error) *DialError {
	if known, ok := errors.AsType[*DialError](err); ok {
		return known
	}
	if socket.Exhausted(err) {
		return &DialError{Failure: Overloaded, Detail: err.Error()}
	}
	return &DialError{Failure: Unreachable, Detail: err.Error()}
}

// carryRequests returns when the asking end has closed the stream.
func carryRequests(destination net.Conn, stream *yamux.Stream) {
	buffer := make([]byte, copyBufferSize)
	for {
		n, err := stream.Read(buffer)
		if err != nil {
			return
		}
		_ = destination.SetWriteDeadline(time.Now().Add(stallLimit))
		if _, err := destination.Write(buffer[:n]); err != nil {
			// A server may answer and hang up before it has read all; its answer still counts.
			_, _ = io.Copy(io.Discard, stream)
			return
		}
	}
}

func carryReplies(stream *yamux.Stream, destination net.Conn) {
	defer func() { _ = stream.Close() }()
	frame := make([]byte, copyBufferSize)
	for {
		n, err := destination.Read(frame[frameHeaderSize:])
		if n > 0 && writeFrame(stream, frame[:frameHeaderSize+n]) != nil {
			return
		}
		if errors.Is(err, io.EOF) {
			_ = writeFrame(stream, frame[:frameHeaderSize])
		}
		if err != nil {
			return
		}
	}
}
