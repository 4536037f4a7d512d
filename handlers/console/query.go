package console

import (
	formlib "github.com/go-playground/form/v4"
	"github.com/labstack/echo/v4"

	"portico/gateway/change"
	"portico/gateway/fault"
)

var queryDecoder = func() *formlib.Decoder {
	decoder := formlib.NewDecoder()
	decoder.SetTagName("query")
	decoder.RegisterCustomTypeFunc(func(given []string) (any, error) { return given[0] == "true", nil }, false)
	return decoder
}()

// queryOf reads a page's filters, which have the API's names. One that cannot be read stays unset.
func queryOf[T any](c echo.Context) (filters T) {
	_ = queryDecoder.Decode(&filters, decodable(c.QueryParams()))
	return filters
}

// pageOf is the stretch of a list that the query asks for.
func pageOf(c echo.Context) change.Page { return change.Page{Cursor: c.QueryParam("cursor")} }

// filterProblem sets a mistake in the filters, which the page shows beside
// them, apart from any other error.
func filterProblem(err error) (problem string, other error) {
	if fault.Is(err, fault.InvalidInput) {
		return fault.From(err).Message, nil
	}
	return "", err
}
