package guardrail

import (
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
