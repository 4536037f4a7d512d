package guardrail

import (
	"bytes"
	"cmp"
	"slices"

	"portico/gateway/guardrail/detect"
)

// carrier is a kind of thing in which an agent sends text.
type carrier uint8

const (
	byMessage carrier = iota
	byStatus
	byArtifact
	byFile
	// byWrappedFile is a file with base64 inside its base64.
	byWrappedFile
	carriers
)

// thread tells apart the texts that a client may show by themselves.
type thread struct {
	carrier    carrier
	artifactID string
	// answer is set for the status message with which a turn ends.
	answer bool
}

func threadOf(p *passage, of *part) thread {
	t := thread{artifactID: string(p.artifactID), answer: p.answer}
	switch {
	case of.wrapped:
		t.carrier = byWrappedFile
	case of.encode != nil:
		t.carrier = byFile
	case p.source == fromArtifact:
		t.carrier = byArtifact
	case p.source != fromMessage:
		t.carrier = byStatus // which a task keeps as its history
	}
	return t
}

// joiner reads one reply for one rule, in each way that clients join text: all
// of it as it comes, all that one carrier brings, and each artifact by itself.
type joiner struct {
	rule      *activeRule
	scanner   sharedScanner
	all       *lane
	byCarrier [carriers]*lane
	// first is the first match, if there is one.
	first *firstMatch
}

type firstMatch struct {
	entity string
	where  place
}

// sharedScanner remembers its last answer, since the lanes of a reply mostly hold the same text.
type sharedScanner struct {
	detect.Scanner
	text          []byte
	from, decided int
	found         []detect.Span
}

func (s *sharedScanner) Scan(text []byte, from int, final bool) ([]detect.Span, int) {
	if final {
		return s.Scanner.Scan(text, from, true)
	}
	if s.text == nil || from != s.from || !bytes.Equal(text, s.text) {
		s.text, s.from = text, from
		s.found, s.decided = s.Scanner.Scan(text, from, false)
	}
	return s.found, s.decided
}

func newJoiner(rule *activeRule) *joiner {
	j := &joiner{rule: rule, scanner: sharedScanner{Scanner: rule.scanner}}
	j.all = j.newLane()
	for i := range j.byCarrier {
		j.byCarrier[i] = j.newLane()
	}
	return j
}

func (j *joiner) newLane() *lane {
	return &lane{rule: j.rule, scanner: &j.scanner, matched: func(entity string, where place) {
		j.first = cmp.Or(j.first, &firstMatch{entity, where})
	}}
}

func (j *joiner) shared() []*lane { return append([]*lane{j.all}, j.byCarrier[:]...) }

func (j *joiner) close() {
	for _, l := range j.shared() {
		l.close()
	}
}

// add reads a passage, and returns a piece for each part. An artifact may have a lane of its own.
func (j *joiner) add(p *passage, own *lane, appends bool) []*piece {
	if p.isUsers() { // It parts one turn's reply from the next, and joins neither.
		j.close()
		defer j.close()
	}
	pieces := make([]*piece, len(p.parts))
	var whole []byte
	if !appends {
		whole = p.text()
		if own != nil && own.followRepeat(whole, p.source) == 0 {
			own.close()
		}
	}
	for i, part := range p.parts {
		from, after := threadOf(p, part), unstated
		switch {
		case i == 0 && appends:
			after = appended
		case i > 0 && p.source == fromMessage:
			after = nextPart
		}
		pieces[i] = pieceOf(part)
		carried := j.byCarrier[from.carrier]
		if part.guessed { // It would break up the text of the other lanes.
			carried.add(pieces[i], from, after)
			continue
		}
		if i == 0 && !appends {
			// One piece said again may be a token that two carriers bring. Several are the whole text.
			last := j.all.lastSize
			repeated := j.all.followRepeat(whole, p.source)
			if carried.followRepeat(whole, p.source) == 0 && repeated > last {
				carried.close()
			}
		}
		j.all.add(pieces[i], from, after)
		carried.add(pieces[i], from, after)
		if own != nil {
			own.add(pieces[i], from, after)
		}
	}
	j.scanner.text = nil // It may be large.
	return pieces
}

// inReadingOrder puts each task's history before its artifacts, and its status last.
func inReadingOrder(passages []*passage) []*passage {
	return slices.SortedStableFunc(slices.Values(passages), func(a, b *passage) int {
		return cmp.Or(cmp.Compare(a.task, b.task), cmp.Compare(a.source, b.source))
	})
}
