package wire

import (
	"bytes"

	"portico/gateway/fault"
	"portico/gateway/wire/rawjson"
)

// MaxTokens bounds the values, keys and brackets of a body that is decoded. Each
// costs up to a few hundred bytes, so a body's size alone says little.
const MaxTokens = 500_000

// CountTokens counts the JSON tokens of a text, and stops just past [MaxTokens].
func CountTokens(text []byte) (count int) {
	s := rawjson.NewScanner(rawjson.WithoutMark(text))
	for s.Token(); s.OK() && count <= MaxTokens; s.Token() {
		count++
	}
	_ = s.Close() // Whoever decodes the text reports what is wrong with it.
	return count
}

// CountBridgedTokens is [CountTokens] for a text that crosses the bridge, where data and metadata
// stay bytes. They count for the keys that are held at one time to find a repeated one.
func CountBridgedTokens(text []byte) (count int) {
	text = rawjson.WithoutMark(text)
	s := rawjson.NewScanner(text)
	for widest := 0; s.OK() && count <= MaxTokens; count++ {
		if s.Peek() != '"' {
			s.Token()
		} else if name := s.Value(); isKey(text, s) && (string(name) == `"data"` || string(name) == `"metadata"`) {
			width := max(widest, openKeys(text, s))
			count, widest = count+width-widest, width
		}
	}
	_ = s.Close() // Whoever decodes the text reports what is wrong with it.
	return count
}

// isKey reports whether the string that was read last is a key.
func isKey(text []byte, s *rawjson.Scanner) bool {
	return bytes.HasPrefix(bytes.TrimLeft(text[s.Offset():], " \t\r\n"), []byte(":"))
}

// openKeys passes the next value, and gives the most keys that its open objects have at any point.
func openKeys(text []byte, s *rawjson.Scanner) (most int) {
	var outside []int
	for held := 0; ; {
		kind := s.Peek()
		switch s.Token(); {
		case !s.OK():
			return most
		case kind == '{' || kind == '[':
			outside = append(outside, held)
		case kind == '}' || kind == ']':
			held, outside = outside[len(outside)-1], outside[:len(outside)-1]
		case kind == '"' && isKey(text, s):
			held++
			most = max(most, held)
		}
		if len(outside) == 0 {
			return most
		}
	}
}

func (d decoder) hasTooManyTokens(text []byte) bool {
	count := CountTokens
	if d.verbatim {
		count = CountBridgedTokens
	}
	return len(text) > MaxTokens && count(text) > MaxTokens
}

func (d decoder) checkRequestTokens(body []byte) error {
	if d.hasTooManyTokens(body) {
		return fault.New(fault.TooLarge,
			"The request has more than %d JSON values, keys and brackets, which is more than Portico decodes. Send large data as a file.", MaxTokens)
	}
	return nil
}

func (d decoder) checkReplyTokens(body []byte) error {
	if d.hasTooManyTokens(body) {
		return fault.New(fault.AgentBadResponse,
			"The agent's reply has more than %d JSON values, keys and brackets, which is more than Portico decodes. Have it return large data as a file.", MaxTokens)
	}
	return nil
}
