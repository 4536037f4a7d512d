package guardrail

import (
	"bytes"
	"fmt"
	"slices"
	"time"
)

const (
	// Other texts pass one that has paused for maxPause, or holds up maxQueued bytes.
	// The clock only ever changes their order: it releases nothing.
	maxPause  = time.Second
	maxQueued = 1 << 20
	// An agent that opens fewArtifacts in a row, and appends to none, probably sends one
	// a token. After manyArtifacts that is certain.
	fewArtifacts  = 3
	manyArtifacts = 16
)

var errCrowded = fmt.Errorf("more than %d MiB of it waits for a text that may be half of a match", maxQueued>>20)

// waiting is an event that has not gone on, or the rest of one.
type waiting struct {
	// doc is nil for a rest, which origin then describes.
	doc    *document
	origin origin
	parts  []*part
	pieces []*piece
	// last is the event's last passage, and own its lane if it is an artifact.
	last       *passage
	own        *artifactLane
	artifactID []byte
	// lead is the rest of the chunk before, which goes out with this one.
	lead  []byte
	size  int
	since time.Time
}

func (w *waiting) undecided() bool { return slices.ContainsFunc(w.pieces, (*piece).undecided) }

// canSplit reports whether the undecided text can follow as an appended chunk. Any other
// event waits whole, since a client may show only the latest message or draft.
func (w *waiting) canSplit() bool {
	if w.doc == nil || w.own == nil || w.own.replaced || w.last.mixed || w.doc.lastChunk {
		return false
	}
	first := slices.IndexFunc(w.pieces, (*piece).undecided)
	return first >= len(w.pieces)-len(w.last.parts) && (first > 0 || w.pieces[0].decided() > 0 || w.doc.isTask())
}

// continues reports whether the event appends text to the artifact of a rest.
func (w *waiting) continues(rest *waiting) bool {
	return w.doc != nil && w.doc.appends && w.own == rest.own && len(w.doc.passages) == 1 && !w.last.mixed
}

func (w *waiting) isTask() bool { return w.doc != nil && w.doc.isTask() }

// mayBeToken is true of an artifact that nothing has been appended to.
func (w *waiting) mayBeToken() bool { return w.own != nil && !w.own.grown }

// sharesText reports whether two events must keep their order: those of one artifact, those
// of none, and artifacts that may be one text's tokens.
func (w *waiting) sharesText(other *waiting) bool {
	return bytes.Equal(w.artifactID, other.artifactID) || (w.mayBeToken() && other.mayBeToken())
}

// drain sends the events that need not wait.
func (h *holdback) drain() error {
	h.recall(func(text []*waiting) bool { return !text[0].undecided() })
	for len(h.queue) > 0 {
		w := h.queue[0]
		if w.undecided() {
			h.concedeToken(w.own)
		}
		if w.undecided() {
			if w.canSplit() {
				h.split(w)
			}
			full := h.queued-w.size > maxQueued
			if (full || time.Since(w.since) > maxPause) && h.setAside(w, full) {
				continue
			}
			if !full {
				return nil
			}
			if !h.giveUp(w) {
				return h.rule.unreadable(errCrowded)
			}
		}
		if h.pop(); w.doc == nil && len(h.queue) > 0 && h.queue[0].continues(w) {
			h.queue[0].lead = h.takeRest(w)
		} else {
			h.send(w)
		}
	}
	return nil
}

func (h *holdback) pop() *waiting {
	w := h.queue[0]
	h.queue[0], h.queue, h.queued = nil, h.queue[1:], h.queued-w.size
	return w
}

// concedeToken stops waiting for an artifact to grow, once its agent has shown that it makes one for each token.
func (h *holdback) concedeToken(a *artifactLane) {
	if a == nil || h.sawAppend {
		return
	}
	if newer := h.opened - a.number; newer >= manyArtifacts && a.lastWasToken {
		a.concede()
	} else if newer >= fewArtifacts {
		a.concedeSlight(stepDigits)
	}
}

