package ownership

import (
	"encoding/binary"
	"sync"
	"time"
)

// recent remembers what need not be written again, such as the ids in every
// event of a stream. It never admits a request, so it may forget at will.
type recent struct {
	mu    sync.Mutex
	slots [1 << 15]struct {
		key           key
		owner, usedAt int64
	}
}

func (r *recent) index(k key) int { return int(binary.BigEndian.Uint16(k[len(k)-2:])) % len(r.slots) }

func (r *recent) has(k key, owner int64, since time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	slot := &r.slots[r.index(k)]
	return slot.key == k && slot.owner == owner && slot.usedAt >= since.UnixMicro()
}

func (r *recent) put(k key, owner int64, usedAt time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	slot := &r.slots[r.index(k)]
	slot.key, slot.owner, slot.usedAt = k, owner, usedAt.UnixMicro()
}
