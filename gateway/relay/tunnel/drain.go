package tunnel

import (
	"context"
	"sync"

	"portico/gateway/wait"
)

// AnnounceDrain tells the far end, whether it asks or serves, that this one will stop soon.
func (l *Link) AnnounceDrain() {
	go func() { // It waits for the link, which may be stalled.
		if stream, err := l.session.OpenStream(); err == nil {
			_ = writeMessage(stream, request{Draining: true})
			_ = stream.Close()
		}
	}()
}

// Draining ends when the far end has announced that it will stop.
func (l *Link) Draining() context.Context { return l.draining }

// AskOnly makes this the asking end. The only stream that the far end may open announces a drain.
func (l *Link) AskOnly() {
	go func() {
		if stream, err := l.session.AcceptStream(); err == nil {
			l.noteDrain()
			_ = l.session.GoAway()
			_ = stream.Close()
		}
	}()
}

// Gate counts the connections that links serve, so that their end can wait for
// them. The zero value is open.
type Gate struct {
	mu      sync.Mutex
	passing int
	shut    bool
	// emptied is not nil while someone waits to shut the gate.
	emptied chan struct{}
}

func (g *Gate) enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.shut {
		g.passing++
	}
	return !g.shut
}

func (g *Gate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.passing--
	g.shutIfEmpty()
}

func (g *Gate) shutIfEmpty() {
	if g.passing == 0 && g.emptied != nil {
		g.shut = true
		close(g.emptied)
		g.emptied = nil
	}
}

// Shut waits for a moment with no connection, and lets none through from then on.
// Until then new ones pass, as the far end asks only if it has no other way.
func (g *Gate) Shut(ctx context.Context) {
	emptied := make(chan struct{})
	g.mu.Lock()
	g.emptied = emptied
	g.shutIfEmpty()
	g.mu.Unlock()
	wait.For(ctx, emptied)
}
