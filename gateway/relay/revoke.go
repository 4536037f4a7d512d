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

// enforceGrant breaks the connection when the folder loses the relay.
func (s *Service) enforceGrant(c relayedConn, relayID, folderID string) {
	if s.awaitRefusal(c.open.Done(), errNotGranted, func() error { return s.authorize(c.open, folderID, relayID) }) {
		c.end(errWithdrawn)
		_ = c.Conn.Close()
	}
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

// relayedConn blames the relay for a lost link or a withdrawn grant, which could
// otherwise pass for the agent's fault, or for the end of its reply.
type relayedConn struct {
	net.Conn
	open context.Context
	end  context.CancelCauseFunc
}

func (c relayedConn) NetConn() net.Conn { return c.Conn }

func (c relayedConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	return n, c.explain(err)
}

func (c relayedConn) Write(b []byte) (int, error) {
	n, err := c.Conn.Write(b)
	return n, c.explain(err)
}

func (c relayedConn) Close() error {
	c.end(nil)
	return c.Conn.Close()
}

func (c relayedConn) explain(err error) error {
	switch {
	case err != nil && errors.Is(context.Cause(c.open), errWithdrawn):
		return errWithdrawn
	case errors.Is(err, tunnel.ErrLinkLost):
		return fault.New(fault.RelayOffline,
			"The relay's client was lost during the call. The request may have arrived, so Portico did not send it again.")
	}
	return err
}
