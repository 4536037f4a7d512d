package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	formlib "github.com/go-playground/form/v4"
	"github.com/labstack/echo/v4"

	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/input"
	"portico/gateway/model"
	"portico/web/templates/ui"
)

// A form's fields have the API's names, such as rateLimit.burst and headers[0].name.
var formDecoder = func() *formlib.Decoder {
	decoder := formlib.NewDecoder()
	decoder.RegisterTagNameFunc(func(field reflect.StructField) string {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		return name
	})
	decoder.RegisterCustomTypeFunc(func(typed []string) (any, error) {
		return strconv.Atoi(cmp.Or(input.Trim(typed[0]), "0"))
	}, 0)
	// A list is a group of checkboxes, or a textarea with one item a line.
	decoder.RegisterCustomTypeFunc(func(typed []string) (any, error) {
		return nonBlank(strings.FieldsFunc(strings.Join(typed, "\n"), func(r rune) bool { return r == '\n' || r == '\r' })), nil
	}, []string{})
	decoder.RegisterCustomTypeFunc(decodeParameters, model.Parameters{})
	return decoder
}()

func decodeParameters(typed []string) (any, error) {
	var parameters model.Parameters
	if text := input.Trim(typed[0]); text != "" && json.Unmarshal([]byte(text), &parameters) != nil {
		return nil, fault.New(fault.InvalidInput, `Enter a JSON object, such as {"temperature": 0.2}.`)
	}
	return parameters, nil
}

// decodeForm reads a posted form. What it lacks, such as a box that is not ticked, is zero.
func decodeForm[T any](c echo.Context) (typed T, _ error) {
	if _, err := c.FormParams(); err != nil {
		return typed, fault.New(fault.InvalidInput, "The form could not be read. Reload the page and try again.")
	}
	values := c.Request().PostForm
	for _, texts := range values {
		for i := range texts {
			texts[i] = strings.ReplaceAll(texts[i], "\r\n", "\n") // Browsers send every line end so.
		}
	}
	keepStoredSecrets(values)
	dropBlankRows(values)
	refused, _ := errors.AsType[formlib.DecodeErrors](formDecoder.Decode(&typed, decodable(values)))
	var mistakes []error
	for _, field := range slices.Sorted(maps.Keys(refused)) {
		message := "This value cannot be read. Reload the page and try again."
		if number, ok := errors.AsType[*strconv.NumError](refused[field]); ok && number.Func == "Atoi" {
			message = "Enter a whole number, in digits only."
		}
		if told, ok := errors.AsType[*fault.Error](refused[field]); ok {
			message = told.Message
		}
		mistakes = append(mistakes, fault.Invalid(field, "%s", message))
	}
	return typed, errors.Join(mistakes...)
}

var pairedBrackets = regexp.MustCompile(`^([^\[\]]|\[[^\[\]]*\])*$`)

// decodable leaves out names with a stray bracket. No field has one, and a decoder would panic on it.
func decodable(values url.Values) url.Values {
	kept := maps.Clone(values)
	maps.DeleteFunc(kept, func(name string, _ []string) bool { return !pairedBrackets.MatchString(name) })
	return kept
}

// formEdit is the edit of a form that shows a whole spec.
func formEdit[Spec any](c echo.Context) change.Edit[Spec] {
	typed, err := decodeForm[Spec](c)
	return func(spec *Spec) error {
		*spec = typed
		return err
	}
}

// keepStoredSecrets reads as the mask each stored secret that was neither replaced nor removed.
func keepStoredSecrets(values url.Values) {
	for _, key := range slices.Collect(maps.Keys(values)) {
		name, stored := strings.CutSuffix(key, ui.StoredSuffix)
		if stored && input.Trim(values.Get(name)) == "" && !values.Has(name+ui.RemoveSuffix) {
			values.Set(name, input.Mask)
		}
	}
}

func nonBlank(typed []string) []string {
	items := []string{}
	for _, item := range typed {
		if item = input.Trim(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

var rowField = regexp.MustCompile(`^([^\[]+)\[(\d{1,9})\](\..+)$`)

// dropBlankRows renumbers the other rows in place, so that a problem's index finds its row.
func dropBlankRows(values url.Values) {
	filled, posted := map[string][]int{}, maps.Clone(values)
	for name, typed := range posted {
		if match := rowField.FindStringSubmatch(name); match != nil {
			delete(values, name)
			if row, _ := strconv.Atoi(match[2]); len(nonBlank(typed)) > 0 {
				filled[match[1]] = append(filled[match[1]], row)
			}
		}
	}
	for list, rows := range filled {
		filled[list] = slices.Compact(slices.Sorted(slices.Values(rows)))
	}
	for name, typed := range posted {
		if match := rowField.FindStringSubmatch(name); match != nil {
			row, _ := strconv.Atoi(match[2])
			if index, kept := slices.BinarySearch(filled[match[1]], row); kept {
				values[match[1]+"["+strconv.Itoa(index)+"]"+match[3]] = typed
			}
		}
	}
}
