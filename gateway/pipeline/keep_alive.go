package pipeline

import (
	"net/http"
	"sync"
	"time"

	"portico/gateway/agent"
	"portico/gateway/wire"
)

// keepAlive writes comments to a stream that Portico rewrites, whenever its caller has
// had nothing for a while: the agent is quiet, or what it says is skipped or held back.
// It writes from a timer, so that events cost no hand-over between goroutines.
type keepAlive struct {
	// mu is held while anything is given to the caller.
	mu      sync.Mutex
	timer   *time.Timer
	sentAt  time.Time
	stopped bool
}

// startKeepAlive follows a stream's first frame. Callers in this process have no line to keep open.
func (c *call) startKeepAlive(head *agent.Frame) {
	every := c.options.KeepAlive
	rewritten := head.Foreign || c.agent.Screen.WithholdsReplies()
	if !rewritten || every <= 0 || c.caller.Writer == nil || head.Status >= http.StatusBadRequest {
		return
	}
	comment := c.NewFrame(head.Status, head.ContentType)
	comment.Header, comment.Streamed, comment.Raw = head.Header, true, []byte(wire.KeepAlive)
	k := &keepAlive{sentAt: time.Now()}
	k.mu.Lock()
	defer k.mu.Unlock()
	c.keepAlive = k
	k.timer = time.AfterFunc(every, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.stopped || c.left {
			return
		}
		if time.Since(k.sentAt) >= every {
			if c.left, k.sentAt = !c.yield(&comment, nil), time.Now(); c.left {
				c.Cancel(nil)
			}
		}
		k.timer.Reset(every - time.Since(k.sentAt))
	})
}

// stopKeepAlive returns once no comment is being written, and none will be.
func (c *call) stopKeepAlive() {
	if k := c.keepAlive; k != nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.stopped, c.keepAlive = true, nil
		k.timer.Stop()
	}
}
