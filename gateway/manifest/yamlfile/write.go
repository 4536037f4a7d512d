package yamlfile

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml"

	"portico/gateway/manifest"
	"portico/gateway/wire/rawjson"
)

const heading = "# Portico configuration. Check it with: portico apply -f FILE --dry-run\n"

var (
	// plainStart leaves out YAML's indicators, and what could be read as a number.
	plainStart = regexp.MustCompile(`^([\pL_$/{]|[0-9a-f]{8}-)`)
	// fragile is white space that the library or an editor would lose, and what the
	// library takes for a merge key.
	fragile = regexp.MustCompile(`(?m) $|\n\n\z|<<`)
)

// Write gives a document as YAML, after replacing its masks with ${NAME} references.
func Write(doc *manifest.Document) ([]byte, error) {
	nameSecrets(doc)
	encoded, err := json.Marshal(doc)
	if err != nil {
		return nil, err
	}
	text, err := yaml.MarshalWithOptions(valueOf(rawjson.Value(encoded)), yaml.IndentSequence(true), yaml.UseLiteralStyleIfMultiline(true))
	return append([]byte(heading), text...), err
}

// verbatim is YAML that the encoder must not restyle.
type verbatim string

func (v verbatim) MarshalYAML() ([]byte, error) { return []byte(v), nil }

// valueOf goes by way of JSON for the order of keys and the spelling of numbers.
func valueOf(value rawjson.Value) any {
	switch {
	case value.Kind() == '{':
		mapping := yaml.MapSlice{}
		for key, member := range value.Members() {
			if needsEscapes(key) || strings.Contains(key, "\n") {
				return verbatim(value) // The encoder cannot be told how to write a key, and JSON is YAML too.
			}
			mapping = append(mapping, yaml.MapItem{Key: key, Value: valueOf(member)})
		}
		return mapping
	case value.Kind() == '[':
		list := []any{}
		for member := range value.Items() {
			list = append(list, valueOf(member))
		}
		return list
	case value.Kind() == 'n':
		return nil
	case value.Kind() != '"':
		return verbatim(value)
	case needsEscapes(value.Unquoted()):
		return verbatim(strconv.Quote(value.Unquoted()))
	}
	return value.Unquoted()
}

// needsEscapes finds the text that the encoder's own choice of style would change.
func needsEscapes(text string) bool {
	return !plainStart.MatchString(text) && !strings.HasPrefix(text, "-----BEGIN ") || fragile.MatchString(text) ||
		strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
}
