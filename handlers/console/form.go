package console

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"portico/gateway/fault"
	"portico/gateway/input"
	"portico/web/templates/ui"
)

// form reads a posted form. Its pointers suit an operation's
// input: nil stands for a field that was not sent.
type form struct {
	values url.Values
	errs   *[]error
}

func readForm(c echo.Context) form {
	f := form{errs: new([]error)}
	if _, err := c.FormParams(); err != nil {
		*f.errs = append(*f.errs, fault.New(fault.InvalidInput, "The form could not be read. Reload the page and try again."))
	}
	f.values = c.Request().PostForm
	f.keepStoredSecrets()
	return f
}

// keepStoredSecrets reads as the mask each stored secret that was neither replaced nor removed.
func (f form) keepStoredSecrets() {
	for _, key := range slices.Collect(maps.Keys(f.values)) {
		name, stored := strings.CutSuffix(key, ui.StoredSuffix)
		if stored && f.Text(name) == "" && !f.values.Has(name+ui.RemoveSuffix) {
			f.values.Set(name, input.Mask)
		}
	}
}

// Err reports the values read so far that were not of their type.
func (f form) Err() error { return errors.Join(*f.errs...) }

// Text is a field's value without surrounding space or a byte order mark.
func (f form) Text(name string) string { return trimTyped(f.values.Get(name)) }

// String is Text as an input.
func (f form) String(name string) *string {
	if !f.values.Has(name) {
		return nil
	}
	return new(f.Text(name))
}

// Raw keeps surrounding space, and undoes the CRLF that browsers send.
func (f form) Raw(name string) *string {
	if !f.values.Has(name) {
		return nil
	}
	return new(strings.ReplaceAll(f.values.Get(name), "\r\n", "\n"))
}

// Bool reads a checkbox, which is not sent unless it is ticked.
func (f form) Bool(name string) *bool { return new(f.Text(name) == "true") }

// Int reads a whole number. A blank field is zero.
func (f form) Int(name string) *int {
	if !f.values.Has(name) {
		return nil
	}
	number, err := strconv.Atoi(cmp.Or(f.Text(name), "0"))
	if err != nil {
		*f.errs = append(*f.errs, fault.Invalid(name, "Enter a whole number, in digits only."))
		return nil
	}
	return &number
}

// List reads a field that is sent several times, such as a checkbox group.
func (f form) List(name string) []string { return nonBlank(f.values[name]) }

// Lines reads a textarea that holds one item a line.
func (f form) Lines(name string) []string {
	return nonBlank(strings.FieldsFunc(f.Text(name), func(r rune) bool { return r == '\n' || r == '\r' }))
}

func nonBlank(typed []string) []string {
	items := []string{}
	for _, item := range typed {
		if item = trimTyped(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func trimTyped(text string) string {
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text), "\ufeff"))
}
