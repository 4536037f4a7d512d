package relay

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"time"

	"portico/gateway/fault"
	"portico/gateway/relay/tunnel"
)

// Dial connects to host:port inside a relay's network. The caller has checked
// [Service.Authorize], and the connection breaks when the folder loses its grant.
// An empty folderID is for a grant that is not stored yet.
func (s *Service) Dial(ctx context.Context, relayID, folderID, address string) (net.Conn, error) {
	if folderID != "" { // A read that is sent again may come after the grant has gone.
		if err := s.authorize(ctx, folderID, relayID); err != nil {
			return nil, fault.From(err)
		}
	}
	conn, err := s.dialAnyClient(ctx, relayID, address)
	if err != nil {
		return nil, err
	}
	relayed := relayedConn{Conn: conn}
	if relayed.open, relayed.end = context.WithCancelCause(context.Background()); folderID != "" {
		go s.enforceGrant(relayed, relayID, folderID)
	}
	return relayed, nil
}

// dialers are ways into one network. Those that will stop soon are the last resort.
type dialers struct{ lasting, draining []tunnel.DialFunc }

func (d *dialers) add(draining bool, dial tunnel.DialFunc) {
	if draining {
		d.draining = append(d.draining, dial)
	} else {
		d.lasting = append(d.lasting, dial)
	}
}

// dialAnyClient goes through this replica's least busy client, or else through
// another replica's. Nothing has been sent yet, so after any failure the next
// client is tried.
func (s *Service) dialAnyClient(ctx context.Context, relayID, address string) (net.Conn, error) {
	held := s.heldDialers(relayID)
	conn, heldErr := dialFirst(ctx, held.lasting, address)
	if conn != nil {
		return conn, nil
	}
	var forwarding dialers
	var listErr error
	if s.hasReplicas() && ctx.Err() == nil {
		forwarding, listErr = s.forwardingDialers(ctx, relayID)
	}
	conn, err := dialFirst(ctx, slices.Concat(forwarding.lasting, held.draining, forwarding.draining), address)
	switch {
	case conn != nil:
		return conn, nil
	case listErr != nil:
		return nil, fault.From(listErr)
	default:
		return nil, explainDial(errors.Join(heldErr, err), address)
	}
}

func (s *Service) heldDialers(relayID string) (found dialers) {
	clients := s.held.ofRelay(relayID)
	shuffle(clients)
	slices.SortStableFunc(clients, func(a, b *heldClient) int { return a.link.Connections() - b.link.Connections() })
	for _, client := range clients {
		// This replica's own drain is no reason to go elsewhere: its calls end before it does.
		found.add(client.link.Draining().Err() != nil, client.dial)
	}
	return found
}

func shuffle[T any](items []T) {
	rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] }) //nolint:gosec // it only spreads load
}

// dialFirst gives the first connection that is made, or else every failure. With
// no dialer it gives neither.
func dialFirst(ctx context.Context, dialers []tunnel.DialFunc, address string) (net.Conn, error) {
	var failures []error
	for i, dial := range dialers {
		attempt, cancel := shareOf(ctx, len(dialers)-i)
		conn, err := dial(attempt, address)
		cancel()
		if err == nil {
			return conn, nil
		}
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

// shareOf divides the time that is left, so that a frozen client leaves some for the rest.
func shareOf(ctx context.Context, attempts int) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeout(ctx, time.Until(deadline)/time.Duration(attempts))
	}
	return context.WithCancel(ctx)
}
