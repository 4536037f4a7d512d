package wire

import (
	"bytes"
	"iter"
	"slices"

	"portico/gateway/wire/rawjson"
)

// AppendEvent appends an event with the given payload to a stream.
func AppendEvent(stream, data []byte) []byte {
	for line := range lines(data) {
		stream = append(append(append(stream, "data: "...), line...), '\n')
	}
	return append(stream, '\n')
}

// WithData rebuilds the event around another payload. Its other fields, such as
// its id and type, stay.
func (e Event) WithData(data []byte) []byte {
	rebuilt := make([]byte, 0, len(data)+64)
	for line := range lines(rawjson.WithoutMark(e.Raw)) {
		if name, _ := cutField(line); len(line) > 0 && string(name) != "data" {
			rebuilt = append(append(rebuilt, line...), '\n')
		}
	}
	return AppendEvent(rebuilt, data)
}

// WithComments passes each comment through change, and each line that is no
// field of an event. The event keeps its bytes if none of them changes.
func (e Event) WithComments(change func(line []byte) ([]byte, error)) (Event, error) {
	var rebuilt [][]byte
	changed := false
	for line := range lines(rawjson.WithoutMark(e.Raw)) {
		if name, _ := cutField(line); len(line) > 0 && !slices.Contains(fieldNames, string(name)) {
			shown, err := change(line)
			if err != nil {
				return Event{}, err
			}
			changed, line = changed || !bytes.Equal(shown, line), shown
		}
		rebuilt = append(rebuilt, line)
	}
	if changed {
		e.Raw = append(bytes.Join(rebuilt, []byte("\n")), '\n')
	}
	return e, nil
}

var fieldNames = []string{"data", "event", "id", "retry"}

// dataOf joins an event's data lines. The usual single line is not copied.
func dataOf(raw []byte) []byte {
	var data []byte
	count := 0
	for line := range lines(rawjson.WithoutMark(raw)) {
		name, value := cutField(line)
		if string(name) != "data" {
			continue
		}
		if count++; count == 1 {
			data = value[:len(value):len(value)]
		} else {
			data = append(append(data, '\n'), value...)
		}
	}
	return data
}

func cutField(line []byte) (name, value []byte) {
	name, value, _ = bytes.Cut(line, []byte(":"))
	return name, bytes.TrimPrefix(value, []byte(" "))
}

// lines yields each line without its end.
func lines(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(text) > 0 {
			end := indexLineEnd(text)
			if end < 0 {
				yield(text)
				return
			}
			if !yield(text[:end]) {
				return
			}
			if bytes.HasPrefix(text[end:], []byte("\r\n")) {
				end++
			}
			text = text[end+1:]
		}
	}
}
