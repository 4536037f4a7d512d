package detect

import "slices"

const (
	maxGroups = 8
	maxDigits = 19
)

// number is digits written in groups, such as "4111 1111". A format tries it with
// fewer and fewer groups, since another number may follow after a space.
type number struct {
	allDigits [maxDigits]byte
	allGroups [maxGroups]group
	count     int
	// start is where the first digit is.
	start int
}

type group struct {
	size  uint8
	total uint8 // digits up to the end of this group
	reach uint8 // bytes from the number's start to the end of this group
	after byte  // the plain separator that it follows
}

func (n *number) groups() []group { return n.allGroups[:n.count] }
func (n *number) digits() []byte  { return n.allDigits[:n.allGroups[n.count-1].total] }
func (n *number) end() int        { return n.start + int(n.allGroups[n.count-1].reach) }

// readNumber reads the groups from i on. gap reads what may stand between two.
func readNumber(c *cursor, i int, gap func(*cursor, int) (byte, int)) number {
	n := number{start: i}
	var after byte
	for total := 0; n.count < maxGroups; n.count++ {
		end := c.skip(i, digit, maxDigits+1)
		if end == i || total+end-i > maxDigits {
			break
		}
		total += copy(n.allDigits[total:], c.text[i:end])
		n.allGroups[n.count] = group{size: uint8(end - i), total: uint8(total), reach: uint8(end - n.start), after: after}
		after, i = gap(c, end)
	}
	return n
}

// startsNumber is false inside a decimal, a version or a code such as "ORD-2024-1".
func startsNumber(c *cursor, i int) bool {
	switch c.at(i - 1) {
	case '.':
		return !c.is(i-2, digit)
	case '-':
		return !c.is(i-2, alnum)
	default:
		return true
	}
}

func endsNumber(c *cursor, i int) bool {
	if b := c.at(i); b == '.' || b == '-' {
		return !c.is(i+1, digit)
	}
	return !c.is(i, alnum)
}

func shaped(groups []group, sizes ...uint8) bool {
	return slices.EqualFunc(groups, sizes, func(g group, size uint8) bool { return g.size == size })
}

// evenlySeparated reports whether one separator stands between all the groups.
func evenlySeparated(groups []group) bool {
	for i := 2; i < len(groups); i++ {
		if groups[i].after != groups[1].after {
			return false
		}
	}
	return true
}
