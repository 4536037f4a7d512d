package rawjson

import (
	"bytes"
	"iter"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Value is the text of a JSON value, or nil for one that is absent. Its methods take
// any text, and give what they find before its first error.
type Value []byte

// Valid reports whether the text is one JSON value.
func (v Value) Valid() bool { return jsontext.Value(v).IsValid(tolerant...) }

// Kind is the kind of the first token.
func (v Value) Kind() jsontext.Kind { return jsontext.Value(WithoutMark(v)).Kind() }

// Text is what a string says, and any other value as it is written. A bad escape becomes U+FFFD.
func (v Value) Text() []byte {
	if len(v) < 2 || v[0] != '"' {
		return v
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return v[1 : len(v)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, v)
	return text
}

// String is the value as it reads in a sentence: nothing for null, and a number without an exponent.
func (v Value) String() string {
	v = bytes.TrimSpace(v)
	if v.Kind() == 'n' {
		return ""
	}
	if v.Kind() == '0' && bytes.ContainsAny(v, ".eE") {
		if number, err := strconv.ParseFloat(string(v), 64); err == nil {
			return strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	return string(v.Text())
}

// Unquoted is what a string says, and empty for any other value.
func (v Value) Unquoted() string {
	if v.Kind() != '"' {
		return ""
	}
	return v.String()
}

// Int reads a number, quoted or not, and is zero for anything else.
func (v Value) Int() int64 {
	whole, _, _ := bytes.Cut([]byte(v.String()), []byte("."))
	number, _ := strconv.ParseInt(string(whole), 10, 64)
	return number
}

// Members yields the names and values of an object, and nothing for another value.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.Kind() != '{' {
			return
		}
		s := NewScanner(WithoutMark(v))
		defer s.Close()
		for key := range s.Members() {
			if value := s.Value(); value == nil || !yield(string(key.Text()), value) {
				return
			}
		}
	}
}

// Items yields the values of an array. A lone value, unless null, is a list of one.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		switch v.Kind() {
		case 0, 'n':
		case '[':
			s := NewScanner(WithoutMark(v))
			defer s.Close()
			for s.Token(); s.More(); {
				if item := s.Value(); item == nil || !yield(item) {
					return
				}
			}
		default:
			yield(v)
		}
	}
}

// Get follows a path of exact names. Where a name is repeated, the first counts.
func (v Value) Get(path ...string) Value {
	if len(path) == 0 {
		return v
	}
	for name, value := range v.Members() {
		if name == path[0] {
			return value.Get(path[1:]...)
		}
	}
	return nil
}

// With returns the text with a value at a path, or without that member if the value is nil.
func (v Value) With(value Value, path ...string) Value {
	if len(path) == 0 {
		return value
	}
	name, below := path[0], path[1:]
	switch {
	case v.Kind() != '{' && value == nil:
		return v
	case v.Kind() != '{':
		v = Value("{}")
	}
	v = WithoutMark(v)
	s := NewScanner(v)
	defer s.Close()
	s.Token()
	end, comma := s.Offset(), ""
	for ; s.More(); end, comma = s.Offset(), "," {
		key, old := s.Value(), s.Value()
		if old == nil || string(key.Text()) != name {
			continue
		}
		rest := v[s.Offset():]
		if changed := old.With(value, below...); changed != nil {
			return slices.Concat(v[:s.Offset()-len(old)], changed, rest)
		}
		if comma == "" {
			rest = bytes.TrimPrefix(bytes.TrimSpace(rest), []byte(","))
		}
		return slices.Concat(v[:end], rest)
	}
	if value == nil {
		return v
	}
	return slices.Concat(v[:end], Value(comma), Quote(name), Value(":"), Value(nil).With(value, below...), v[end:])
}

// Quote writes a string. What is not UTF-8 is replaced.
func Quote[T string | []byte](text T) Value {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return quoted
}
