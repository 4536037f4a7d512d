package detect

import "bytes"

const (
	// maxNeighbour is how much of an identifier is read on each side of a match.
	maxNeighbour = Lookbehind - 2
	// minEncoded is the least of it that can be told from words.
	minEncoded = 8
	encoded    = urlToken | base64Sign
)

// matchUUID lets a scan pass over a UUID, whose groups may be all digits.
func matchUUID(c *cursor, start int) (int, int) {
	end := start - 1
	for _, size := range [...]int{8, 4, 4, 4, 12} {
		if (end >= start && c.at(end) != '-') || c.skip(end+1, hex, size) != end+1+size {
			return 0, 0
		}
		end += 1 + size
	}
	return start, end
}

// standingAlone leaves out a match that is a piece of a longer identifier, such as a hash or base64.
func standingAlone(match func(*cursor, int) (int, int)) func(*cursor, int) (int, int) {
	return func(c *cursor, i int) (int, int) {
		start, end := match(c, i)
		if end == 0 || c.skip(start, encoded, end-start) < end { // An identifier has no spaces or dots.
			return start, end
		}
		var after []byte
		if c.is(end, encoded) {
			after = c.text[end:c.skip(end, encoded, maxNeighbour)]
		}
		if isEncoded(encodedBefore(c, start), after) || codeBefore(c, start) || codeAfter(c, end) {
			return 0, 0
		}
		return start, end
	}
}

// encodedBefore returns the base64 that runs up to i. What stands before "=" is a name.
func encodedBefore(c *cursor, i int) []byte {
	run := c.text[i-c.skipBack(i, encoded, maxNeighbour) : i]
	return run[bytes.LastIndexByte(run, '=')+1:]
}

// isEncoded tells base64 from a path or a name by how often letter case and digits alternate.
func isEncoded(before, after []byte) bool {
	size, changes := len(before)+len(after), alternations(before)+alternations(after)
	return size >= minEncoded && 4*changes >= size && (kindsIn(before)|kindsIn(after))&letter == letter
}

func codeBefore(c *cursor, start int) bool {
	if !c.is(start-1, joiner) {
		return false
	}
	return isCode(c.text[start-1-c.skipBack(start-1, alnum, maxNeighbour) : start-1])
}

func codeAfter(c *cursor, end int) bool {
	return c.is(end, joiner) && isCode(c.text[end+1:c.skip(end+1, alnum, maxNeighbour)])
}

// isCode is true of "a1b2" and "9f3e", and false of "card", "exp1229" and "2029".
func isCode(group []byte) bool {
	isHex := len(bytes.Trim(group, "0123456789abcdefABCDEF")) == 0
	return len(group) >= 4 && kindsIn(group)&letter != 0 && (isHex || (kindsIn(group)&digit != 0 && alternations(group) >= 3))
}

// alternations counts the changes between digits, capitals and small letters, but for a word's first capital.
func alternations(run []byte) (count int) {
	for i := 1; i < len(run); i++ {
		before, now := classes[run[i-1]]&alnum, classes[run[i]]&alnum
		if before != 0 && now != 0 && before != now && (before != upper || now != lower) {
			count++
		}
	}
	return count
}

func kindsIn(run []byte) (kinds class) {
	for _, b := range run {
		kinds |= classes[b]
	}
	return kinds
}
