package console

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"portico/gateway/fault"
)

func posted(values url.Values) form {
	request := httptest.NewRequest(http.MethodPost, "/?fromQuery=1", strings.NewReader(values.Encode()))
	request.Header.Set(echo.HeaderContentType, echo.MIMEApplicationForm)
	return readForm(echo.New().NewContext(request, httptest.NewRecorder()))
}

func TestFormReadsFieldsAsPeopleTypeThem(t *testing.T) {
	f := posted(url.Values{"name": {"\ufeff Ada \r\n"}, "text": {" a\r\nb"}, "lines": {"a\r\n\r\n b \rc"}, "count": {" 7 "}, "blank": {""}, "bad": {"1e3"}})
	if *f.String("name") != "Ada" || *f.Raw("text") != " a\nb" || !slices.Equal(f.Lines("lines"), []string{"a", "b", "c"}) {
		t.Errorf("read %q, %q, %q", *f.String("name"), *f.Raw("text"), f.Lines("lines"))
	}
	if *f.Int("count") != 7 || *f.Int("blank") != 0 || f.Err() != nil {
		t.Errorf("numbers were misread: %v", f.Err())
	}
	if f.String("fromQuery") != nil || f.Int("absent") != nil || *f.Bool("absent") {
		t.Error("a field that was not posted has a value")
	}
	if f.Int("bad") != nil || fault.From(f.Err()).Field != "bad" {
		t.Errorf("a bad number gives %v", f.Err())
	}
}
