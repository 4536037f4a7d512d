package guardrail

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"portico/gateway/guardrail/detect"
)

const (
	// maxTokenText is the longest text that is taken for one token of a model.
	maxTokenText = 12
	// maxBorders bounds the work on one match, whose sides are scanned at each.
	maxBorders = 64
	// minRepeat is the shortest text that a later piece is seen to repeat.
	minRepeat = 4
)

// seam is what an agent has said about how a piece follows the one before.
type seam uint8

const (
	// unstated may be the next token, or the start of something else.
	unstated seam = iota
	appended
	// nextPart lies between two parts of one message.
	nextPart
)

// border is a seam at which a match on one side should not swallow the other.
type border struct {
	at int
	// firm is set between the parts of a message, which are seldom one text.
	firm bool
}

// join prepares for the next piece. Where that may be a new text, both readings
// count: a card number is found although "1111" and "Done" join to "1111Done".
func (l *lane) join(next []byte, from thread, after seam) {
	if after == appended && from == l.last {
		return
	}
	goesOn := after != nextPart && from.carrier == l.last.carrier
	if goesOn && l.continuesWord(next) {
		return
	}
	tokens := goesOn && l.flows && isToken(next) && from.carrier < byFile
	if (after == nextPart || from != l.last) && !tokens && len(l.borders) < maxBorders {
		l.borders = append(l.borders, border{l.end(), after == nextPart})
	}
	l.scanAsEnded()
	if l.restarts = append(l.restarts, l.end()); len(l.restarts) > maxRestarts {
		l.restarts = l.restarts[1:]
	}
}

// continuesWord is true between the tokens "cat" and "egory", or those of a UUID.
func (l *lane) continuesWord(next []byte) bool {
	if !utf8.RuneStart(next[0]) {
		return true
	}
	before, _ := utf8.DecodeLastRune(l.text)
	after, _ := utf8.DecodeRune(next)
	startsAnew := unicode.IsUpper(after) || (unicode.IsLetter(before) && unicode.IsDigit(after))
	return l.lastWasToken && isToken(next) && !startsAnew
}

func isToken(text []byte) bool {
	return len(text) <= maxTokenText && !bytes.ContainsAny(bytes.TrimSpace(text), " \n")
}

// markSides replaces a match across a border by one that a side has by itself, so
// that the note "Searching" is not read as the start of the address in an artifact.
func (l *lane) markSides(span detect.Span) bool {
	if span.Entity == detect.PrivateKey {
		return false
	}
	stands := func(from, to int) bool {
		found, _ := l.rule.scanner.Scan(l.slice(from, to), 0, true)
		return slices.ContainsFunc(found, func(own detect.Span) bool { return own.Entity == span.Entity && own.Start == 0 })
	}
	for _, b := range l.borders {
		if b.at <= span.Start || b.at >= span.End {
			continue
		}
		// The first half of a key or a number may match too, and its second half must not be shown.
		if stands(b.at, span.End) || ((b.firm || span.Entity == detect.Email) && stands(span.Start, b.at)) {
			l.scan(span.Start, span.Start, b.at, true)
			l.scan(b.at, b.at, span.End, true)
			return true
		}
	}
	return false
}

// followRepeat starts over if the next text says the lane's text again, as agents do
// after its tokens, or with each longer draft. Pieces that still wait are laid over
// their copy, and so lose the start of a match that only the longer draft completes.
// It returns the length of what is said again.
func (l *lane) followRepeat(next []byte, of source) int {
	i := slices.IndexFunc(l.openings, func(at int) bool {
		length := l.end() - at
		return length >= minRepeat && length <= len(next) &&
			bytes.HasSuffix(next[:length], l.slice(max(at, l.base), l.end()))
	})
	if i < 0 {
		return 0
	}
	length := l.end() - l.openings[i]
	// It may only have been a word said twice, with the whole text still to come.
	opening, earlier := l.openings[i], l.openings[:min(i+1, maxRestarts/2)]
	l.openings = earlier
	isRecord := of == fromHistory && length > maxTokenText
	if opening > l.decided() || (!isRecord && l.mayRunOnInto(next)) {
		for _, s := range l.slots { // Both readings count.
			if !s.overlay && s.start >= opening {
				again := &slot{piece: s.piece, lane: l, start: s.start + length, free: s.free, overlay: true}
				l.slots, s.piece.slots = append(l.slots, again), append(s.piece.slots, again)
			}
		}
		return 0
	}
	if length == len(next) {
		l.scanAsEnded()
	}
	for _, s := range l.slots {
		s.start += length
	}
	l.startOver()
	l.openings = earlier
	return length
}

// mayRunOnInto reports whether the two texts may hold a match only when joined, as "4242 " and "4242 " do.
func (l *lane) mayRunOnInto(next []byte) bool {
	joined := withoutCutRune(slices.Concat(l.text, next[:min(len(next), detect.MaxHold)]))
	if len(joined) < len(l.text) {
		return true
	}
	for _, from := range append([]int{l.from}, l.restarts...) {
		start := from
		if from == l.from {
			start = l.base
		}
		seam := l.end() - start
		own, _ := l.rule.scanner.Scan(l.slice(start, l.end()), from-start, true)
		isNew := func(at int) bool {
			return at < seam && !slices.ContainsFunc(own, func(s detect.Span) bool { return s.Start == at })
		}
		found, decided := l.rule.scanner.Scan(joined[start-l.base:], from-start, false)
		if isNew(decided) || slices.ContainsFunc(found, func(s detect.Span) bool { return s.End > seam && isNew(s.Start) }) {
			return true
		}
	}
	return false
}
