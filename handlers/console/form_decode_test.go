package console

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/labstack/echo/v4"

	"portico/gateway/fault"
	"portico/gateway/trace"
)

type sampleRow struct {
	Name  string `json:"name,omitempty"`
	Count int    `json:"count"`
}

type SampleBase struct {
	On    bool      `json:"on"`
	Limit sampleRow `json:"limit,omitzero"`
}

type sampleForm struct {
	SampleBase
	Text  string      `json:"text"`
	Lines []string    `json:"lines"`
	Rows  []sampleRow `json:"rows"`
}

func decodeSample(values url.Values) (sampleForm, error) {
	request := httptest.NewRequest(http.MethodPost, "/?text=query", strings.NewReader(values.Encode()))
	request.Header.Set(echo.HeaderContentType, echo.MIMEApplicationForm)
	return decodeForm[sampleForm](echo.New().NewContext(request, httptest.NewRecorder()))
}

func TestAFormIsDecodedAsPeopleTypeIt(t *testing.T) {
	got, err := decodeSample(url.Values{
		"on": {"true"}, "limit.count": {" 7 "}, "text": {" a\r\nb"}, "lines": {"a\r\n\r\n b \rc", "d"},
		"rows[10].name": {"last"}, "rows[10].count": {""}, "rows[2].name": {"first"}, "rows[0].name": {" "},
	})
	want := sampleForm{
		SampleBase: SampleBase{On: true, Limit: sampleRow{Count: 7}},
		Text:       " a\nb", Lines: []string{"a", "b", "c", "d"}, Rows: []sampleRow{{Name: "first"}, {Name: "last"}},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestABadNumberBlamesItsRow(t *testing.T) {
	_, err := decodeSample(url.Values{"rows[4].name": {"a"}, "rows[9].count": {"1e3"}})
	if problem := fault.From(err); problem.Field != "rows[1].count" || !strings.Contains(problem.Message, "whole number") {
		t.Errorf("got %v at %q", err, problem.Field)
	}
}

func TestANameWithAStrayBracketIsIgnored(t *testing.T) {
	values := url.Values{"text": {"kept"}, "a[": {"1"}, "rows]": {"1"}, "rows[0].name[": {"1"}, "rows[[0]]": {"1"}}
	if got, err := decodeSample(values); err != nil || got.Text != "kept" || got.Rows != nil {
		t.Errorf("the form is %+v, %v", got, err)
	}
	request := httptest.NewRequest(http.MethodGet, "/?since=1h&authenticated=true&"+values.Encode(), nil)
	got := queryOf[trace.Filter](echo.New().NewContext(request, httptest.NewRecorder()))
	if got.Since != "1h" || !got.Authenticated {
		t.Errorf("the filter is %+v", got)
	}
}
