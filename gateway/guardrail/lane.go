package guardrail

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"portico/gateway/guardrail/detect"
)

const (
	// maxRestarts bounds the seams from which a lane reads afresh at one time.
	maxRestarts = 16
	// restartText is nearly always enough to tell whether a match starts at a seam.
	restartText = 256
)

// lane reads pieces as one text, in one of the ways in which a client may join
// them, and marks the matches in them. Offsets count from the text's start.
type lane struct {
	rule    *activeRule
	scanner *sharedScanner
	// text starts at the offset base. What is before from has been scanned for good.
	text       []byte
	base, from int
	// restarts are the seams at which a match may yet start, as if nothing came before.
	restarts []int
	// borders are the seams after from that lie between two threads.
	borders []border
	// openings are the offsets of the first pieces, from which a later one may repeat the text.
	openings []int
	slots    []*slot
	last     thread
	// lastWasToken is set if the last piece looked like a model's token.
	lastWasToken bool
	lastSize     int
	// flows is set once a seam has shown that the pieces are tokens, and not notes such as "Searching".
	flows bool
	// matched is called for each match.
	matched func(entity string, where place)
}

// slot is a piece's place in a lane.
type slot struct {
	piece *piece
	lane  *lane
	start int
	// free is set once the lane no longer holds the piece back.
	free bool
	// overlay is set for the place of what may be a copy of the piece.
	overlay bool
}

func (s *slot) decided() int {
	if s.free {
		return s.piece.size
	}
	return min(s.piece.size, s.lane.decided()-s.start)
}

func (l *lane) end() int                  { return l.base + len(l.text) }
func (l *lane) slice(from, to int) []byte { return l.text[from-l.base : to-l.base] }
func (l *lane) held() []byte              { return l.slice(l.decided(), l.end()) }

func (l *lane) decided() int {
	if len(l.restarts) > 0 {
		return min(l.from, l.restarts[0])
	}
	return l.from
}

// add reads the next piece.
func (l *lane) add(p *piece, from thread, after seam) {
	if p.size == 0 {
		return
	}
	l.flows = (l.flows && from.carrier == l.last.carrier) || from.carrier >= byFile ||
		p.text[0] == ' ' || bytes.HasSuffix(l.text, []byte(" "))
	if len(l.text) > 0 {
		l.join(p.text, from, after)
	}
	if len(l.openings) < maxRestarts {
		l.openings = append(l.openings, l.end())
	}
	s := &slot{piece: p, lane: l, start: l.end()}
	l.slots, p.slots = append(l.slots, s), append(p.slots, s)
	l.text = append(l.text, p.text...)
	l.last, l.lastSize, l.lastWasToken = from, p.size, isToken(p.text)
	l.advance()
}

func (l *lane) advance() {
	end := l.base + len(withoutCutRune(l.text))
	if end > l.from {
		l.from = l.scan(l.base, l.from, end, false)
	}
	l.restarts = slices.DeleteFunc(l.restarts, func(at int) bool {
		return at < end && (l.scan(at, at, min(end, at+restartText), false) > at || l.scan(at, at, end, false) > at)
	})
	decided := l.decided()
	l.slots = slices.DeleteFunc(l.slots, func(s *slot) bool {
		s.free = s.free || s.start+s.piece.size <= decided
		return s.start+s.piece.size <= decided
	})
	l.borders = slices.DeleteFunc(l.borders, func(b border) bool { return b.at <= decided })
	if base := decided - detect.Lookbehind; base > l.base {
		l.text, l.base = bytes.Clone(l.slice(base, l.end())), base
	}
}

// scan marks the matches from an offset on, in a text that runs from start to
// end. It returns how far that is decided.
func (l *lane) scan(start, from, end int, final bool) int {
	text := l.slice(start, end)
	if !final {
		text = withoutCutRune(text)
	}
	found, decided := l.scanner.Scan(text, from-start, final)
	for _, span := range found {
		l.mark(detect.Span{Start: start + span.Start, End: start + span.End, Entity: span.Entity})
	}
	return start + decided
}

// scanAsEnded marks what would match if the text ended here.
func (l *lane) scanAsEnded() {
	if l.from < l.end() {
		l.scan(l.base, l.from, l.end(), true)
	}
	for _, at := range l.restarts {
		l.scan(at, at, l.end(), true)
	}
}

// mark puts the placeholder where the match begins or, if that has gone on, as soon after as it can.
func (l *lane) mark(span detect.Span) {
	if l.markSides(span) {
		return
	}
	placed := false
	for _, s := range l.slots {
		p := s.piece
		start, end := max(span.Start-s.start, p.sent), min(span.End-s.start, p.size)
		if start >= end || (s.overlay && p.hasMark(span.End-span.Start)) {
			continue
		}
		if !placed {
			l.matched(span.Entity, p.where)
		}
		p.marks = append(p.marks, mark{start, end, span.Entity, span.End - span.Start, placed && span.Start < s.start})
		placed = true
	}
}

// concede stops holding back the pieces so far. The lane remembers their text,
// so the rest of a match that began in them is still found.
func (l *lane) concede() {
	for _, s := range l.slots {
		s.free = true
	}
}

func (l *lane) concedeSlight(maxDigits int) {
	if l.rule.slight(l.held(), maxDigits) {
		l.concede()
	}
}

// close ends the text. The next piece starts another.
func (l *lane) close() {
	l.scanAsEnded()
	l.concede()
	l.slots = nil
	l.startOver()
}

func (l *lane) startOver() {
	l.base, l.from = l.end(), l.end()
	l.text, l.restarts, l.borders, l.openings, l.flows = nil, nil, nil, nil, false
}

// withoutCutRune leaves out a last character whose other bytes are in a file's next chunk.
func withoutCutRune(text []byte) []byte {
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRune(text[i:]) {
				return text[:i]
			}
			break
		}
	}
	return text
}
