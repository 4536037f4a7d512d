package api

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"portico/gateway/fault"
)

const maxUnknownNamed = 10

// refuseUnknownQuery keeps a misspelt filter from giving a wrong answer that looks right.
func refuseUnknownQuery(ctx huma.Context, next func(huma.Context)) {
	query, err := url.ParseQuery(ctx.URL().RawQuery)
	if err != nil {
		writeProblem(ctx, problemOf(fault.New(fault.InvalidInput, "The query cannot be read. Write %% as %%25, and ; as %%3B.")))
		return
	}
	var known []string
	for _, parameter := range ctx.Operation().Parameters {
		if parameter.In == "query" {
			known = append(known, parameter.Name)
			delete(query, parameter.Name)
		}
	}
	if len(query) == 0 {
		next(ctx)
		return
	}
	takes := "This route takes none."
	if known != nil {
		takes = "This route takes " + strings.Join(known, ", ") + "."
	}
	const status = http.StatusUnprocessableEntity
	problem := &Problem{Title: http.StatusText(status), Status: status, Reason: fault.InvalidInput}
	for _, name := range slices.Sorted(maps.Keys(query))[:min(len(query), maxUnknownNamed)] {
		message := fmt.Sprintf("There is no query parameter %.64q. ", name)
		problem.Errors = append(problem.Errors, FieldProblem{Location: fmt.Sprintf("query.%.64s", name), Message: message + takes})
		problem.Detail += message
	}
	problem.Detail += takes
	writeProblem(ctx, problem)
}
