package asset

import (
	"slices"
	"strings"
	"testing"
)

func TestReferences(t *testing.T) {
	for value, want := range map[string]string{
		"50% off":                    "50% off",
		"%ASSETS/Key%":               "<Key>",
		"Bearer %assets/ My key %":   "Bearer <My key>",
		"%ASSETS/A%:%ASSETS/B%%20":   "<A>:<B>%20",
		"%%ASSETS/A%ASSETS/B% 100 %": "%<A>ASSETS/B% 100 %",
	} {
		parsed, _ := ParseTemplate(value)
		got, err := parsed.Expand(func(name string) (string, error) { return "<" + name + ">", nil })
		if err != nil || got != want {
			t.Errorf("%q gave %q, %v; want %q", value, got, err, want)
		}
	}
	for _, value := range []string{"%ASSETS/", "%ASSETS/%", "%ASSETS/ %", "a %ASSETS/A% %ASSETS/B"} {
		if _, complete := ParseTemplate(value); complete {
			t.Errorf("%q passed as complete", value)
		}
	}
}

// No placeholder survives as text, and a value that looks like one is not expanded again.
func FuzzReferences(f *testing.F) {
	for _, seed := range []string{"", "Bearer %ASSETS/Key%", "%assets/a%%ASSETS/b%", "%ASSETS/%ASSETS/a%", "%AS%ASSETS/x%SETS/y%", "%aſſets/a%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		parsed, complete := ParseTemplate(value)
		if !complete {
			return
		}
		const nested = "%ASSETS/Nested%"
		var asked []string
		expanded, _ := parsed.Expand(func(name string) (string, error) {
			asked = append(asked, fold(name))
			return nested, nil
		})
		if !slices.Equal(asked, parsed.Assets()) || strings.Count(expanded, nested) < len(asked) || len(asked) == 0 && expanded != value {
			t.Fatalf("%q asked for %q and gave %q", value, asked, expanded)
		}
		for _, p := range parsed {
			if referenceStart.MatchString(p.text) {
				t.Fatalf("%q leaves the placeholder in %q", value, p.text)
			}
		}
	})
}
