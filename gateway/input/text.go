// Package input reads what people type: names, text, URLs, masks and cursors.
// Each check tidies its value in place, so that every door stores one spelling.
package input

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"portico/gateway/fault"
)

// MaxName is the length of the longest name, in characters.
const MaxName = 200

// Trim drops the spaces and invisible marks that pasting leaves at either end.
func Trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' })
}

// Fold gives the one spelling of all the ways to type a name.
func Fold(name string) string { return norm.NFC.String(cases.Fold().String(Trim(name))) }

// SameName reports whether two names differ at most in how they were typed.
func SameName(a, b string) bool { return Fold(a) == Fold(b) }

// Name is [Line] for a name, which cannot be empty.
func Name(field string, name *string) error {
	if err := Line(field, name, MaxName); err != nil || *name != "" {
		return err
	}
	return fault.Invalid(field, "Enter a name.")
}

// Rename is [Name], except that a stored name may stay whatever it holds.
func Rename(field string, name *string, stored string) (changed bool, err error) {
	if stored != "" && *name == stored {
		return false, nil
	}
	return true, Name(field, name)
}

// Taken refuses a name that is in use. what is a noun such as "a folder".
func Taken(field, what, name string) error {
	return fault.New(fault.Conflict, "There is already %s named %q. Choose another name.", what, name).At(field)
}

// Line checks one line of at most limit characters, with nothing in it that could
// make it pass for another.
func Line(field string, line *string, limit int) error {
	if *line = norm.NFC.String(Trim(*line)); strings.ContainsFunc(*line, isInvisible) {
		return fault.Invalid(field, "Remove the line breaks and other invisible characters.")
	}
	return checkLength(field, *line, limit)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "", "\x00", "")

// Text checks any number of lines, of at most limit characters in all.
func Text(field string, text *string, limit int) error {
	*text = Trim(lineEnds.Replace(*text))
	return checkLength(field, *text, limit)
}

// Shorten cuts text down to at most limit characters.
func Shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}

func checkLength(field, text string, limit int) error {
	switch length := utf8.RuneCountInString(text); {
	case length > limit:
		return fault.Invalid(field, "Use at most %d characters; this has %d.", limit, length)
	case !utf8.ValidString(text):
		return fault.Invalid(field, "This is not UTF-8. Save it in that encoding, and try again.")
	}
	return nil
}

func isInvisible(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == '\u200B' || r == '\uFEFF'
}
