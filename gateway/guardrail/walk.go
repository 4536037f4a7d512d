package guardrail

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"portico/gateway/wire/rawjson"
)

// These never quote the body: they reach traces and callers.
var (
	errNotJSON   = errors.New("it is not one JSON object in UTF-8")
	errNotBase64 = errors.New("a file in it is not base64")
	errManyParts = fmt.Errorf("it has more than %d text parts", maxParts)
)

const maxParts = 200_000

// walker reads one body. After an error it reads nothing more.
type walker struct {
	*rawjson.Scanner
	*document
	visit visitor
	parts int
}

// readJSON reads an A2A body or event in any dialect.
func readJSON(body []byte, visit visitor) (*document, error) {
	return new(eventReader).read(body, visit)
}

// eventReader reads the events of one stream, and remembers what they show of its agent.
type eventReader struct{ encodesOnce bool }

func (r *eventReader) read(body []byte, visit visitor) (*document, error) {
	doc := &document{raw: rawjson.WithoutMark(body), encodesOnce: &r.encodesOnce}
	w := walker{Scanner: rawjson.NewScanner(doc.raw), document: doc, visit: visit}
	if next := w.Peek(); !utf8.Valid(body) || (next != '{' && next != '[' && next != 'n') {
		w.Fail(errNotJSON)
	}
	w.structure(scope{})
	err := w.Close()
	if err != nil && !errors.Is(err, errNotBase64) && !errors.Is(err, errManyParts) {
		err = errNotJSON
	}
	return doc, err
}

// token is a JSON value at raw[start:].
type token struct {
	json  rawjson.Value
	start int
}

func (t token) end() int     { return t.start + len(t.json) }
func (t token) text() []byte { return t.json.Text() }

func (w *walker) value() token {
	value := w.Value()
	return token{value, w.Offset() - len(value)}
}

// content reads a value of free form: every key, string and number in it.
func (w *walker) content(where place) { w.contentUnder(nil, where) }

func (w *walker) contentUnder(key []byte, where place) {
	switch w.Peek() {
	case '{':
		var renamed map[string]int
		for w.Token(); w.More(); {
			w.contentMember(w.value(), where, &renamed)
		}
	case '[':
		for w.Token(); w.More(); {
			w.contentUnder(key, where)
		}
	case '"', '0':
		t := w.value()
		if text, changed := w.show(key, t.text(), where); changed {
			w.edits = append(w.edits, edit{t.start, t.end(), quote(text)})
		}
	default:
		w.value()
	}
}

// contentMember numbers keys that become the same placeholder, so that no value is lost.
func (w *walker) contentMember(key token, where place, renamed *map[string]int) {
	name := key.text()
	if string(name) == "data" { // 0.3 REST wraps a data part's object in this key
		w.content(where)
		return
	}
	if text, changed := w.show(nil, name, where); changed {
		if *renamed == nil {
			*renamed = map[string]int{}
		}
		(*renamed)[string(text)]++
		if n := (*renamed)[string(text)]; n > 1 {
			text = fmt.Appendf(text, " %d", n)
		}
		w.edits = append(w.edits, edit{key.start, key.end(), quote(text)})
	}
	w.contentUnder(name, where)
}

func (w *walker) show(key, text []byte, where place) (shown []byte, changed bool) {
	if len(text) == 0 {
		return text, false
	}
	w.read |= where
	shown = w.visit(key, text, where)
	return shown, !bytes.Equal(shown, text)
}
