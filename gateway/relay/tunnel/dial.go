package tunnel

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
)

// maxAddressLength leaves room for the longest DNS name and a port.
const maxAddressLength = 300

// Dial asks the far end for a connection to host:port. It fails with a
// [DialError], with [ErrLinkLost] or with the context's error.
func (l *Link) Dial(ctx context.Context, address string) (net.Conn, error) {
	if len(address) > maxAddressLength {
		return nil, &DialError{Failure: Unresolved, Detail: "the host name is too long"}
	}
	type result struct {
		conn net.Conn
		err  error
	}
	// Opening a stream takes no context, and blocks on a link that is dying.
	opened := make(chan result)
	go func() {
		c, err := l.open(ctx, address)
		select {
		case opened <- result{c, err}:
		case <-ctx.Done():
			if err == nil {
				_ = c.Close()
			}
		}
	}()
	select {
	case r := <-opened:
		return r.conn, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *Link) open(ctx context.Context, address string) (net.Conn, error) {
	stream, err := l.session.OpenStream()
	if err != nil {
		return nil, ErrLinkLost
	}
	c := &conn{Stream: stream, link: l}
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	var reply answer
	switch {
	case writeMessage(stream, request{Address: address}) != nil || readMessage(stream, &reply) != nil:
		err = ErrLinkLost
	case reply.Failure != nil:
		err = reply.Failure
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// conn is the asking end of one connection. Unlike a yamux stream, it tells a cut
// from an end, and closing it stops a blocked Read.
type conn struct {
	*yamux.Stream
	link   *Link
	closed atomic.Bool

	header [frameHeaderSize]byte
	unread int // of the current frame
	ended  bool
}

func (c *conn) Read(b []byte) (int, error) {
	if c.unread == 0 && !c.ended {
		if _, err := io.ReadFull(c.Stream, c.header[:]); err != nil {
			return 0, c.explain(err)
		}
		c.unread = int(binary.BigEndian.Uint16(c.header[:]))
		c.ended = c.unread == 0
	}
	if c.ended {
		return 0, io.EOF
	}
	n, err := c.Stream.Read(b[:min(len(b), c.unread)])
	c.unread -= n
	return n, c.explain(err)
}

// Draining ends when the connection should no longer be kept for later use.
func (c *conn) Draining() context.Context { return c.link.draining }

func (c *conn) Write(b []byte) (int, error) {
	if c.closed.Load() { // The stream itself closes a moment later.
		return 0, net.ErrClosed
	}
	n, err := c.Stream.Write(b)
	return n, c.explain(err)
}

func (c *conn) Close() error {
	if !c.closed.Swap(true) {
		_ = c.SetDeadline(time.Now())
		go func() { _ = c.Stream.Close() }() // it waits for the link, which may be stalled
	}
	return nil
}

func (c *conn) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case c.closed.Load():
		return net.ErrClosed
	case errors.Is(err, yamux.ErrTimeout):
		return err
	case c.Session().IsClosed():
		return ErrLinkLost
	default:
		return ErrCut
	}
}
