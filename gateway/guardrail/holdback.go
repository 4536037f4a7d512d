package guardrail

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// maxOpenLanes bounds the artifacts that are followed at once. Past it, the oldest ends.
	maxOpenLanes = 256
	// maxIDBytes bounds the ids that each of them keeps, which the memory budget does not see.
	maxIDBytes = 16 << 10
	// stepDigits is how many digits may end a note that goes on before its carrier says more, as in "Step 12".
	stepDigits = 2
)

var errLongIDs = fmt.Errorf("an event's ids are longer than %d KiB", maxIDBytes>>10)

// holdback applies one built-in rule to a stream. An event waits while the end of
// its text is undecided, and later events wait behind it.
type holdback struct {
	*joiner
	report    *Report
	events    eventReader
	artifacts []*artifactLane
	// opened counts the artifacts so far, and sawAppend is set once any has grown.
	opened    int
	sawAppend bool
	// queue holds the events that wait, oldest first, and queued their size.
	queue  []*waiting
	queued int
	// aside holds the events of each text that has paused, which other texts pass.
	aside [][]*waiting
	out   [][]byte
}

type artifactLane struct {
	*lane
	id []byte
	// number is the value of opened when it began.
	number          int
	grown, replaced bool
}

func (h *holdback) push(_ context.Context, event []byte) ([][]byte, error) {
	doc, err := builtinPass{h.rule}.open(event, h.events.read, h.report)
	if err != nil {
		return nil, err
	}
	if h.rule.scanner == nil {
		return [][]byte{event}, nil
	}
	if doc.failed {
		h.cutOff()
	}
	if err := h.follow(doc); err != nil {
		return nil, err
	}
	out, err := h.release()
	if h.rule.Action == Log {
		out = [][]byte{event}
	}
	return out, err
}

func (h *holdback) flush(_ context.Context, finished bool) ([][]byte, error) {
	if !finished {
		h.cutOff()
	}
	h.closeAll()
	out, err := h.release()
	if h.rule.Action == Log {
		out = nil
	}
	return out, err
}

func (h *holdback) release() (out [][]byte, err error) {
	if h.first != nil && h.rule.Action == Block {
		h.rule.count(h.first.entity, h.first.where, h.report)
		return nil, h.rule.refusal(h.first.entity)
	}
	err = h.drain()
	out, h.out = h.out, nil
	return out, err
}

func (h *holdback) closeAll() {
	h.close()
	for _, a := range h.artifacts {
		a.close()
	}
	h.artifacts = nil
}

func (h *holdback) follow(doc *document) error {
	w := &waiting{doc: doc, artifactID: bytes.Clone(doc.chunkOf), size: len(doc.raw), since: time.Now()}
	for _, p := range h.readPastTurns(w) {
		if len(doc.callID)+len(doc.taskID)+len(doc.contextID)+len(p.artifactID) > maxIDBytes {
			return h.rule.unreadable(errLongIDs)
		}
		var own *lane
		if w.own != nil { // Of a task's artifacts, the last is the one that grows.
			w.own.concedeSlight(0)
		}
		if w.own, w.last = nil, p; p.source == fromArtifact {
			w.own = h.laneOf(p.artifactID, doc.appends)
			own = w.own.lane
		}
		w.parts, w.pieces = append(w.parts, p.parts...), append(w.pieces, h.add(p, own, doc.appends)...)
	}
	h.recall(func(text []*waiting) bool { return doc.isTask() || slices.ContainsFunc(text, w.sharesText) })
	h.queue, h.queued = append(h.queue, w), h.queued+w.size
	h.endTexts(doc, w)
	return nil
}

// readPastTurns reads a task's history up to the caller's last message by itself, as that
// neither continues nor ends what the stream holds. It returns the passages that are left.
func (h *holdback) readPastTurns(w *waiting) []*passage {
	passages := inReadingOrder(w.doc.passages)
	if !w.doc.isTask() {
		return passages
	}
	for _, l := range h.shared() {
		l.lastWasToken = false // A task starts its text afresh.
	}
	n := len(passages)
	for n > 0 && !passages[n-1].isUsers() {
		n--
	}
	past := newJoiner(h.rule)
	for _, p := range passages[:n] {
		w.parts, w.pieces = append(w.parts, p.parts...), append(w.pieces, past.add(p, nil, false)...)
	}
	h.first = cmp.Or(h.first, past.first)
	return passages[n:]
}

// endTexts lets go of what an event shows to be over, or likely so.
func (h *holdback) endTexts(doc *document, w *waiting) {
	if doc.endsTurn {
		h.closeAll()
		return
	}
	h.artifacts = slices.DeleteFunc(h.artifacts, func(a *artifactLane) bool {
		ended := (doc.lastChunk && bytes.Equal(a.id, doc.chunkOf)) || a.number <= h.opened-maxOpenLanes
		if ended {
			a.close()
		}
		return ended
	})
	var current *lane
	if w.last != nil {
		current = h.byCarrier[threadOf(w.last, w.parts[len(w.parts)-1]).carrier]
	}
	for _, l := range h.shared() {
		turned := current != nil && l != current && l != h.all
		switch {
		case doc.lastChunk && doc.appends && l.last.artifactID == string(doc.chunkOf):
			l.concedeSlight(0)
		case l.flows || len(l.held()) == 0:
		case turned && bytes.HasSuffix(current.text, l.held()): // Some agents send each token by two carriers.
			l.flows, current.flows = true, true
		case turned, current == nil && (doc.hasData || doc.unreadFiles > 0),
			doc.isTask() && w.own == nil: // A caller waits for its task's id.
			l.concedeSlight(stepDigits)
		}
	}
}

func (h *holdback) laneOf(id []byte, appends bool) *artifactLane {
	at := slices.IndexFunc(h.artifacts, func(a *artifactLane) bool { return bytes.Equal(a.id, id) })
	known := at >= 0
	if !known {
		h.opened++
		at = len(h.artifacts)
		h.artifacts = append(h.artifacts, &artifactLane{lane: h.newLane(), id: bytes.Clone(id), number: h.opened})
	}
	a := h.artifacts[at]
	a.grown, a.replaced, h.sawAppend = appends, known && !appends, h.sawAppend || appends
	return a
}
