package yamlfile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"portico/gateway/card"
	"portico/gateway/each"
	"portico/gateway/manifest"
	"portico/gateway/wire/rawjson"
)

var truths = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// decode fills a value from a node, by JSON names. The library's decoder stops at
// the first mistake, keeps no lines, and reads the version 1.10 as the number 1.1.
func (d *decoder) decode(node ast.Node, path string, into reflect.Value) {
	if node = d.resolve(node); node == nil {
		return
	}
	if into.Type() == reflect.TypeFor[json.RawMessage]() {
		into.SetBytes(d.asJSON(node))
		return
	}
	if node.Type() == ast.NullType {
		return
	}
	if _, isMapping := node.(ast.MapNode); isMapping && into.Type() == reflect.TypeFor[card.Keys]() {
		into.SetString(string(d.asJSON(node)))
		return
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(node, path, into.Elem())
	case reflect.Struct, reflect.Map:
		d.decodeMapping(node, path, into)
	case reflect.Slice:
		d.decodeList(node, path, into)
	default:
		d.decodeScalar(node, path, into)
	}
}

func (d *decoder) refuse(node ast.Node, path, expected string) {
	d.unread[path] = true
	d.add(lineOf(node), "%s: Expected %s.", fieldName(path), expected)
}

func (d *decoder) decodeScalar(node ast.Node, path string, into reflect.Value) {
	if _, isMapping := node.(ast.MapNode); isMapping && manifest.HoldsJSON(fieldName(path)) {
		mistakes := len(d.mistakes)
		into.SetString(string(d.asJSON(node)))
		d.unread[path] = len(d.mistakes) > mistakes
		return
	}
	text, isScalar := textOf(node)
	text, complete := d.expand(node, text)
	if !complete {
		d.unread[path] = true
		return
	}
	switch into.Kind() {
	case reflect.Bool:
		truth, known := truths[strings.ToLower(strings.TrimSpace(text))]
		if into.SetBool(truth); !known {
			d.refuse(node, path, "true or false")
		}
	case reflect.Int, reflect.Int32, reflect.Int64:
		if number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32); err == nil {
			into.SetInt(number)
		} else {
			d.refuse(node, path, "a whole number, such as 30")
		}
	default:
		if into.SetString(text); !isScalar {
			d.refuse(node, path, "text. Put it in quotes if it begins with a bracket or holds a colon")
		}
	}
}

func (d *decoder) decodeList(node ast.Node, path string, into reflect.Value) {
	list, isList := node.(*ast.SequenceNode)
	if !isList {
		d.refuse(node, path, "a list, with a dash before each item")
		return
	}
	if into.IsNil() {
		into.Set(reflect.MakeSlice(into.Type(), 0, len(list.Values)))
	}
	// A list at the top goes on from one file to the next.
	for _, value := range list.Values {
		i := into.Len()
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		d.places[itemPath] = Place{d.file, lineOf(value)}
		into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
		d.decode(value, itemPath, into.Index(i))
	}
}

func (d *decoder) decodeMapping(node ast.Node, path string, into reflect.Value) {
	pairs, isMapping := d.pairsOf(node)
	if !isMapping {
		d.refuse(node, path, "keys with values, as in name: value")
		return
	}
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(into.Type()))
	}
	for _, p := range pairs {
		if into.Kind() == reflect.Struct {
			d.decodeField(p, path, into)
			continue
		}
		value := reflect.New(into.Type().Elem()).Elem()
		d.decode(p.value, path+"."+p.key, value)
		into.SetMapIndex(reflect.ValueOf(p.key), value)
	}
}

func (d *decoder) decodeField(p pair, parent string, into reflect.Value) {
	fields := fieldsOf(into.Type())
	i := slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.key, p.key) })
	if i < 0 {
		keys := each.Map(fields, func(f field) string { return f.key })
		d.add(p.line, "Unknown key %.60q. The keys here are %s.", p.key, strings.Join(keys, ", "))
		return
	}
	path, value := strings.TrimPrefix(parent+"."+fields[i].key, "."), into.FieldByIndex(fields[i].Index)
	switch first := d.places[path]; {
	case first.Line != 0 && (parent != "" || d.sections[path] != 0):
		d.add(p.line, givenTwice, p.key, first.Line)
		return
	case first.Line != 0 && value.Kind() != reflect.Slice:
		d.add(p.line, "%s is given twice: here, and in %s on line %d. Keep it in one place.", path, first.File, first.Line)
		return
	case parent == "":
		d.sections[path] = p.line
	}
	d.places[path] = Place{d.file, p.line}
	d.decode(p.value, path, value)
}

// asJSON keeps the order of keys and the spelling of numbers.
func (d *decoder) asJSON(node ast.Node) []byte {
	if node = d.resolve(node); node == nil || node.Type() == ast.NullType {
		return []byte("null")
	}
	var parts []string
	if pairs, isMapping := d.pairsOf(node); isMapping {
		for _, p := range pairs {
			parts = append(parts, rawjson.Encode(p.key)+":"+string(d.asJSON(p.value)))
		}
		return []byte("{" + strings.Join(parts, ",") + "}")
	}
	if list, isList := node.(*ast.SequenceNode); isList {
		for _, value := range list.Values {
			parts = append(parts, string(d.asJSON(value)))
		}
		return []byte("[" + strings.Join(parts, ",") + "]")
	}
	text, _ := textOf(node)
	if node.Type() == ast.BoolType {
		return []byte(strings.ToLower(text))
	}
	text, _ = d.expand(node, text)
	if isPlain(node) && (jsonNumber.MatchString(text) || text == "true" || text == "false") {
		return []byte(text)
	}
	return []byte(rawjson.Encode(text))
}
