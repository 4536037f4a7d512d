package hosted

import (
	"slices"
	"testing"
)

func TestRender(t *testing.T) {
	variables := Variables{"name": []byte(`"{limit}"`), "limit": []byte(`9007199254740993`), "größe": []byte(`{"a":1}`), "": []byte(`"x"`)}
	for written, want := range map[string]string{
		"Hello {name}, { limit }, {{limit}}":   "Hello {limit}, 9007199254740993, 9007199254740993",
		"{größe}":                              `{"a":1}`,
		"{@TOOL: billing} { @tool:BILLING }":   "`billing` `billing`",
		`Answer {"ok":true}, {unknown} and {}`: `Answer {"ok":true}, {unknown} and {}`,
	} {
		d := Definition{Instructions: written, Tools: []Tool{{Name: "billing"}}}
		if got := d.Render(variables); got != want {
			t.Errorf("%q became %q, want %q", written, got, want)
		}
	}
}

func TestToolReferences(t *testing.T) {
	if got := toolReferences("{name} {@TOOL: a-b } {@tool:two words} {@TOOL:}"); !slices.Equal(got, []string{"a-b", "two words", ""}) {
		t.Errorf("got %q", got)
	}
}
