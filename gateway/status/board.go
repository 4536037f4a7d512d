package status

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"iter"
	"sync"

	"portico/db"
	"portico/gateway/change"
)

// Board has every status in memory. Run keeps it in step with the other replicas.
type Board struct {
	db        *db.DB
	hub       *change.Hub
	digestKey []byte
	monitors  sync.Map // Subject → *Monitor
	unsaved   sync.Map // *Monitor → nothing
	// bell rings when there is something to write or to read.
	bell *change.Bell

	// syncing is held for each exchange with the database, and guards serial.
	syncing sync.Mutex
	// serial is the last write that this replica knows of.
	serial int64
}

// NewBoard returns a board that knows nothing until [Board.Load].
func NewBoard(store *db.DB, hub *change.Hub) *Board {
	return &Board{db: store, hub: hub, digestKey: store.DeriveKey("status versions"), bell: hub.NewBell(topic)}
}

// Digest stands for settings in a [Subject]. They may hold secrets: it is no use for testing a guess.
func (b *Board) Digest(settings ...any) string {
	mac := hmac.New(sha256.New, b.digestKey)
	_ = json.NewEncoder(mac).Encode(settings) // Settings are stored as JSON, so they encode.
	return hex.EncodeToString(mac.Sum(nil)[:12])
}

// ModelSubject stands for a chat model, for all in a folder that call it with the same settings.
func (b *Board) ModelSubject(folderID, relayID string, settings ...any) Subject {
	return Subject{Kind: Model, ID: folderID, Part: b.Digest(relayID, settings), RelayID: relayID}
}

// Watch gives a subject's monitor, with no I/O.
func (b *Board) Watch(subject Subject) *Monitor {
	if found, ok := b.monitors.Load(subject); ok {
		return found.(*Monitor)
	}
	m := &Monitor{board: b, subject: subject}
	if subject.RelayID != "" {
		m.relay = b.Watch(RelaySubject(subject.RelayID))
	}
	m.adopt(unknown(subject.Kind))
	found, _ := b.monitors.LoadOrStore(subject, m)
	return found.(*Monitor)
}

func unknown(kind Kind) Status { return Status{Kind: kind, State: Unknown} }

// IDs gives those of a kind of which some part or version is in a state. It
// narrows a search: ask the current subject's monitor to be sure.
func (b *Board) IDs(kind Kind, state State) map[string]bool {
	ids := map[string]bool{}
	for m := range b.all() {
		if m.subject.Kind == kind && m.Status().State == state {
			ids[m.subject.ID] = true
		}
	}
	return ids
}

func (b *Board) all() iter.Seq[*Monitor] {
	return func(yield func(*Monitor) bool) {
		b.monitors.Range(func(_, m any) bool { return yield(m.(*Monitor)) })
	}
}

func (b *Board) markUnsaved(m *Monitor) {
	b.unsaved.Store(m, nil)
	b.bell.Ring()
}
