package rawjson

import (
	"fmt"
	"slices"
	"testing"
)

func TestValuesAreFoundInAnyText(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":{"b":"x\ny"}}`:                  "x\ny",
		"\ufeff" + ` { "\u0061" : {"b":7} } `: "7",
		`{"a":{"b":1.50e2},"a":{"b":2}}`:      "150",
		`{"a":{"b":9007199254740993}}`:        "9007199254740993",
		`{"a":{"b":[1, 2]},"cut`:              "[1, 2]",
		`{"a":{"b":null}}`:                    "",
		`{"a":["b",1]}`:                       "",
		`{"a":`:                               "",
		`<html>`:                              "",
		``:                                    "",
	} {
		if got := Value(text).Get("a", "b").String(); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestOnlyAStringIsUnquoted(t *testing.T) {
	for text, want := range map[string]string{`"a"`: "a", `{"a":1}`: "", `1`: ""} {
		if got := Value(text).Unquoted(); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestALoneValueIsAListOfOne(t *testing.T) {
	for text, want := range map[string]string{`["a", 1]`: "[a 1]", `"a"`: "[a]", `null`: "[]", ``: "[]", `[1,`: "[1]"} {
		if got := fmt.Sprint(slices.Collect(Value(text).Items())); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestAnEditLeavesOtherBytesAlone(t *testing.T) {
	for _, c := range []struct{ text, set, removed string }{
		{`{"a":{"b":1}}`, `{"a":{"b":"x"}}`, `{"a":{}}`},
		{`{"a":{ "b" : 1 , "c":1.0}}`, `{"a":{ "b" : "x" , "c":1.0}}`, `{"a":{ "c":1.0}}`},
		{`{"a":{"c":"\u0063", "b":1,"d":2}}`, `{"a":{"c":"\u0063", "b":"x","d":2}}`, `{"a":{"c":"\u0063","d":2}}`},
		{`{"a":{"c":1 }}`, `{"a":{"c":1,"b":"x" }}`, `{"a":{"c":1 }}`},
		{`{"a":null}`, `{"a":{"b":"x"}}`, `{"a":null}`},
		{`{}`, `{"a":{"b":"x"}}`, `{}`},
	} {
		text := Value(c.text)
		set, removed := text.With(Quote("x"), "a", "b"), text.With(nil, "a", "b")
		if string(set) != c.set || string(removed) != c.removed || string(text) != c.text {
			t.Errorf("%s: set gives %s, and removing %s", c.text, set, removed)
		}
	}
}
