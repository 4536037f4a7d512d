package oauth

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"portico/db"
	"portico/gateway/change"
	"portico/gateway/credential/secret"
	"portico/gateway/fault"
)

// rejectedTopic tells the other replicas of a token that an agent refused.
const rejectedTopic = "token-rejected"

const forgetEvery = time.Hour

// Cache has the tokens of all connections.
type Cache struct {
	Exchanged Exchanged

	db       *db.DB
	hub      *change.Hub
	slots    sync.Map // connection id → *slot
	renewals singleflight.Group
	// working is read-locked by each renewal, so that Run can wait for them all.
	working  sync.RWMutex
	stopping chan struct{}
}

// NewCache returns an empty cache.
func NewCache(store *db.DB, hub *change.Hub) *Cache {
	c := &Cache{db: store, hub: hub, stopping: make(chan struct{})}
	hub.Subscribe(rejectedTopic, c.onRejectedElsewhere)
	return c
}

// Run tidies up until ctx ends. It then waits for the renewals under way, so
// that a rotated refresh token is stored before the database closes.
func (c *Cache) Run(ctx context.Context) error {
	forgetting := time.Tick(forgetEvery)
	for {
		select {
		case <-forgetting:
			c.forgetIdleTokens()
		case <-time.After(time.Minute):
			c.Exchanged.sweep()
		case <-ctx.Done():
			close(c.stopping)
			c.working.Lock()
			defer c.working.Unlock()
			return nil
		}
	}
}

// slot is this replica's memory of one connection's token. It outlives changes
// of configuration, which empty the caches.
type slot struct {
	held atomic.Pointer[held]
	// rejected is the digest of a token not to take from the database again.
	rejected atomic.Pointer[string]
}

// held is a token ready to be sent.
type held struct {
	Token
	epoch int64
	proof secret.Proof
}

func (c *Cache) slotOf(id string) *slot {
	found, ok := c.slots.Load(id)
	if !ok {
		found, _ = c.slots.LoadOrStore(id, &slot{})
	}
	return found.(*slot)
}

// fresh is the token to send, or nil if one must be found first.
func (s *slot) fresh(epoch int64) *held {
	if h := s.held.Load(); h != nil && h.epoch == epoch && h.fresh(time.Now()) {
		return h
	}
	return nil
}

func (s *slot) keep(t Token, source *Source) *held {
	h := &held{Token: t, epoch: source.Epoch, proof: source.Present(t.Access)}
	s.held.Store(h)
	return h
}

func (s *slot) reject(digest string) {
	s.rejected.Store(&digest)
	if h := s.held.Load(); h != nil && Digest(h.Access) == digest {
		s.held.CompareAndSwap(h, nil)
	}
}

func (s *slot) wasRejected(t Token) bool {
	rejected := s.rejected.Load()
	return rejected != nil && *rejected == Digest(t.Access)
}

// Digest stands for a secret where it is only compared.
func Digest(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// Proof gives a valid token. It waits for one if none is at hand.
func (c *Cache) Proof(ctx context.Context, source *Source) (*secret.Proof, error) {
	if h := c.slotOf(source.ID).fresh(source.Epoch); h != nil {
		return &h.proof, nil
	}
	// One renewal serves all who need it. A caller that leaves stops waiting, and the renewal goes on.
	result := c.renewals.DoChan(fmt.Sprint(source.ID, " ", source.Epoch), func() (any, error) { return c.renew(source, false) })
	select {
	case r := <-result:
		if r.Err != nil {
			return nil, r.Err
		}
		return &r.Val.(*held).proof, nil
	case <-ctx.Done():
		return nil, fault.New(fault.CredentialUnavailable, "The request ended while Portico was waiting for a token. Try again.").Because(ctx.Err())
	}
}

// Renew does not settle for a token at hand. If it fails, calls keep that token.
func (c *Cache) Renew(source *Source) error {
	_, err := c.renew(source, true)
	return err
}

// Forget frees what is held of a deleted connection.
func (c *Cache) Forget(id string) { c.slots.Delete(id) }

// Drop forgets the token of refused credentials, on every replica. A late
// refusal of an older token leaves the newer one alone.
func (c *Cache) Drop(ctx context.Context, id string, refused *secret.Proof) {
	slot := c.slotOf(id)
	h := slot.held.Load()
	if h == nil || &h.proof != refused {
		return
	}
	slot.reject(Digest(h.Access))
	if err := c.hub.Publish(ctx, rejectedTopic, id+" "+Digest(h.Access)); err != nil {
		slog.Warn("Could not tell the other replicas of a rejected token", "connection", id, "error", err)
	}
}

func (c *Cache) onRejectedElsewhere(message string) {
	id, digest, _ := strings.Cut(message, " ")
	c.slotOf(id).reject(digest)
}

// forgetIdleTokens frees the slots of deleted and idle connections. Whatever is
// still of use is in the database.
func (c *Cache) forgetIdleTokens() {
	for id, found := range c.slots.Range {
		if h := found.(*slot).held.Load(); h == nil || !h.fresh(time.Now()) {
			c.slots.Delete(id)
		}
	}
}
