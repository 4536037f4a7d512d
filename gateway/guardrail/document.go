package guardrail

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"portico/gateway/wire/rawjson"
)

// place is the part of a body in which a text stands.
type place uint8

const (
	inText place = 1 << iota
	inData
	inMetadata
	inFile
	inError
	inOther
)

var placeNames = []string{"text", "data", "metadata", "a text file", "an error", "other fields"}

// String names a place, or lists a set of them.
func (p place) String() string {
	var names []string
	for i, name := range placeNames {
		if p&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// A visitor sees each text of a body but its text parts and text files, and returns what should
// stand there. For a value in free-form JSON, key is the name that it goes by.
type visitor func(key, text []byte, where place) []byte

// A reader takes a body apart.
type reader func(body []byte, visit visitor) (*document, error)

// document is a body that has been read, with the changes to make in it.
type document struct {
	raw      []byte
	edits    []edit
	passages []*passage
	items    []*item
	// tasks counts the whole tasks in it.
	tasks int
	// hasData is set if it has a data part.
	hasData bool
	// encodesOnce is set once a file has shown that its agent puts no base64 inside base64.
	encodesOnce *bool
	// read is the set of places that held text.
	read        place
	unreadFiles int
	event
}

// edit replaces raw[start:end].
type edit struct {
	start, end int
	with       []byte
}

// source is what holds a passage, in the order in which a task is read.
type source uint8

const (
	fromMessage source = iota
	fromHistory
	fromArtifact
	fromStatus
)

// passage is the text parts and text files of one artifact, one message, or one speaker's turn in a history.
type passage struct {
	source source
	// artifactID and role are raw JSON.
	artifactID, role []byte
	// task numbers its task in the body, from one. It is zero outside a task.
	task int
	// growing is set in a task that is still running, and answer for the status message of any other.
	growing, answer bool
	// mixed is set if text cannot move into or out of it, as it has more than plain text parts.
	mixed bool
	parts []*part
}

func (p *passage) isUsers() bool { return p.source == fromHistory && isUser(p.role) }

func (p *passage) text() []byte {
	if len(p.parts) == 1 {
		return p.parts[0].text
	}
	var text []byte
	for _, part := range p.parts {
		text = append(text, part.text...)
	}
	return text
}

// part is the string of a text part or a text file, at raw[start:end].
type part struct {
	start, end     int
	original, text []byte
	// encode is set for a file, and turns its text into that string.
	encode func(text []byte) []byte
	// wrapped is set for base64 inside base64. If that is a guess, the next part is the same string read once.
	wrapped, guessed bool
}

func (p *part) where() place {
	if p.encode != nil {
		return inFile
	}
	return inText
}

func (p *part) changed() bool { return !bytes.Equal(p.text, p.original) }

func (p *part) json() []byte {
	if p.encode != nil {
		return quote(p.encode(p.text))
	}
	return quote(p.text)
}

func (d *document) isTask() bool { return d.tasks > 0 }

func (d *document) agentsTextLength() (length int) {
	for _, p := range d.passages {
		if !p.isUsers() {
			length += len(p.text())
		}
	}
	return length
}

// render returns the body with its changes made, and every other byte as it was.
func (d *document) render() []byte {
	edits := d.edits
	for _, passage := range d.passages {
		for _, p := range passage.parts {
			if misread := p.guessed && *d.encodesOnce; !misread && p.changed() {
				edits = append(edits, edit{p.start, p.end, p.json()})
			}
		}
	}
	if len(edits) == 0 {
		return d.raw
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	out, from := make([]byte, 0, len(d.raw)), 0
	for _, e := range edits {
		if e.start >= from {
			out, from = append(append(out, d.raw[from:e.start]...), e.with...), e.end
		}
	}
	return append(out, d.raw[from:]...)
}

func readText(body []byte, visit visitor) (*document, error) {
	doc := &document{raw: body, read: inText}
	if text := visit(nil, body, inText); !bytes.Equal(text, body) {
		doc.edits = []edit{{0, len(body), text}}
	}
	return doc, nil
}

func quote(text []byte) []byte { return rawjson.Quote(text) }
