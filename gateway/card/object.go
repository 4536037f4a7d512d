package card

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"portico/gateway/wire/rawjson"
)

// object is a JSON object read leniently: a name matches in any letter case and
// in snake_case, and a value of the wrong type reads as the nearest sensible one.
type object map[string]any

func foldKey(name string) string { return string(rawjson.FoldKey(nil, []byte(name))) }

// fold reduces a value such as "HTTP+JSON" or "API key" to its letters and digits.
func fold(value string) string {
	return foldKey(strings.Join(strings.FieldsFunc(value, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), ""))
}

func (o object) get(name string) any {
	if value, ok := o[name]; ok {
		return value
	}
	folded := foldKey(name)
	var best string
	var value any
	for key, candidate := range o {
		// The least spelling wins, so that the result does not depend on map order.
		if foldKey(key) == folded && (best == "" || key < best) {
			best, value = key, candidate
		}
	}
	return value
}

func (o object) text(name string) string {
	switch value := o.get(name).(type) {
	case string:
		return strings.TrimSpace(value)
	case json.Number:
		return value.String()
	}
	return ""
}

func (o object) flag(name string) bool {
	return o.get(name) == true || strings.EqualFold(o.text(name), "true")
}

func (o object) child(name string) object { return membersOf(o.get(name)) }

// membersOf is nil for a value that is no object.
func membersOf(value any) object {
	members, _ := value.(map[string]any)
	return members
}

// list reads a lone value as a list of one.
func (o object) list(name string) []any {
	switch value := o.get(name).(type) {
	case nil:
		return nil
	case []any:
		return value
	default:
		return []any{value}
	}
}

func (o object) children(name string) []object { return objectsIn(o.list(name)) }

func objectsIn(list any) (objects []object) {
	items, _ := list.([]any)
	for _, item := range items {
		if members := membersOf(item); members != nil {
			objects = append(objects, members)
		}
	}
	return objects
}

// texts reads a list of strings. Any other item, such as an example written as
// an object, becomes its JSON text.
func (o object) texts(name string) []string {
	var texts []string
	for _, item := range o.list(name) {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		} else if encoded, err := json.Marshal(item); err == nil && item != nil {
			texts = append(texts, string(encoded))
		}
	}
	return texts
}

func (o object) names() []string { return slices.Sorted(maps.Keys(o)) }
