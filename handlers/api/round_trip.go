package api

import (
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// allowRoundTrip lets a PATCH or PUT take its own answer back, by ignoring the
// fields that only the answer has. Call the result once op is registered: it
// publishes the plain input, which creating shares and keeps strict.
func allowRoundTrip[I, O any](schemas huma.Registry, op *huma.Operation) (publish func()) {
	if op.Method != http.MethodPatch && op.Method != http.MethodPut {
		return func() {}
	}
	input := bodyType[I]()
	lenient := *schemas.Schema(input, false, "")
	if lenient.Ref != "" {
		lenient = *schemas.SchemaFromRef(lenient.Ref)
	}
	lenient.Properties = maps.Clone(lenient.Properties)
	var ignored []string
	for _, name := range slices.Sorted(maps.Keys(schemas.Schema(bodyType[O](), false, "").Properties)) {
		if lenient.Properties[name] == nil {
			lenient.Properties[name], ignored = &huma.Schema{ReadOnly: true}, append(ignored, name)
		}
	}
	if len(ignored) > 0 {
		op.Description = "These read-only fields may be sent back, and are ignored: " + strings.Join(ignored, ", ") + "."
	}
	body := &huma.MediaType{Schema: &lenient}
	op.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{"application/json": body}}
	return func() { body.Schema = schemas.Schema(input, true, "") }
}

func bodyType[T any]() reflect.Type {
	body, _ := reflect.TypeFor[T]().FieldByName("Body")
	return body.Type
}
