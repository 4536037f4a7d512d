package wire

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/fault"
	"portico/gateway/wire/rawjson"
)

// DecodeError reads a reply or event in any dialect's error form. It returns
// nil if the body is something else.
func DecodeError(body []byte) *Error {
	root := rawjson.Value(rawjson.WithoutMark(body))
	if !root.Valid() {
		return nil
	}
	found := root.Get("error")
	if root.Get("code").Int() < 0 {
		found = root // The JavaScript SDK's 0.3 REST form.
	}
	if found.Kind() != '{' {
		return nil
	}
	e := &Error{Message: found.Get("message").String()}
	code := found.Get("code").Int()
	if code < 0 || root.Get("jsonrpc") != nil {
		e.Code = Code(code)
	}
	e.readDetails(found.Get("data"))
	e.readDetails(found.Get("details"))
	e.guessed = e.Code == 0
	e.Code = cmp.Or(e.Code, statusCodes[found.Get("status").String()], CodeServer)
	e.Message = cmp.Or(e.Message, e.Unwrap().Error())
	return e
}

// statusCodes classifies a REST error that gives no reason, as Google's services do.
var statusCodes = map[string]Code{
	"INVALID_ARGUMENT": CodeInvalidParams,
	"NOT_FOUND":        CodeTaskNotFound,
	"UNIMPLEMENTED":    CodeUnsupportedOperation,
	"INTERNAL":         CodeInternal,
}

var reasonCodes = func() map[string]Code {
	codes := map[string]Code{}
	for code := range codeMeanings {
		codes[code.Reason()] = code
	}
	return codes
}()

// maxDetails bounds the cost of an error, which is read even where nothing is translated.
const maxDetails = 100

func (e *Error) readDetails(details rawjson.Value) {
	count := 0
	for detail := range details.Items() {
		if count++; count > maxDetails {
			return
		}
		e.readDetail(detail)
	}
}

func (e *Error) readDetail(detail rawjson.Value) {
	reason, domain := detail.Get("reason").String(), detail.Get("domain").String()
	switch domain {
	case a2a.ProtocolDomain:
		e.Code = cmp.Or(e.Code, reasonCodes[reason])
	case porticoDomain:
		e.Code, e.refusal = CodeServer, fault.Reason(reason)
	default:
		e.Details = append(e.Details, typedDetail(detail))
	}
}

// typedDetail gives a detail the form that 1.0 asks for: an object with a type.
func typedDetail(detail rawjson.Value) json.RawMessage {
	if detail.Kind() != '{' {
		detail = rawjson.Value(nil).With(detail, "value")
	}
	if detail.Get("@type") == nil {
		detail = detail.With(rawjson.Quote(structType), "@type")
	}
	return json.RawMessage(slices.Clone(detail))
}

// Refusal is the reason of an error that a Portico raised, and empty for an
// error of A2A.
func (e *Error) Refusal() fault.Reason { return e.refusal }
