package detect

var phoneLabels = []string{"phone", "telephone", "tel:", "tel.", "tel ", "mobile", "cell", "fax", "call me", "call us", "whatsapp"}

// callLabels are too common to make a bare number a phone's, but do for one with a separator.
var callLabels = []string{"call", "dial", "text ", "sms", "ring ", "reach ", "contact", "tel", "ph:", "ph.", "mob"}

func matchPhone(c *cursor, start int) (int, int) {
	first := start
	if c.at(first) == '(' {
		first++
	}
	international := c.at(first) == '+'
	if international {
		first++
	}
	if !startsNumber(c, start) || (international && c.is(start-1, digit)) {
		return 0, 0
	}
	n := readNumber(c, first, phoneGap)
	if code := int(n.allGroups[0].size); c.at(start) == '(' && (code == 0 || code > 5 || c.at(first+code) != ')') {
		return 0, 0 // the bracket belongs to the sentence
	}
	for ; n.count > 0; n.count-- {
		var valid bool
		if international {
			valid = isInternational(c, start, n.digits(), n.groups())
		} else {
			valid = isDomestic(c, start, n.digits(), n.groups()) || isPartlyGrouped(c, start, &n)
		}
		if valid && (endsNumber(c, n.end()) || startsExtension(c, n.end())) {
			return start, n.end()
		}
	}
	return 0, 0
}

// isDomestic takes digits in one run only after a label: most such numbers are something else.
func isDomestic(c *cursor, start int, digits []byte, groups []group) bool {
	if len(groups) == 1 {
		return len(digits) >= 10 && len(digits) <= 11 && c.labelled(start, phoneLabels...)
	}
	inLongerNumber := c.at(start-1) == ' ' && c.is(start-2, digit)
	return isNorthAmerican(digits, groups) || (isNational(digits, groups) && !inLongerNumber)
}

// isPartlyGrouped takes "(415) 5552671" by its brackets, and "415-5552671" or "555-2671" after a label.
func isPartlyGrouped(c *cursor, start int, n *number) bool {
	digits, groups := len(n.digits()), n.groups()
	if len(groups) > 1 && groups[0].size == 1 && n.digits()[0] == '1' { // the long-distance prefix
		digits, groups = digits-1, groups[1:]
	} else if len(groups) == 1 {
		return false
	}
	if len(groups) > 3 || (len(groups) == 3 && (shaped(groups, 4, 2, 2) || groups[2].size < 3)) {
		return false
	}
	isDecimal := len(groups) == 2 && groups[1].after == '.' && groups[1].size < 4
	if isDecimal || (!shaped(groups, 3, 4) && (digits < 10 || digits > 11)) {
		return false
	}
	size, end := int(groups[0].size), n.start+int(groups[0].reach)
	if digits >= 10 && (size == 2 || size == 3) && c.at(end-size-1) == '(' && c.at(end) == ')' {
		return true
	}
	if digits < 10 {
		return groups[1].after == '-' && c.labelled(start, phoneLabels...)
	}
	return c.labelled(start, phoneLabels...) || c.labelled(start, callLabels...)
}

// startsExtension knows the "x12" of "415-555-2671x12".
func startsExtension(c *cursor, i int) bool {
	if c.hasFold(i, "ext") {
		i += len("ex")
	} else if !c.hasFold(i, "x") {
		return false
	}
	end := c.skip(i+1, digit, 6)
	return end > i+1 && !c.is(end, alnum)
}

// phoneGap reads a separator with the brackets around it, as in "+1 (415) 555".
func phoneGap(c *cursor, i int) (plain byte, end int) {
	switch c.at(i) {
	case '/':
		return '/', i + 1
	case ')':
		i++
	}
	plain, end = c.separator(i)
	if c.at(end) == '(' && c.at(c.skip(end+1, digit, 4)) == ')' {
		end++
	}
	return plain, end
}

// isInternational follows E.164, which allows 15 digits.
func isInternational(c *cursor, start int, digits []byte, groups []group) bool {
	if len(digits) < 8 || len(digits) > 15 || digits[0] == '0' {
		return false
	}
	if len(groups) == 2 && groups[1].after == '.' && !c.labelled(start, phoneLabels...) { // a signed decimal
		return false
	}
	if digits[0] == '1' {
		return len(digits) == 11
	}
	return len(digits) >= 10 || groups[0].size <= 3
}

func isNorthAmerican(digits []byte, groups []group) bool {
	if shaped(groups, 1, 3, 3, 4) && digits[0] == '1' {
		return digits[1] >= '2'
	}
	return shaped(groups, 3, 3, 4) && digits[0] >= '2'
}

// isNational takes numbers dialled with a trunk prefix, as in "020 7946 0958" and "0049 30 901820".
func isNational(digits []byte, groups []group) bool {
	if len(digits) < 10 || digits[0] != '0' || groups[0].size < 2 || groups[0].size > 5 {
		return false
	}
	if groups[1].after == '.' && len(groups) < 5 { // a decimal or a version
		return false
	}
	if len(groups) >= 3 && shaped(groups[:3], 2, 2, 4) { // a date
		return false
	}
	if digits[1] == '0' {
		return groups[1].after == ' ' && digits[2] != '0' && len(digits) >= 12 && len(digits) <= 15
	}
	return len(digits) <= 12 && evenlySeparated(groups[1:]) && groups[len(groups)-1].size >= 2
}
