package registry

import (
	"strings"
	"unicode"

	"portico/gateway/input"
)

// plainText drops control characters, but for line feeds and tabs. It is for what
// an agent wrote, which cannot be sent back for correction.
func plainText(text string) string {
	return input.Trim(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
}

func oneLine(text string) string { return strings.Join(strings.Fields(plainText(text)), " ") }
