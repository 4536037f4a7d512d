package push

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"golang.org/x/time/rate"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/fault"
	"portico/gateway/limit"
	"portico/gateway/task/ledger"
	"portico/gateway/wire"
)

const (
	maxBody limit.Size = 4 << 20
	// maxBacklog bounds the bytes that wait for one configuration. Each notification counts for rowSize more.
	maxBacklog = 8 << 20
	rowSize    = 1 << 10
	// One callback takes burst notifications at once, and then perSecond.
	perSecond, burst = 100, 1000
	// awaitReply is how long a notification waits for the reply that says which task it must be for.
	awaitReply = 3 * time.Second
)

// tokenHeaders carry a configuration's token: a2a-go writes the first, and the other SDKs the second.
var tokenHeaders = []string{"A2a-Notification-Token", "X-A2a-Notification-Token"}

var (
	errNoCallback = fault.New(fault.NotFound,
		"There is no such callback. Its push configuration was deleted or has expired: stop posting to it.")
	errNoProof = fault.New(fault.Unauthenticated,
		"Send the push configuration's token in X-A2A-Notification-Token, or its credentials in Authorization.")
	errOtherTask = fault.New(fault.PermissionDenied,
		"This callback is for another task. Post each notification to its own task's configuration.")
	errTooMany = fault.New(fault.RateLimited,
		"Notifications for this task come faster than they can be passed on. Wait as Retry-After says.").After(time.Second)
	errLoop = fault.New(fault.LoopDetected, "Portico does not notify its own callbacks. Give the receiver's URL.")
)

// Posted is a request to a callback, whose body is unread: nothing is read for a stranger.
type Posted struct {
	ConfigID string
	Header   http.Header
	Body     io.Reader
	// Length is negative if unknown.
	Length int64
}

// Receive returns nil only once the notification is on disk, or nobody wants it any more.
func (s *Service) Receive(ctx context.Context, in Posted) error {
	c, err := s.authenticate(ctx, in)
	if err != nil {
		return err
	}
	err = s.accept(ctx, c, in)
	overLimit := fault.Is(err, fault.TooLarge) || fault.Is(err, fault.RateLimited) || fault.Is(err, fault.Overloaded)
	if overLimit && !c.Missed { // No official SDK posts again, so the task is read whole when it comes to rest.
		return cmp.Or(s.db.MarkPushMissed(ctx, c.ID), err)
	}
	return err
}

func (s *Service) authenticate(ctx context.Context, in Posted) (config, error) {
	if s.deps.Egress.Looped(in.Header) {
		return config{}, errLoop
	} else if !isStorable(in.ConfigID, maxName) {
		return config{}, errNoCallback
	}
	c, err := s.find(ctx, in.ConfigID)
	if err != nil {
		return c, db.WhenAbsent(err, errNoCallback)
	}
	_, credentials, _ := strings.Cut(in.Header.Get("Authorization"), " ")
	proofs := []string{credentials, in.Header.Get(tokenHeaders[0]), in.Header.Get(tokenHeaders[1])}
	isSecret := func(proof string) bool { return subtle.ConstantTimeCompare([]byte(proof), []byte(c.Secret)) == 1 }
	if c.Secret == "" || !slices.ContainsFunc(proofs, isSecret) {
		return c, errNoProof
	}
	return c, nil
}

func (s *Service) accept(ctx context.Context, c config, in Posted) error {
	if !s.rates.allow(c.ID, time.Now()) {
		return errTooMany
	}
	p, err := s.findAgent(ctx, c.PushConfig)
	if errors.Is(err, errAgentGone) {
		return errNoCallback
	} else if err != nil {
		return err
	}
	share, _ := s.deps.Pipeline.Shares(&access.Principal{ID: c.PrincipalID})
	defer share.Release()
	n, err := s.read(ctx, share, in)
	switch {
	case err != nil:
		return err
	case !c.covers(n.Event):
		return errOtherTask
	case c.Retired:
		s.note(p, c, n.Event, true)
		return nil
	}
	due := db.Now()
	if c.TaskID == "" {
		due = db.At(due.Add(awaitReply))
	} else if c.holds(p, n.Event) && c.Backlog < maxBacklog/4 {
		due = db.Time{} // It is joined with the others when there is something to send.
	}
	return s.store(ctx, c, n.Body, due)
}

func (s *Service) read(ctx context.Context, share *limit.Share, in Posted) (wire.Notification, error) {
	most := min(maxBody, s.deps.Pipeline.Limits().MaxBody)
	body, err := share.Read(ctx, in.Body, in.Length, int64(most))
	if err == nil {
		err = share.Grow(copies * int64(len(body)))
	}
	switch {
	case errors.Is(err, limit.ErrTooLarge):
		return wire.Notification{}, fault.New(fault.TooLarge,
			"The notification is larger than %s. Send large files by URL.", most)
	case errors.Is(err, limit.ErrNoRoom):
		return wire.Notification{}, limit.Overloaded("The notification was not stored: post it again shortly.")
	case err != nil:
		return wire.Notification{}, fault.New(fault.InvalidInput, "The notification broke off. Post it again.")
	}
	n, err := wire.ReadNotification(body)
	if err != nil {
		return n, fault.New(fault.InvalidInput, "The body is no A2A notification. Post a task, or a stream's event.")
	}
	return n, nil
}

// covers reports whether an event may be of the configuration's task, as far as that is known.
func (c config) covers(event a2a.Event) bool {
	ids := event.TaskInfo()
	if c.TaskID != "" {
		return string(ids.TaskID) == c.TaskID
	}
	sameContext := c.ContextID == "" || ids.ContextID == "" || ids.ContextID == c.ContextID
	return sameContext && isStorable(string(ids.TaskID), maxTaskID)
}

func (s *Service) store(ctx context.Context, c config, body []byte, due db.Time) (err error) {
	row := db.PushEvent{ID: db.NewID(), ConfigID: c.ID, Size: int64(len(body)) + rowSize, CreatedAt: db.Now()}
	if row.Sealed, err = s.db.Seal(db.PushEventsTable, row.ID, body); err != nil {
		return err
	}
	return s.db.Tx(ctx, func(ctx context.Context) error {
		if err := s.db.AddPushEvent(ctx, row, maxBacklog, due); err != nil || due.IsZero() {
			return db.WhenAbsent(err, errTooMany)
		}
		return s.turns.Bell.RingAll(ctx)
	})
}

// note updates the task's record. One that is not fresh cannot reopen a task that is known to have ended.
func (s *Service) note(p parties, c config, event a2a.Event, fresh bool) {
	if c.TaskID == "" {
		return
	}
	s.deps.Ledger.Note(ledger.Sighting{
		TaskGroup: db.TaskGroup{TenantID: c.TenantID, FolderID: p.folder.ID, AgentID: c.AgentID, CallerID: c.PrincipalID},
		TaskID:    c.TaskID, ContextID: event.TaskInfo().ContextID, State: wire.StateName(stateOf(event)), Active: fresh,
		Target: c.Target,
	})
}

// rates limits each callback on this replica.
type rates struct {
	mu      sync.Mutex
	buckets map[string]*rate.Limiter
	sweptAt time.Time
}

func (r *rates) allow(id string, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.sweptAt) > time.Minute {
		kept := map[string]*rate.Limiter{}
		for id, bucket := range r.buckets {
			if bucket.TokensAt(now) < burst {
				kept[id] = bucket
			}
		}
		r.buckets, r.sweptAt = kept, now
	}
	if r.buckets[id] == nil {
		r.buckets[id] = rate.NewLimiter(perSecond, burst)
	}
	return r.buckets[id].AllowN(now, 1)
}
