package credential

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"portico/gateway/credential/secret"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// blamed lists the fields that an error names.
func blamed(err error) string {
	var fields []string
	for _, problem := range fault.All(err) {
		fields = append(fields, problem.Field)
	}
	return strings.Join(fields, " ")
}

func TestCleanHeaders(t *testing.T) {
	stored := []Header{{"X-Api-Key", "stored-key"}}
	for name, c := range map[string]struct {
		typed, want []Header
		moved       bool
		blames      string
	}{
		"stray space and a byte order mark": {typed: []Header{{"\ufeff X-A ", " b\r\n"}}, want: []Header{{"X-A", "b"}}},
		"a line pasted as the name":         {typed: []Header{{"Authorization: Basic a:b", ""}}, want: []Header{{"Authorization", "Basic a:b"}}},
		"a line pasted as the value":        {typed: []Header{{"", "X-A:b"}}, want: []Header{{"X-A", "b"}}},
		"a name with its colon":             {typed: []Header{{"X-A:", "b:c"}}, want: []Header{{"X-A", "b:c"}}},
		"blank rows":                        {typed: []Header{{}, {" ", ""}}},
		"the mask keeps":                    {typed: []Header{{"x_api_key", input.Mask}}, want: []Header{{"x_api_key", "stored-key"}}},
		"a new value may move":              {typed: []Header{{"X-Api-Key", "new"}}, moved: true, want: []Header{{"X-Api-Key", "new"}}},
		"the mask may not move":             {typed: []Header{{"X-Api-Key", input.Mask}}, moved: true, blames: "headers[0].value"},
		"the mask under another name":       {typed: []Header{{"X-Other", input.Mask}}, blames: "headers[0].value"},
		"twice, spelled differently":        {typed: []Header{{"X-A", "1"}, {}, {"x_a", "2"}}, blames: "headers[2].name"},
		"reserved names":                    {typed: []Header{{"HOST", "a"}, {"Content_Length", "1"}, {"x_portico_hop", "a"}}, blames: "headers[0].name headers[1].name headers[2].name"},
		"a name with a space":               {typed: []Header{{"X A", "b"}}, blames: "headers[0].name"},
		"no value":                          {typed: []Header{{"X-A", ""}}, blames: "headers[0].value"},
		"a line break":                      {typed: []Header{{"X-A", "b\r\nX-B: c"}}, blames: "headers[0].value"},
		"an open reference":                 {typed: []Header{{"X-A", "Bearer %ASSETS/Key"}}, blames: "headers[0].value"},
		"too long":                          {typed: []Header{{"X-A", strings.Repeat("a", secret.MaxValue+1)}}, blames: "headers[0].value"},
		"too many":                          {typed: make([]Header, maxHeaders+1), blames: "headers"},
	} {
		got, err := CleanHeaders(c.typed, stored, c.moved)
		if diff := cmp.Diff(c.want, got); diff != "" || blamed(err) != c.blames {
			t.Errorf("%s: blamed %q, want %q\n%s", name, blamed(err), c.blames, diff)
		}
	}
}

func TestOnlyAReferenceIsShown(t *testing.T) {
	for value, shown := range map[string]bool{
		"%ASSETS/Key%":                true,
		"Bearer %assets/My key%":      true,
		"plain":                       false,
		"hunter2 %ASSETS/Key%":        false,
		"Bearer abc%ASSETS/Key%":      false,
		"%ASSETS/Key%:tail":           false,
		"Bearer secret %ASSETS/Key%":  false,
		"%ASSETS/A%secret%ASSETS/B%":  false,
		"%ASSETS/Key%\nmore-than-one": false,
	} {
		if got := MaskHeaders([]Header{{"X-A", value}})[0].Value; (got == value) != shown || !shown && got != input.Mask {
			t.Errorf("%q reads back as %q", value, got)
		}
	}
}

func TestApplyReplacesLookalikes(t *testing.T) {
	req := &http.Request{Header: http.Header{"X_api_key": {"the caller's"}, "X-Other": {"kept"}}}
	Credentials{headers: []secret.Line{secret.NewLine("x-api-key", "ours")}}.Apply(req)
	if diff := cmp.Diff(http.Header{"X-Api-Key": {"ours"}, "X-Other": {"kept"}}, req.Header); diff != "" {
		t.Error(diff)
	}
}
