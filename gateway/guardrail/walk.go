package guardrail

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// These never quote the body: they reach traces and callers.
var (
	errNotJSON   = errors.New("it is not one JSON object in UTF-8")
	errNotBase64 = errors.New("a file in it is not base64")
	errManyParts = fmt.Errorf("it has more than %d text parts", maxParts)
)

const maxParts = 200_000

// walker reads the tokens of one body. After an error it reads nothing more.
type walker struct {
	*document
	decoder jsontext.Decoder
	visit   visitor
	parts   int
	err     error
}

var walkers = sync.Pool{New: func() any { return new(walker) }}

// Every duplicate is read, whichever the agent takes. JavaScript writes half a
// surrogate pair when it cuts a string inside an emoji.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// readJSON reads an A2A body or event in any dialect.
func readJSON(body []byte, visit visitor) (*document, error) {
	return new(eventReader).read(body, visit)
}

// eventReader reads the events of one stream, and remembers what they show of its agent.
type eventReader struct{ encodesOnce bool }

func (r *eventReader) read(body []byte, visit visitor) (*document, error) {
	doc := &document{raw: bytes.TrimPrefix(body, []byte("\ufeff")), encodesOnce: &r.encodesOnce}
	w := walkers.Get().(*walker)
	w.document, w.visit, w.parts, w.err = doc, visit, 0, nil
	w.decoder.Reset(bytes.NewBuffer(doc.raw), lenient...)
	defer w.recycle()

	if next := w.peek(); !utf8.Valid(body) || (next != '{' && next != '[' && next != 'n') {
		return nil, errNotJSON
	}
	w.structure(scope{})
	if _, err := w.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		w.fail(errNotJSON)
	}
	return doc, w.err
}

func (w *walker) recycle() {
	w.decoder.Reset(bytes.NewBuffer(nil))
	w.document, w.visit = nil, nil
	walkers.Put(w)
}

func (w *walker) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// peek returns the kind of the next token, or zero after an error.
func (w *walker) peek() jsontext.Kind {
	if w.err != nil {
		return 0
	}
	kind := w.decoder.PeekKind()
	if kind == 0 {
		w.fail(errNotJSON)
	}
	return kind
}

// offset is the end of the last token.
func (w *walker) offset() int { return int(w.decoder.InputOffset()) }

// enter reads an opening or closing bracket.
func (w *walker) enter() {
	if _, err := w.decoder.ReadToken(); err != nil {
		w.fail(errNotJSON)
	}
}

// more reports whether an object or array goes on, and reads its end if not.
func (w *walker) more() bool {
	kind := w.peek()
	if kind == '}' || kind == ']' {
		w.enter()
		return false
	}
	return kind != 0
}

// token is a JSON value at raw[start:].
type token struct {
	json  []byte
	start int
}

func (t token) end() int { return t.start + len(t.json) }

// text returns what a string or a number says.
func (t token) text() []byte {
	if len(t.json) > 0 && t.json[0] == '"' {
		return unquote(t.json)
	}
	return t.json
}

func (w *walker) value() token {
	value, err := w.decoder.ReadValue()
	if err != nil {
		w.fail(errNotJSON)
		return token{}
	}
	end := w.offset()
	return token{w.raw[end-len(value) : end], end - len(value)}
}
