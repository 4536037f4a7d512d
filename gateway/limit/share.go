package limit

import (
	"context"
	"time"
)

const (
	// roomWait is how long Await waits.
	roomWait = 10 * time.Second
	roomPoll = 10 * time.Millisecond
)

// Share is what one body holds of the budget. One goroutine uses it at a time.
// The zero value covers small bodies only.
type Share struct {
	memory        *Memory
	caller, agent holder
	size          int64
	// delivered takes the share off its agent's quarter until it is empty.
	delivered bool
}

// Size is the number of bytes that are counted.
func (s *Share) Size() int64 { return s.size }

// Grow makes the share cover size bytes, or gives ErrNoRoom at once. It never asks for
// more than a quarter, so that any body within the limits passes when it is alone.
//
// A refusal frees the forfeits in the same step: otherwise bodies that fill the
// budget together could all be refused, each for what the others are about to give up.
func (s *Share) Grow(size int64, forfeits ...*Share) error {
	more := s.lacks(size)
	if more == 0 {
		return nil
	}
	m := s.memory
	m.awaitCollection()
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.held.room(s).fits(more) {
		return refuse(forfeits)
	}
	s.set(s.size + more)
	return nil
}

// Await is Grow for what cannot be asked for again, such as a reply. It waits for
// room, and may have slow readers among the other callers cut off to get it.
func (s *Share) Await(ctx context.Context, size int64, forfeits ...*Share) error {
	if s.Grow(size) == nil {
		return nil
	}
	m, more, began := s.memory, s.lacks(size), time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	for {
		left := m.held.room(s)
		if more > left.caller && m.isDeliveringTo(s.caller.id) {
			s.leaveAgent() // It waits for its own caller to read, which the agent's other callers need not.
		}
		if atBest, stuck := s.deadlock(more); stuck {
			if more > min(left.caller, atBest.common) {
				return refuse(forfeits)
			}
			left.agent = more // It overdraws the agent's quarter to reach its end, and the rest follow.
		}
		waited := time.Since(began)
		switch {
		case left.fits(more):
			s.set(s.size + more)
			return nil
		case waited >= roomWait || ctx.Err() != nil:
			return refuse(forfeits)
		case waited >= slowAfter && more <= min(left.caller, left.agent):
			m.interruptSlowest(s.caller.id)
		}
		s.pause()
	}
}

// deadlock gives the room that the share would have if all who are not waiting left. It is stuck if
// that is too little, and it is the one to act: its caller has the most of what the waiting hold.
func (s *Share) deadlock(more int64) (atBest room, stuck bool) {
	waiting := &s.memory.waiting
	waiting.add(s, s.size)
	defer waiting.add(s, -s.size)
	atBest = waiting.room(s)
	return atBest, s.size > 0 && !atBest.fits(more) && waiting.holdsMost(s.caller)
}

// pause lets go of the budget's lock for a moment.
func (s *Share) pause() {
	m := s.memory
	m.waiting.add(s, s.size)
	defer m.waiting.add(s, -s.size)
	m.mu.Unlock()
	defer m.mu.Lock()
	time.Sleep(roomPoll)
	m.awaitCollection()
}

func (l *ledger) holdsMost(caller holder) bool {
	for other, size := range l.by {
		if other.quarter == caller.quarter && size > l.by[caller] {
			return false
		}
	}
	return true
}

// Shrink makes the share cover no more than size bytes.
func (s *Share) Shrink(size int64) {
	if size <= SmallBody {
		size = 0
	}
	if size < s.size {
		s.memory.mu.Lock()
		defer s.memory.mu.Unlock()
		s.set(size)
	}
}

// Release empties the share. It can grow again.
func (s *Share) Release() { s.Shrink(0) }

// Detach moves the charge to a share of the caller alone, which may outlive the call.
func (s *Share) Detach() *Share {
	detached := &Share{memory: s.memory, caller: s.caller, size: s.size}
	if s.size > 0 {
		s.memory.mu.Lock()
		defer s.memory.mu.Unlock()
		s.leaveAgent()
		s.size, s.delivered = 0, false
	}
	return detached
}

func (s *Share) lacks(size int64) int64 {
	if size <= SmallBody {
		return 0
	}
	return max(0, min(size, s.memory.quarter())-s.size)
}

func (s *Share) chargedAgent() holder {
	if s.delivered {
		return holder{}
	}
	return s.agent
}

// The rest need the budget's lock.

func (s *Share) set(size int64) {
	more := size - s.size
	if more < 0 {
		s.memory.freed(-more)
	}
	s.memory.held.add(s, more)
	s.size, s.delivered = size, s.delivered && size > 0
}

func (s *Share) leaveAgent() {
	s.memory.held.add(s, -s.size)
	s.delivered = s.size > 0
	s.memory.held.add(s, s.size)
}

func refuse(forfeits []*Share) error {
	for _, forfeit := range forfeits {
		forfeit.set(0)
	}
	return ErrNoRoom
}
