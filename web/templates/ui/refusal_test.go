package ui

import (
	"context"
	"io"
	"net/url"
	"strings"
	"testing"

	"github.com/a-h/templ"

	"portico/gateway/input"
)

func holding(parent templ.Component, children ...templ.Component) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		return parent.Render(templ.WithChildren(ctx, templ.Join(children...)), w)
	})
}

func TestRefusedFormComesBackAsTypedWithoutItsSecrets(t *testing.T) {
	ctx := WithRefusal(t.Context(), &Refusal{
		Typed:    url.Values{formField: {"/save"}, "name": {"<typed>"}, "key": {"typed-secret"}},
		Problems: []Problem{{Field: "name", Message: "Too short."}, {Field: "elsewhere", Message: "No field has this."}},
	})
	page := holding(Page(Head{Title: "Edit"}),
		holding(Form("/other"), Text(Field{ID: "other", Name: "name", Value: "untouched"})),
		holding(Form("/save"), Text(Field{Name: "name", Value: "as-saved"}), Secret(Field{Name: "key", Value: input.Mask}), Checkbox(Field{Name: "active"}, true)))
	var html strings.Builder
	if err := page.Render(ctx, &html); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{
		`value="&lt;typed&gt;"`: 1, `value="untouched"`: 1, `aria-describedby="field-name-error"`: 1, `aria-invalid`: 1,
		"Too short.": 1, "No field has this.": 1, "typed-secret": 0, "as-saved": 0, " checked": 0,
	} {
		if got := strings.Count(html.String(), text); got != want {
			t.Errorf("%q appears %d times, want %d", text, got, want)
		}
	}
}
