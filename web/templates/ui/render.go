package ui

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"

	"github.com/a-h/templ"
)

// scoped renders its children in a context derived from the current one.
func scoped(derive func(context.Context) context.Context) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		children := templ.GetChildren(ctx)
		return children.Render(derive(templ.ClearChildren(ctx)), w)
	})
}

// underMessages renders the flash and a refusal's summary above its children.
// The children go first, since their fields take problems out of the summary.
func underMessages() templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		children := templ.GetChildren(ctx)
		ctx = templ.ClearChildren(ctx)
		var body bytes.Buffer
		if err := children.Render(ctx, &body); err != nil {
			return err
		}
		if err := messages(FrameOf(ctx).Flash, refusalOf(ctx)).Render(ctx, w); err != nil {
			return err
		}
		_, err := body.WriteTo(w)
		return err
	})
}

// maxBrackets bounds nesting, as indentation grows with its square.
const maxBrackets = 1000

// Indented lays JSON out for reading. Any other text comes back as it is.
func Indented(text string) string {
	var indented bytes.Buffer
	if strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets || json.Indent(&indented, []byte(text), "", "  ") != nil {
		return text
	}
	return indented.String()
}
