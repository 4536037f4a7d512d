package limit

import (
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

const (
	// worthReturning is how much must have been freed before memory goes back to the system.
	worthReturning = 16 << 20
	quietFor       = 2 * time.Second
)

// reclaimer keeps the process near its budget. Left alone, the collector lets
// dead bodies pile up to as much again as the live ones, and keeps that for minutes.
type reclaimer struct {
	uncollected, unreturned int64
	quiet                   *time.Timer
	collecting              sync.Mutex
}

// freed notes a large body's end. The budget's lock must be held.
func (m *Memory) freed(size int64) {
	r := &m.reclaimer
	r.uncollected += size
	if r.unreturned += size; r.unreturned < worthReturning {
		return
	}
	if r.quiet == nil {
		r.quiet = time.AfterFunc(quietFor, m.returnMemory)
	}
	r.quiet.Reset(quietFor)
}

// awaitCollection keeps new bodies from outrunning the collection of dead ones.
func (m *Memory) awaitCollection() {
	r := &m.reclaimer
	r.collecting.Lock()
	defer r.collecting.Unlock()
	m.mu.Lock()
	due := r.uncollected >= m.quarter()
	if due {
		r.uncollected = 0
	}
	m.mu.Unlock()
	if due {
		runtime.GC()
	}
}

func (m *Memory) returnMemory() {
	m.mu.Lock()
	m.reclaimer.uncollected, m.reclaimer.unreturned = 0, 0
	m.mu.Unlock()
	debug.FreeOSMemory()
}
