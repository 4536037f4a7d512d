package relay

import (
	"context"
	"errors"
	"net"
	"time"

	"portico/gateway/fault"
	"portico/gateway/relay/tunnel"
)

var errWithdrawn = fault.New(fault.RelayOffline,
	"The relay stopped serving this folder during the call. The request may have arrived. Ask an administrator to grant the relay again.")

// enforceToken closes the link when its token is voided.
func (s *Service) enforceToken(ctx context.Context, link *tunnel.Link, hash tokenHash) {
	if s.awaitRefusal(link.Done(), errUnknownToken, func() error {
		_, err := s.relayOfToken.Get(ctx, hash)
		return err
	}) {
		link.Close()
	}
}

// whileGranted makes a connection break when the folder loses the relay.
func (s *Service) whileGranted(conn net.Conn, relayID, folderID string) net.Conn {
	open, end := context.WithCancelCause(context.Background())
	go func() {
		if s.awaitRefusal(open.Done(), errNotGranted, func() error { return s.authorize(open, folderID, relayID) }) {
			end(errWithdrawn)
			_ = conn.Close()
		}
	}()
	return grantedConn{conn, open, end}
}

// awaitRefusal checks now and after each change, on any replica. It is true once
// the check gives the refusal, and false once done closes.
func (s *Service) awaitRefusal(done <-chan struct{}, refusal error, check func() error) bool {
	for {
		changed := s.Hub.Changed()
		var retry <-chan time.Time
		if err := check(); errors.Is(err, refusal) {
			return true
		} else if err != nil {
			retry = time.After(time.Second)
		}
		select {
		case <-changed:
		case <-retry:
		case <-done:
			return false
		}
	}
}

// grantedConn names a withdrawn grant as the cause of its end, which could
// otherwise pass for the end of a reply.
type grantedConn struct {
	net.Conn
	open context.Context
	end  context.CancelCauseFunc
}

func (c grantedConn) NetConn() net.Conn { return c.Conn }

func (c grantedConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	return n, c.explain(err)
}

func (c grantedConn) Write(b []byte) (int, error) {
	n, err := c.Conn.Write(b)
	return n, c.explain(err)
}

func (c grantedConn) Close() error {
	c.end(nil)
	return c.Conn.Close()
}

func (c grantedConn) explain(err error) error {
	if err != nil && errors.Is(context.Cause(c.open), errWithdrawn) {
		return errWithdrawn
	}
	return err
}
