package ui

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"portico/gateway/each"
	"portico/gateway/input"
)

// A secret's name with one of these suffixes is sent if the secret is stored, and if it is to be removed.
const (
	StoredSuffix = ".stored"
	RemoveSuffix = ".remove"
)

// Field describes one input. In a refused form it shows what was typed in
// place of Value, and the problem that names it.
type Field struct {
	// Name is the input's JSON name, such as "model.baseUrl" or "headers[1].name".
	Name  string
	Label string
	Value string
	Hint  string
	// Error is for a problem that the page itself knows of.
	Error       string
	Placeholder string
	// Type is an <input> type; the default is text.
	Type string
	// Rows is the height of a textarea.
	Rows int
	// ID is needed only where a page has two fields of one name.
	ID string

	Required bool
	// Optional says so beside the label.
	Optional  bool
	ReadOnly  bool
	Mono      bool
	HideLabel bool
	// Removable offers to delete a stored secret.
	Removable bool
	// Override keeps Value even in a refused form.
	Override bool

	Attrs templ.Attributes
}

// Option is one choice of a select, a checkbox group or radio cards.
type Option struct {
	Value    string
	Label    string
	Hint     string
	Disabled bool
}

// Options are choices that are labelled with their values.
func Options[T ~string](values []T) []Option {
	return each.Map(values, func(value T) Option { return Option{Value: string(value), Label: string(value)} })
}

// Keeping adds a stored choice that is not on offer, so that saving does not drop it unseen.
func Keeping(options []Option, chosen, label string) []Option {
	if slices.ContainsFunc(options, func(option Option) bool { return option.Value == chosen }) {
		return options
	}
	return append(options, Option{Value: chosen, Label: label})
}

var idCharacters = strings.NewReplacer("[", "-", "]", "", ".", "-")

// resolve fills in the id, and what a refusal says about the field.
func (f Field) resolve(ctx context.Context, options ...Option) Field {
	refusalOf(ctx).Conflict.learn(f, options...)
	f.ID = cmp.Or(f.ID, "field-"+idCharacters.Replace(f.Name))
	f.Error = cmp.Or(refusalOf(ctx).take(f.Name, true), f.Error)
	if typed := refusalOf(ctx).Typed[f.Name]; len(typed) == 1 && !f.Override {
		f.Value = typed[0]
	}
	return f
}

// checked tells whether a box is ticked. A browser sends nothing for one that
// is not, so in a refused form its absence counts.
func (f Field) checked(ctx context.Context, value string, stored bool) bool {
	if typed := refusalOf(ctx).Typed; typed != nil && !f.Override && !f.ReadOnly {
		return slices.Contains(typed[f.Name], value)
	}
	return stored
}

// stored tells whether a secret field stands for a stored value. Rows come back
// as they were typed, so there only the refused form knows.
func (f Field) stored(ctx context.Context) bool {
	if typed := refusalOf(ctx).Typed; typed != nil && f.Override {
		return typed.Has(f.Name + StoredSuffix)
	}
	return f.Value == input.Mask
}

// replacement is the input for a stored secret's new value. The stylesheet tells
// by its placeholder whether it is empty.
func (f Field) replacement() Field {
	f.Required, f.Placeholder = false, "New value"
	return f
}

// concealed drops the value, so that no page can carry a secret.
func (f Field) concealed() Field {
	f.Value = ""
	attrs := templ.Attributes{"data-secret": true, "autocomplete": "new-password", "spellcheck": "false"}
	if f.Rows > 0 {
		attrs["autocomplete"] = "off"
	}
	maps.Copy(attrs, f.Attrs)
	f.Type, f.Attrs = "password", attrs
	return f
}

// attributes ties a control to its label, hint and error.
func (f Field) attributes() templ.Attributes {
	attrs := templ.Attributes{"id": f.ID, "name": f.Name, "required": f.Required}
	setAll(attrs, map[string]string{"placeholder": f.Placeholder, "aria-describedby": f.describedBy()})
	if f.Error != "" {
		attrs["aria-invalid"] = "true"
	}
	if f.Mono {
		attrs["spellcheck"], attrs["autocapitalize"] = "false", "off"
	}
	maps.Copy(attrs, f.Attrs)
	return attrs
}

func (f Field) describedBy() string {
	var ids []string
	if f.Error != "" {
		ids = append(ids, f.ID+"-error")
	}
	if f.Hint != "" {
		ids = append(ids, f.ID+"-hint")
	}
	return strings.Join(ids, " ")
}

// NumberField is an optional whole number, which is blank for zero.
func NumberField(name, label string, value int, hint string) Field {
	field := Field{Name: name, Label: label, Type: "number", Hint: hint, Optional: true}
	if value != 0 {
		field.Value = strconv.Itoa(value)
	}
	return field
}

// PairLines writes names and values for a textarea, one pair a line.
func PairLines(pairs map[string]string, between string) string {
	line := func(name string) string { return name + between + pairs[name] }
	return strings.Join(each.Map(slices.Sorted(maps.Keys(pairs)), line), "\n")
}
