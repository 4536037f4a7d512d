package card

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"portico/gateway/wire/rawjson"
)

// pydanticForm is that of the 0.3 SDK for Python: its model of a card without
// the model's defaults, as json.dumps writes it with sorted keys.
func pydanticForm(published map[string]any) form {
	if published["url"] == nil {
		return form{}
	}
	card := cloneOf(published)
	for name, assumed := range map[string]string{"protocolVersion": "0.3.0", "preferredTransport": "JSONRPC"} {
		if card[name] == assumed {
			delete(card, name)
		}
	}
	for _, value := range membersOf(card["securitySchemes"]) {
		scheme := membersOf(value)
		delete(scheme, schemeMembers[scheme.text("type")])
		delete(scheme, "type")
	}
	var lost bool
	encoded := rawjson.Encode(withPythonNumbers(shape03.project(card, &lost)))
	return form{payload: asASCII(encoded), partial: lost}
}

// withPythonNumbers edits a value so that its numbers are spelled as Python would.
func withPythonNumbers(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			value[name] = withPythonNumbers(member)
		}
	case []any:
		for i, item := range value {
			value[i] = withPythonNumbers(item)
		}
	case json.Number:
		if number, err := value.Float64(); err == nil && strings.ContainsAny(string(value), ".eE") {
			return json.Number(pythonFloat(number))
		}
	}
	return value
}

func pythonFloat(number float64) string {
	switch size := math.Abs(number); {
	case size != 0 && size < 1e-4, size >= 1e16:
		return strconv.FormatFloat(number, 'e', -1, 64)
	case size == math.Trunc(size):
		return strconv.FormatFloat(number, 'f', 1, 64)
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

func asASCII(encoded string) (ascii []byte) {
	for _, r := range encoded {
		if r <= '~' {
			ascii = append(ascii, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	return ascii
}
