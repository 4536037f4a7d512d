package egress

import (
	"context"
	"math"
	"net"
	"net/netip"
	"time"

	"portico/gateway/socket"
)

const (
	// roomWait is how long a request waits for another to give up its connection.
	roomWait = time.Second
	// A name is looked up, and then dialled, over IPv4 and IPv6 at once.
	descriptorsOfAName = 2
)

// dialFunc gives a *socket.Conn.
type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// drainable is a connection whose carrier may ask to be rid of it, as a relay's does.
type drainable interface{ Draining() context.Context }

// withinQuota makes a dialer's connections count against the descriptor limit.
func (s *Service) withinQuota(dialer *net.Dialer) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		needed := 1
		if _, err := netip.ParseAddrPort(address); err != nil {
			needed = descriptorsOfAName
		}
		if err := s.reserve(ctx, needed); err != nil {
			return nil, err
		}
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			s.quota.Release(needed)
			return nil, err
		}
		s.quota.Release(needed - 1)
		return s.quota.Adopt(conn), nil
	}
}

func (s *Service) reserve(ctx context.Context, descriptors int) error {
	ctx, cancel := context.WithTimeout(ctx, roomWait)
	defer cancel()
	return s.quota.Reserve(ctx, descriptors)
}

// checkProxied judges a host that the proxy will dial.
func (s *Service) checkProxied(ctx context.Context, host string, publicOnly bool) error {
	if err := s.reserve(ctx, descriptorsOfAName); err != nil {
		return err
	}
	defer s.quota.Release(descriptorsOfAName)
	ctx, cancel := context.WithTimeout(ctx, s.connectTimeout)
	defer cancel()
	return s.guard.checkHost(ctx, host, publicOnly)
}

func (s *Service) relayDialer(route Route) dialFunc {
	unlimited := socket.NewQuota(math.MaxInt) // A relay's connections share one descriptor.
	return func(ctx context.Context, _, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, s.connectTimeout)
		defer cancel()
		dialed, err := s.deps.DialRelay(ctx, route.RelayID, route.RelayFolderID, address)
		if err != nil {
			return nil, err
		}
		_ = unlimited.Reserve(ctx, 1)
		conn := unlimited.Adopt(dialed)
		if carried, ok := socket.Find[drainable](dialed); ok {
			conn.RetireAfter(carried.Draining())
		}
		return conn, nil
	}
}
