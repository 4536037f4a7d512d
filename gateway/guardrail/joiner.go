package guardrail

import (
	"cmp"
	"slices"
)

// carrier is a kind of thing in which an agent sends text.
type carrier uint8

const (
	byMessage carrier = iota
	byStatus
	byArtifact
	byFile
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
	all       *lane
	byCarrier [carriers]*lane
	// first is the first match, if there is one.
	first *firstMatch
}

type firstMatch struct {
	entity string
	where  place
}

func newJoiner(rule *activeRule) *joiner {
	j := &joiner{rule: rule}
	j.all = j.newLane()
	for i := range j.byCarrier {
		j.byCarrier[i] = j.newLane()
	}
	return j
}

func (j *joiner) newLane() *lane {
	return &lane{rule: j.rule, matched: func(entity string, where place) {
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
		if own != nil && own.followRepeat(whole) == 0 {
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
		if i == 0 && !appends {
			// One piece said again may be a token that two carriers bring. Several are the whole text.
			last := j.all.lastSize
			if repeated := j.all.followRepeat(whole); carried.followRepeat(whole) == 0 && repeated > last {
				carried.close()
			}
		}
		j.all.add(pieces[i], from, after)
		carried.add(pieces[i], from, after)
		if own != nil {
			own.add(pieces[i], from, after)
		}
	}
	return pieces
}

// inReadingOrder puts each task's history before its artifacts, and its status last.
func inReadingOrder(passages []*passage) []*passage {
	return slices.SortedStableFunc(slices.Values(passages), func(a, b *passage) int {
		return cmp.Or(cmp.Compare(a.task, b.task), cmp.Compare(a.source, b.source))
	})
}
