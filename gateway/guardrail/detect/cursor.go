package detect

import "bytes"

// class is a set of kinds of byte.
type class uint16

const (
	digit class = 1 << iota
	upper
	lower
	hexLetter
	joiner     // - _
	mailSign   // . % + '
	base64Sign // + / =
	dot
	// wideLetter starts a two-byte letter: accented Latin, Greek, Cyrillic, Hebrew or Arabic.
	wideLetter

	letter   = upper | lower
	alnum    = letter | digit
	hex      = digit | hexLetter
	urlToken = alnum | joiner
)

var classes = func() (table [256]class) {
	for kind, members := range map[class]string{
		digit: "0123456789", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", lower: "abcdefghijklmnopqrstuvwxyz",
		hexLetter: "abcdefABCDEF", joiner: "-_", mailSign: ".%+'", base64Sign: "+/=", dot: ".",
	} {
		for _, b := range []byte(members) {
			table[b] |= kind
		}
	}
	for b := 0xC3; b <= 0xDB; b++ {
		table[b] = wideLetter
	}
	return table
}()

// cursor reads a text, and notes when an answer depended on what follows its end.
// A matcher that reads only through it works on streams without knowing of them.
type cursor struct {
	text    []byte
	starved bool
}

// at returns the byte at i, or zero outside the text.
func (c *cursor) at(i int) byte {
	if uint(i) < uint(len(c.text)) {
		return c.text[i]
	}
	c.starved = c.starved || i >= 0
	return 0
}

func (c *cursor) is(i int, kind class) bool { return classes[c.at(i)]&kind != 0 }

// skip returns the end of the run of at most limit bytes of a kind that starts at i.
func (c *cursor) skip(i int, kind class, limit int) int {
	for limit += i; i < limit && c.is(i, kind); {
		i++
	}
	return i
}

// skipBack returns the length of the run of at most limit bytes of a kind that ends at i.
func (c *cursor) skipBack(i int, kind class, limit int) (size int) {
	for size < limit && c.is(i-size-1, kind) {
		size++
	}
	return size
}

func (c *cursor) has(i int, literal string) bool {
	for n := range len(literal) {
		if c.at(i+n) != literal[n] {
			return false
		}
	}
	return true
}

// hasFold is has for a lower-case literal in any letter case.
func (c *cursor) hasFold(i int, literal string) bool {
	for n := range len(literal) {
		if toLower(c.at(i+n)) != literal[n] {
			return false
		}
	}
	return true
}

// labelled reports whether one of the lower-case labels starts a word shortly before i.
func (c *cursor) labelled(i int, labels ...string) bool {
	for start := max(0, i-Lookbehind+1); start < i; start++ {
		if c.is(start-1, upper) || (c.is(start-1, lower) && !c.is(start, upper)) { // a capital starts a word in camelCase
			continue
		}
		for _, label := range labels {
			if start+len(label) <= i && c.hasFold(start, label) {
				return true
			}
		}
	}
	return false
}

// separator reads a space, hyphen or dot at i, also in the forms that word
// processors put in their place. It returns the plain form, or zero, and the end.
func (c *cursor) separator(i int) (plain byte, end int) {
	switch b := c.at(i); {
	case b == ' ' || b == '-' || b == '.':
		return b, i + 1
	case b == 0xC2 && c.at(i+1) == 0xA0: // no-break space
		return ' ', i + 2
	case b != 0xE2 || c.at(i+1) != 0x80:
		return 0, i
	case bytes.IndexByte([]byte{0x87, 0x89, 0xAF}, c.at(i+2)) >= 0: // figure, thin and narrow spaces
		return ' ', i + 3
	case c.at(i+2) >= 0x90 && c.at(i+2) <= 0x93: // hyphens and the en dash
		return '-', i + 3
	}
	return 0, i
}

func toLower(b byte) byte {
	if classes[b]&upper != 0 {
		return b + 'a' - 'A'
	}
	return b
}
