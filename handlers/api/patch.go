package api

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// patch is a request's body that names some fields of a spec. A field that is
// left out, or null, keeps its value or its default.
type patch[Spec any] struct {
	// sent has the fields that were named, and zero for the rest.
	sent   Spec
	fields map[string]json.RawMessage
}

func (p *patch[Spec]) UnmarshalJSON(body []byte) error {
	if err := json.Unmarshal(body, &p.fields); err != nil {
		return err
	}
	maps.DeleteFunc(p.fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return p.edit(&p.sent)
}

// Schema is the spec's own, with every field optional.
func (patch[Spec]) Schema(schemas huma.Registry) *huma.Schema {
	schema := schemas.Schema(reflect.TypeFor[Spec](), false, "")
	schema.Required = nil
	schema.PrecomputeMessages()
	return schemas.Schema(reflect.TypeFor[Spec](), true, "")
}

// edit is the patch as a change.Edit.
func (p patch[Spec]) edit(spec *Spec) error { return p.over(spec) }

// over replaces each field that is named whole, except one tagged `patch:"merge"`.
func (p patch[Spec]) over(spec any) error {
	target := reflect.ValueOf(spec).Elem()
	for _, field := range reflect.VisibleFields(target.Type()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if p.names(name) && field.Tag.Get("patch") != "merge" {
			target.FieldByIndex(field.Index).SetZero()
		}
	}
	body, err := json.Marshal(p.fields)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, spec)
}

// names ignores letter case, as encoding/json does.
func (p patch[Spec]) names(field string) bool {
	for name := range p.fields {
		if field != "" && strings.EqualFold(name, field) {
			return true
		}
	}
	return false
}
