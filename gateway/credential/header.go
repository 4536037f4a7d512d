package credential

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"portico/gateway/credential/asset"
	"portico/gateway/credential/secret"
	"portico/gateway/each"
	"portico/gateway/fault"
	"portico/gateway/input"
)

const maxHeaders = 50

// Header is a header that Portico adds to every request to an agent.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value" required:"false"`
}

// Secret reports whether the value must be hidden. One that only refers to an
// asset, as "Bearer %ASSETS/Key%" does, need not be.
func (h Header) Secret() bool {
	return !asset.OnlyReference(h.Value)
}

// MaskHeaders returns the headers as they may be shown. It is never nil.
func MaskHeaders(headers []Header) []Header {
	return each.Map(headers, func(h Header) Header {
		if h.Secret() {
			h.Value = input.Mask
		}
		return h
	})
}

// SplitHeader tidies a row as people type it: it trims both halves, and splits
// a "Name: value" line that was pasted into one half with the other left empty,
// or into the value beside its own name.
func SplitHeader(row Header) Header {
	name, value := input.Trim(row.Name), input.Trim(row.Value)
	if name == "" || value == "" {
		if before, after, found := strings.Cut(name+value, ":"); found {
			name, value = input.Trim(before), input.Trim(after)
		}
	}
	name = strings.TrimSuffix(name, ":")
	if before, after, found := strings.Cut(value, ": "); found && strings.EqualFold(before, name) {
		value = input.Trim(after)
	}
	return Header{Name: name, Value: value}
}

// CleanHeaders validates typed rows and returns the headers to store. Blank
// rows are skipped. A masked value keeps the stored header of that name, unless
// moved says that it would go to a new [Destination]. Errors blame
// "headers[i].name" or "headers[i].value", by the position in typed.
func CleanHeaders(typed, stored []Header, moved bool) ([]Header, error) {
	if len(typed) > maxHeaders {
		return nil, fault.Invalid("headers", "An agent can have at most %d headers.", maxHeaders)
	}
	var clean []Header
	var problems []error
	for i, row := range typed {
		h := SplitHeader(row)
		if h == (Header{}) {
			continue
		}
		field := fmt.Sprintf("headers[%d]", i)
		if err := secret.CheckHeaderName(field+".name", h.Name); err != nil {
			problems = append(problems, err)
			continue
		}
		if headerValue(clean, h.Name) != "" {
			problems = append(problems, fault.Invalid(field+".name", "%s is listed twice. Letter case, and _ for -, make no difference.", h.Name))
			continue
		}
		value, err := input.KeepSecret(field+".value", h.Value, headerValue(stored, h.Name), moved)
		if err == nil {
			err = checkHeaderValue(field+".value", value)
		}
		problems = append(problems, err)
		clean = append(clean, Header{Name: h.Name, Value: value})
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return clean, nil
}

// headerValue is empty if there is no such header.
func headerValue(headers []Header, name string) string {
	if i := slices.IndexFunc(headers, func(h Header) bool { return SameHeaderName(h.Name, name) }); i >= 0 {
		return headers[i].Value
	}
	return ""
}

func checkHeaderValue(field, value string) error {
	switch {
	case value == "":
		return fault.Invalid(field, "Enter the header's value, or remove the row.")
	case len(value) > secret.MaxValue:
		return fault.Invalid(field, "A header's value can be at most 16 KiB.")
	case !httpguts.ValidHeaderFieldValue(value):
		return fault.Invalid(field, "A header's value cannot hold a line break or a control character.")
	}
	if _, ok := asset.ParseTemplate(value); !ok {
		return fault.Invalid(field, "An asset reference is not complete. Write it as %%ASSETS/Name%%.")
	}
	return nil
}
