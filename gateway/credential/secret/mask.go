package secret

import (
	"bytes"
	"encoding/json"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"portico/gateway/input"
)

// minLongSecret is the length from which a secret is unlikely to occur by chance.
const minLongSecret = 6

var (
	// protocolMembers are what a client reads a reply by. A short secret in their names or values is chance.
	protocolMembers = []string{
		"jsonrpc", "id", "code", "kind", "state", "role", "status", "timestamp", "taskId", "contextId", "messageId",
		"artifactId", "bytes", "raw", "mimeType", "mediaType",
	}
	// containerMembers keep their names, while their values are masked.
	containerMembers = []string{
		"error", "message", "data", "details", "metadata", "result", "task", "parts", "text", "file", "name", "uri", "url",
		"history", "artifact", "artifacts", "final",
	}
	// freeMembers hold whatever the server likes, so that nothing below them is protocol.
	freeMembers = []string{"data", "details", "metadata"}
)

// Mask hides the secrets that Portico sent where an
// error repeats them in any of the usual escapings. JSON stays valid, in an event's data too.
func Mask(body []byte, secrets []string) []byte {
	if len(secrets) == 0 {
		return body
	}
	m := masker(Spellings(secrets))
	if json.Valid(body) {
		return m.maskJSON(body)
	}
	if !bytes.Contains(body, []byte("data:")) {
		return m.maskText(body, true)
	}
	var masked []byte
	for line := range bytes.Lines(body) {
		if data, isData := bytes.CutPrefix(line, []byte("data:")); isData && json.Valid(data) {
			masked = append(append(masked, "data:"...), m.maskJSON(data)...)
		} else {
			masked = append(masked, m.maskText(line, true)...)
		}
	}
	return masked
}

// masker is the spellings of the secrets.
type masker [][]byte

// maskJSON rewrites the strings and numbers that repeat a secret, and no other byte.
func (m masker) maskJSON(body []byte) []byte {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var masked []byte
	// freeDepth is that of the object whose free member is being read, or 0.
	copied, freeDepth, member := 0, 0, ""
	for {
		if kind := decoder.PeekKind(); kind != '"' && kind != '0' {
			if _, err := decoder.ReadToken(); err != nil {
				break
			}
			continue
		}
		raw, err := decoder.ReadValue()
		if err != nil {
			return m.maskText(body, true)
		}
		text, depth := []byte(raw), decoder.StackDepth()
		if raw.Kind() == '"' {
			text, _ = jsontext.AppendUnquote(nil, raw) // Its only complaint would be invalid UTF-8, which it replaces.
		}
		within, read := decoder.StackIndex(depth)
		isName := within == '{' && read%2 == 1
		if isName {
			if member = string(text); freeDepth == 0 || depth <= freeDepth {
				freeDepth = 0
				if slices.Contains(freeMembers, member) {
					freeDepth = depth
				}
			}
		}
		bound := within == '{' && (freeDepth == 0 || depth <= freeDepth)
		protocol := bound && slices.Contains(protocolMembers, member)
		if protocol && (isName || raw.Kind() == '0') || bound && isName && slices.Contains(containerMembers, member) {
			continue
		}
		if hidden := m.maskText(text, !protocol); !bytes.Equal(hidden, text) {
			end := int(decoder.InputOffset())
			masked, _ = jsontext.AppendQuote(append(masked, body[copied:end-len(raw)]...), hidden)
			copied = end
		}
	}
	if masked == nil {
		return body
	}
	return append(masked, body[copied:]...)
}

func (m masker) maskText(text []byte, shortToo bool) []byte {
	for _, secret := range m {
		switch {
		case !bytes.Contains(text, secret), len(secret) < minLongSecret && !shortToo:
		case standsOut(secret):
			text = bytes.ReplaceAll(text, secret, []byte(input.Mask))
		default:
			text = maskWord(text, secret)
		}
	}
	return text
}

// standsOut tells a secret that is no piece of an ordinary word or number.
func standsOut(secret []byte) bool {
	mixed := bytes.ContainsFunc(secret, unicode.IsLetter) && bytes.ContainsFunc(secret, unicode.IsDigit)
	return len(secret) >= minLongSecret || len(secret) >= 4 && mixed
}

// maskWord hides a secret except where it is part of a longer word or number.
func maskWord(text, secret []byte) []byte {
	first, _ := utf8.DecodeRune(secret)
	last, _ := utf8.DecodeLastRune(secret)
	var masked []byte
	copied := 0
	for from := 0; ; {
		found := bytes.Index(text[from:], secret)
		if found < 0 {
			return append(masked, text[copied:]...)
		}
		start, end := from+found, from+found+len(secret)
		before, _ := utf8.DecodeLastRune(text[:start])
		after, _ := utf8.DecodeRune(text[end:])
		if from = start + 1; !joins(before, first) && !joins(last, after) {
			masked = append(append(masked, text[copied:start]...), input.Mask...)
			copied, from = end, end
		}
	}
}

func joins(a, b rune) bool {
	return unicode.IsLetter(a) && unicode.IsLetter(b) || unicode.IsDigit(a) && unicode.IsDigit(b)
}
