// Package socket keeps connections below the process's descriptor limit, and
// tells whether an idle one is still of use.
package socket

import (
	"container/list"
	"context"
	"net"
	"time"
)

// Conn is a connection that its [Quota] may close while nobody uses it.
type Conn struct {
	net.Conn
	quota *Quota

	// The quota's lock guards the rest.
	users                    int
	favored, retired, closed bool
	idleSince                time.Time
	idleEntry                *list.Element
	stopWatching             func() bool
}

// Use keeps the connection open until [Conn.Rest]. It is false if it came too late.
func (c *Conn) Use() bool {
	c.quota.mu.Lock()
	defer c.quota.mu.Unlock()
	return c.useLocked()
}

func (c *Conn) useLocked() bool {
	if c.closed {
		return false
	}
	c.leaveIdle()
	if c.users++; c.users == 1 {
		c.quota.busy++
	}
	return true
}

// Rest ends one use.
func (c *Conn) Rest() {
	c.quota.mu.Lock()
	defer c.quota.mu.Unlock()
	c.restLocked()
}

func (c *Conn) restLocked() {
	if c.closed {
		return
	}
	if c.users--; c.users > 0 {
		return
	}
	c.quota.busy--
	if c.retired {
		_ = c.closeLocked()
		return
	}
	c.idleSince, c.idleEntry = time.Now(), c.idleList().PushBack(c)
	c.quota.wake()
}

// CloseIfIdleFor closes the connection if nobody has used it for that long.
func (c *Conn) CloseIfIdleFor(life time.Duration) {
	c.quota.mu.Lock()
	defer c.quota.mu.Unlock()
	if c.idleEntry != nil && time.Since(c.idleSince) >= life {
		_ = c.closeLocked()
	}
}

// RetireAfter closes the connection at its first idle moment after ctx has ended.
func (c *Conn) RetireAfter(ctx context.Context) {
	c.quota.mu.Lock()
	defer c.quota.mu.Unlock()
	c.stopWatching = context.AfterFunc(ctx, func() {
		c.quota.mu.Lock()
		defer c.quota.mu.Unlock()
		if c.retired = true; c.idleEntry != nil {
			_ = c.closeLocked()
		}
	})
}

// Close implements net.Conn.
func (c *Conn) Close() error {
	c.quota.mu.Lock()
	open := c.forget()
	c.quota.mu.Unlock()
	if open {
		defer c.quota.Release(1)
	}
	return c.Conn.Close()
}

// closeLocked closes under the lock, so that whoever is refused a use can write nothing.
func (c *Conn) closeLocked() error {
	if c.forget() {
		c.quota.taken--
		c.quota.wake()
	}
	return c.Conn.Close()
}

func (c *Conn) forget() (wasOpen bool) {
	if c.closed {
		return false
	}
	c.closed = true
	c.leaveIdle()
	if c.users > 0 {
		c.quota.busy--
	}
	if c.stopWatching != nil {
		c.stopWatching()
	}
	return true
}

// CloseWrite lets net/http's last answer arrive before the connection is reset.
func (c *Conn) CloseWrite() error {
	if tcp, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return tcp.CloseWrite()
	}
	return nil
}

// NetConn serves [Find].
func (c *Conn) NetConn() net.Conn { return c.Conn }

func (c *Conn) idleList() *list.List {
	if c.favored {
		return &c.quota.favored
	}
	return &c.quota.idle
}

func (c *Conn) leaveIdle() {
	if c.idleEntry != nil {
		c.idleList().Remove(c.idleEntry)
		c.idleEntry = nil
	}
}

// Find looks for a T among a connection and those that it wraps, as TLS does.
func Find[T any](conn net.Conn) (found T, ok bool) {
	for {
		if found, ok = conn.(T); ok {
			return found, true
		}
		wrapper, wraps := conn.(interface{ NetConn() net.Conn })
		if !wraps {
			return found, false
		}
		conn = wrapper.NetConn()
	}
}
