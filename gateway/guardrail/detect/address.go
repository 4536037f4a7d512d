package detect

import (
	"bytes"
	"net/netip"
	"slices"
)

const (
	maxIPv6 = 45
	// minIPv6 leaves out "::1" and the slices of Python, such as "[1::2]".
	minIPv6 = 7
)

// versionLabels come directly before four numbers that are no address.
var versionLabels = []string{"version ", "version: ", "version=", "version is ", "release ", "build ", "firmware ", "section "}

func matchIPv4(c *cursor, start int) (int, int) {
	if c.at(start-1) == '.' && c.is(start-2, digit) {
		return 0, 0
	}
	end := start
	for octet := range 4 {
		if octet > 0 {
			if c.at(end) != '.' {
				return 0, 0
			}
			end++
		}
		next := c.skip(end, digit, 3)
		if next == end || (next-end == 3 && string(c.text[end:next]) > "255") {
			return 0, 0
		}
		end = next
	}
	if c.is(end, alnum) || (c.at(end) == '.' && c.is(end+1, digit)) || isVersion(c, start) {
		return 0, 0
	}
	return start, end
}

func isVersion(c *cursor, start int) bool {
	return slices.ContainsFunc(versionLabels, func(label string) bool { return c.hasFold(start-len(label), label) })
}

func matchIPv6(c *cursor, start int) (int, int) {
	if c.at(c.skip(start, hex, 4)) != ':' || (c.at(start) == ':' && !startsWord(c.text, start)) {
		return 0, 0
	}
	end := start
	for end < start+maxIPv6 && (c.is(end, hex|dot) || c.at(end) == ':') {
		end++
	}
	address := bytes.TrimRight(c.text[start:end], ".")
	if !bytes.HasSuffix(address, []byte("::")) {
		address = bytes.TrimSuffix(address, []byte(":"))
	}
	end = start + len(address)
	if len(address) < minIPv6 || c.is(end, alnum) || !bytes.ContainsAny(address, "0123456789") || insideFingerprint(c, start) || isPairs(address) {
		return 0, 0
	}
	if _, err := netip.ParseAddr(string(address)); err != nil {
		return 0, 0
	}
	return start, end
}

// insideFingerprint is true after "ab:" or "ab12:", a group of a longer run such as a certificate's.
func insideFingerprint(c *cursor, start int) bool {
	if c.at(start-1) != ':' {
		return false
	}
	size := c.skipBack(start-1, hex, 4)
	return (size == 2 || size == 4) && !c.is(start-2-size, alnum)
}

// isPairs knows a hardware address of eight bytes, which would parse as IPv6.
func isPairs(address []byte) bool {
	for group := range bytes.SplitSeq(address, []byte(":")) {
		if len(group) != 2 {
			return false
		}
	}
	return true
}
