package guardrail

import (
	"bytes"
	"cmp"
	"slices"
)

// piece is one part while one rule screens it. Several lanes may read it, and
// it loses what any of them finds.
type piece struct {
	where place
	size  int
	// text is what has not gone on. It starts at the offset sent.
	text  []byte
	sent  int
	marks []mark
	slots []*slot
}

// mark is the share of a match that lies in one piece.
type mark struct {
	start, end int
	entity     string
	// length is that of the whole match.
	length int
	// continues is set if an earlier piece has the match's placeholder.
	continues bool
}

func pieceOf(p *part) *piece { return &piece{where: p.where(), size: len(p.text), text: p.text} }

// decided is how much of the piece no later text can make part of a match.
func (p *piece) decided() int {
	decided := p.size
	for _, s := range p.slots {
		decided = min(decided, s.decided())
	}
	return max(decided, p.sent)
}

func (p *piece) undecided() bool { return p.decided() < p.size }

func (p *piece) hasMark(length int) bool {
	return slices.ContainsFunc(p.marks, func(m mark) bool { return m.length == length })
}

// take returns the text up to an offset, with placeholders if the rule redacts,
// and reports the matches in it. It stops short of a match that goes further.
func (p *piece) take(to int, rule *activeRule, report *Report) []byte {
	var out []byte
	from := p.sent
	for p.mergeMarks(); len(p.marks) > 0 && p.marks[0].start < to; p.marks = p.marks[1:] {
		m := p.marks[0]
		if m.end > to {
			to = m.start
			break
		}
		if !m.continues {
			rule.count(m.entity, p.where, report)
		}
		if rule.Action == Redact {
			out, from = append(out, p.text[from-p.sent:m.start-p.sent]...), m.end
			if !m.continues {
				out = append(out, placeholder(m.entity)...)
			}
		}
	}
	if rest := p.text[from-p.sent : to-p.sent]; from == p.sent {
		out = rest
	} else {
		out = append(out, rest...)
	}
	// The copy lets go of the event, which may be large.
	p.text, p.sent = append([]byte(nil), p.text[to-p.sent:]...), to
	return out
}

// mergeMarks makes one mark of those that overlap, named after the longest match.
func (p *piece) mergeMarks() {
	slices.SortStableFunc(p.marks, func(a, b mark) int { return cmp.Compare(a.start, b.start) })
	merged := p.marks[:0]
	for _, m := range p.marks {
		if len(merged) == 0 || merged[len(merged)-1].end <= m.start {
			merged = append(merged, m)
			continue
		}
		last := &merged[len(merged)-1]
		switch {
		case m.continues == last.continues:
			if m.length > last.length {
				last.entity, last.length = m.entity, m.length
			}
		case m.end > last.end || (m.end == last.end && m.continues):
			// A match of the piece's own keeps its placeholder, unless one from before covers it.
			last.entity, last.length, last.continues = m.entity, m.length, m.continues
		}
		last.end = max(last.end, m.end)
	}
	p.marks = merged
}

// slightBytes is how much of a secret, a listed word or a pattern says nothing about it.
const slightBytes = 3

// slight reports whether the start of a possible match gives little away. Any
// word may yet become an e-mail address, and any number a card's.
func (r *activeRule) slight(start []byte, maxDigits int) bool {
	digits := 0
	for _, b := range start {
		if b >= '0' && b <= '9' {
			digits++
		}
	}
	if r.Kind == PII {
		return digits <= maxDigits && !bytes.Contains(start, []byte("@"))
	}
	return digits <= maxDigits && len(start) <= slightBytes
}
