package relay

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"portico/gateway/relay/tunnel"
)

const maxRefusalsKept = 10

// heldClient is a client whose link ends at this replica.
type heldClient struct {
	id, relayID string
	link        *tunnel.Link
	// replicaURL is where other replicas find this one.
	replicaURL string
	// draining ends when the client or this replica begins to stop.
	draining context.Context

	mu     sync.Mutex
	status ClientStatus
}

// dial asks the client for a connection, and remembers a refusal for the console.
func (c *heldClient) dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := c.link.Dial(ctx, address)
	if failure, ok := errors.AsType[*tunnel.DialError](err); ok && failure.Failure == tunnel.NotAllowed {
		c.mu.Lock()
		defer c.mu.Unlock()
		if refused := c.status.Refused; !slices.Contains(refused, address) {
			c.status.Refused = append([]string{address}, refused[:min(len(refused), maxRefusalsKept-1)]...)
		}
	}
	return conn, err
}

func (c *heldClient) currentStatus() ClientStatus {
	c.mu.Lock()
	status := c.status
	c.mu.Unlock()
	status.RoundTripMs = float64(c.link.RoundTrip()) / float64(time.Millisecond)
	status.Connections = c.link.Connections()
	status.Draining = c.draining.Err() != nil
	return status
}

// roster is the clients that this replica holds. The zero value is ready.
type roster struct {
	mu      sync.Mutex
	clients []*heldClient
	closed  bool
	present sync.WaitGroup
}

// add is false once the replica is stopping. After true, call remove.
func (r *roster) add(client *heldClient) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return false
	}
	r.clients = append(r.clients, client)
	r.present.Add(1)
	return true
}

func (r *roster) remove(client *heldClient) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clients = slices.DeleteFunc(r.clients, func(c *heldClient) bool { return c == client })
	r.present.Done()
}

// live lists the clients whose links are open.
func (r *roster) live() []*heldClient {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.clients), func(c *heldClient) bool { return c.link.Ended() })
}

func (r *roster) ofRelay(relayID string) []*heldClient {
	return slices.DeleteFunc(r.live(), func(c *heldClient) bool { return c.relayID != relayID })
}

// find gives nil for a client that is not held.
func (r *roster) find(id string) *heldClient {
	for _, client := range r.live() {
		if client.id == id {
			return client
		}
	}
	return nil
}

func (r *roster) disconnect(relayID string) {
	for _, client := range r.ofRelay(relayID) {
		client.link.Close()
	}
}

// close disconnects everyone, and waits until they are removed.
func (r *roster) close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	for _, client := range r.live() {
		client.link.Close()
	}
	r.present.Wait()
}
