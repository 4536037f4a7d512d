package guardrail

import (
	"bytes"
	"slices"
	"time"
)

const (
	// Later events wait behind a text that has paused for maxPause, or up to maxQueued bytes.
	maxPause  = time.Second
	maxQueued = 1 << 20
	// An agent that opens fewArtifacts in a row, and appends to none, probably sends one
	// a token. After manyArtifacts that is certain.
	fewArtifacts  = 3
	manyArtifacts = 16
)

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

// drain sends the events that need not wait, or can wait no longer.
func (h *holdback) drain() {
	h.aside = slices.DeleteFunc(h.aside, func(w *waiting) bool {
		if w.undecided() {
			return false
		}
		h.send(w)
		return true
	})
	for len(h.queue) > 0 {
		w := h.queue[0]
		if w.undecided() && len(h.queue) > 1 && h.stepsAside(w) {
			h.aside = append(h.aside, h.pop())
			continue
		}
		if w.undecided() {
			if w.canSplit() {
				h.split(w)
			}
			return
		}
		if h.pop(); w.doc == nil && len(h.queue) > 0 && h.queue[0].continues(w) {
			h.queue[0].lead = h.takeRest(w)
		} else {
			h.send(w)
		}
	}
}

func (h *holdback) pop() *waiting {
	w := h.queue[0]
	h.queue[0], h.queue, h.queued = nil, h.queue[1:], h.queued-w.size
	return w
}

// stepsAside decides about a text that holds up later events, and may never go on. The end
// of an artifact can be passed, and stays held. Anything else can only be conceded.
func (h *holdback) stepsAside(w *waiting) bool {
	full := h.queued-w.size > maxQueued
	paused := full || time.Since(w.since) > maxPause
	for _, l := range h.shared() {
		switch {
		case !paused:
		case l == h.all || l.last == h.all.last:
			l.concedeSlight(stepDigits)
		default: // Its carrier has given way to another.
			l.concede()
		}
	}
	if a := w.own; a != nil && !a.grown {
		newer, slight := h.opened-a.number, h.rule.slight(a.held(), stepDigits)
		tokens := !h.sawAppend && (newer >= manyArtifacts || (slight && newer >= fewArtifacts))
		if tokens || (paused && (slight || newer >= fewArtifacts)) {
			a.concede()
		}
		if newest := h.queue[len(h.queue)-1].own; !full && newest != nil && !newest.grown {
			return false // It may be a token still, which must keep its place.
		}
	}
	if !paused || !w.undecided() {
		return false
	}
	if w.canSplit() {
		h.split(w)
	}
	size := w.size
	for _, other := range h.aside {
		size += other.size
	}
	if w.artifactID != nil && size <= maxQueued {
		return true
	}
	if full {
		for _, p := range w.pieces {
			for _, s := range p.slots {
				s.free = true
			}
		}
	}
	return false
}

// recall puts what was set aside back in line, before an event that is about its artifact.
func (h *holdback) recall(doc *document) {
	h.aside = slices.DeleteFunc(h.aside, func(w *waiting) bool {
		if !doc.isTask() && !bytes.Equal(w.artifactID, doc.chunkOf) {
			return false
		}
		w.since, h.queue, h.queued = time.Now(), append(h.queue, w), h.queued+w.size
		return true
	})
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
	for _, w := range slices.Concat(h.aside, h.queue) {
		h.send(w)
	}
	h.joiner, h.artifacts, h.aside, h.queue, h.queued = newJoiner(h.rule), nil, nil, nil, 0
}