// setAside takes the first event and the others of its text out of line, still held, if that lets
// any pass. Nothing changes places with a whole task, which replaces what a client has.
func (h *holdback) setAside(first *waiting, full bool) bool {
	if (!full && first.sharesText(h.queue[len(h.queue)-1])) || slices.ContainsFunc(h.queue, (*waiting).isTask) ||
		sizeOf(slices.Concat(h.aside...)) > maxQueued {
		return false
	}
	var text, others []*waiting
	ids := map[string]bool{string(first.artifactID): true}
	for _, w := range h.queue {
		if ids[string(w.artifactID)] || (!full && first.sharesText(w)) {
			text, ids[string(w.artifactID)] = append(text, w), true
		} else {
			others = append(others, w)
		}
	}
	if len(others) == 0 {
		return false
	}
	h.aside, h.queue, h.queued = append(h.aside, text), others, sizeOf(others)
	return true
}

func sizeOf(events []*waiting) (size int) {
	for _, w := range events {
		size += w.size
	}
	return size
}

// recall puts texts that were set aside back at the head of the line, as they are older than the rest.
func (h *holdback) recall(wanted func(text []*waiting) bool) {
	var back []*waiting
	h.aside = slices.DeleteFunc(h.aside, func(text []*waiting) bool {
		if !wanted(text) {
			return false
		}
		back = append(back, text...)
		return true
	})
	if len(back) > 0 {
		h.queue, h.queued = append(back, h.queue...), h.queued+sizeOf(back)
	}
}

// giveUp frees an event that can neither wait nor be passed, unless that may give a match away.
func (h *holdback) giveUp(w *waiting) bool {
	for _, p := range w.pieces {
		for _, s := range p.slots {
			s.free = s.free || h.rule.Action == Log || h.rule.slight(s.lane.held(), stepDigits)
		}
	}
	return !w.undecided()
}

// split sends an event with its decided text, and leaves the rest in its place.
func (h *holdback) split(w *waiting) {
	h.send(w)
	w.origin = originOf(w.doc.event, w.last)
	w.pieces = slices.DeleteFunc(w.pieces, func(p *piece) bool { return p.sent == p.size })
	w.doc, w.parts, w.last, w.lead, w.artifactID = nil, nil, nil, nil, w.origin.artifactID
	h.queued, w.size = h.queued-w.size, 0
	for _, p := range w.pieces {
		h.queued, w.size = h.queued+len(p.text), w.size+len(p.text)
	}
}

// send passes on an event or a rest, as far as its text is decided.
func (h *holdback) send(w *waiting) {
	if w.doc == nil {
		if text := h.takeRest(w); len(text) > 0 {
			h.out = append(h.out, w.origin.tail(text))
		}
		return
	}
	for i, text := range h.takeDecided(w) {
		w.parts[i].text = text
	}
	if len(w.lead) > 0 {
		w.parts[0].text = slices.Concat(w.lead, w.parts[0].text)
	}
	h.out = append(h.out, w.doc.render())
}

func (h *holdback) takeRest(w *waiting) []byte { return slices.Concat(h.takeDecided(w)...) }

func (h *holdback) takeDecided(w *waiting) [][]byte {
	texts := make([][]byte, len(w.pieces))
	for i, p := range w.pieces {
		if texts[i] = p.take(p.decided(), h.rule, h.report); p.sent < p.size {
			break
		}
	}
	return texts
}

// cutOff sends what waits without its undecided text, which the agent will not finish.
func (h *holdback) cutOff() {
	if h.rule.scanner == nil || h.rule.Action == Log {
		return
	}
	for _, w := range append(slices.Concat(h.aside...), h.queue...) {
		h.send(w)
	}
	h.joiner, h.artifacts, h.aside, h.queue, h.queued = newJoiner(h.rule), nil, nil, nil, 0
}
