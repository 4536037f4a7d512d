package asset

import (
	"regexp"
	"strings"

	"portico/gateway/input"
)

var (
	referenceStart = regexp.MustCompile(`(?i)%ASSETS/`)
	onlyReference  = regexp.MustCompile(`(?i)^([a-z][a-z-]{0,15} )?%ASSETS/[^%]+%$`)
)

// Template is a header value cut at its asset references.
type Template []piece

// piece is literal text, followed by the named asset if there is one.
type piece struct {
	text  string
	asset string
}

// ParseTemplate reads a configured header value. It fails if a reference is
// unnamed or not closed, so that a mistyped placeholder is never sent.
func ParseTemplate(value string) (Template, bool) {
	var t Template
	for value != "" {
		at := referenceStart.FindStringIndex(value)
		if at == nil {
			return append(t, piece{text: value}), true
		}
		name, rest, closed := strings.Cut(value[at[1]:], "%")
		if name = input.Trim(name); !closed || name == "" {
			return nil, false
		}
		t = append(t, piece{text: value[:at[0]], asset: name})
		value = rest
	}
	return t, true
}

// Assets gives the folded names of the assets that the template refers to.
func (t Template) Assets() []string {
	var names []string
	for _, p := range t {
		if p.asset != "" {
			names = append(names, fold(p.asset))
		}
	}
	return names
}

// Expand fills in the references. What lookup returns is not read again, so an
// asset cannot refer to another.
func (t Template) Expand(lookup func(name string) (string, error)) (string, error) {
	var b strings.Builder
	for _, p := range t {
		b.WriteString(p.text)
		if p.asset == "" {
			continue
		}
		value, err := lookup(p.asset)
		if err != nil {
			return "", err
		}
		b.WriteString(value)
	}
	return b.String(), nil
}

// OnlyReference reports whether a header's value holds nothing to hide, as in "Bearer %ASSETS/Key%".
func OnlyReference(value string) bool { return onlyReference.MatchString(value) }

// fold gives the stored key of a name, by which references find it.
func fold(name string) string { return strings.ToLower(name) }
