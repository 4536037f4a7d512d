package secret

import (
	"slices"

	"golang.org/x/net/http/httpguts"

	"portico/gateway/fault"
	"portico/gateway/input"
)

// Authorization is the header that most credentials go in.
const Authorization = "Authorization"

// MaxValue is the length in bytes of the longest header value.
const MaxValue = 16 << 10

// reservedHeaders belong to HTTP itself, to the protocol or to Portico.
var (
	reservedHeaders = []string{
		"a2a-version", "accept", "accept-encoding", "connection", "content-encoding", "content-length",
		"content-type", "expect", "host", "http2-settings", "keep-alive", "last-event-id", "te",
		"traceparent", "trailer", "transfer-encoding", "upgrade",
	}
	reservedPrefixes = []string{"proxy-", "x-portico-"}
)

// SameHeaderName compares names as the most lenient servers do: CGI and WSGI
// read X_Api_Key as X-Api-Key.
func SameHeaderName(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) {
		if foldNameByte(a[i]) != foldNameByte(b[i]) {
			return false
		}
	}
	return true
}

func foldNameByte(c byte) byte {
	switch {
	case c == '_':
		return '-'
	case 'A' <= c && c <= 'Z':
		return c + 'a' - 'A'
	}
	return c
}

// ReservedHeader reports whether only Portico and HTTP itself may set the header.
func ReservedHeader(name string) bool {
	return slices.ContainsFunc(reservedHeaders, func(reserved string) bool { return SameHeaderName(name, reserved) }) ||
		slices.ContainsFunc(reservedPrefixes, func(prefix string) bool {
			return len(name) >= len(prefix) && SameHeaderName(name[:len(prefix)], prefix)
		})
}

// CheckHeaderName never repeats a name that is not valid: it may be a secret
// pasted into the wrong box.
func CheckHeaderName(field, name string) error {
	switch {
	case name == "":
		return fault.Invalid(field, "Enter the header's name, such as X-Api-Key.")
	case len(name) > input.MaxName || !httpguts.ValidHeaderFieldName(name):
		return fault.Invalid(field, "A header's name is one word of letters, digits and hyphens, such as X-Api-Key.")
	case ReservedHeader(name):
		return fault.Invalid(field, "Portico sets %s itself, so it cannot be configured.", name)
	}
	return nil
}

// CheckOneLine refuses a value that does not fit in a header.
func CheckOneLine(field, value string) error {
	if !httpguts.ValidHeaderFieldValue(value) {
		return fault.Invalid(field, "This cannot hold a line break or a control character.")
	}
	return nil
}
