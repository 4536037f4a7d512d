package api

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"portico/gateway/change"
	"portico/gateway/fault"
)

// A rollback edits the hosted agent whose path it extends.
const rollback = "/deployments/{number}/rollback"

// tagged is an answer that is one object.
type tagged[T any] struct {
	ETag string `header:"ETag" doc:"Send it as If-Match, to change the object only if nobody else has."`
	Body T
}

func isEdit(op *huma.Operation) bool {
	return op.Method != http.MethodGet && op.Method != http.MethodPost || strings.HasSuffix(op.Path, rollback)
}

func documentIfMatch(_ *huma.OpenAPI, op *huma.Operation) {
	if !isEdit(op) {
		return
	}
	op.Parameters = append(op.Parameters, &huma.Param{
		Name: "If-Match", In: "header", Schema: &huma.Schema{Type: huma.TypeString},
		Description: "The object's ETag, several of them, or *. Nothing is stored unless one is current.",
	})
	op.Responses["412"] = &huma.Response{Description: "The object has changed", Content: op.Responses["default"].Content}
}

// entityTag also takes a tag that a compressing proxy has made weak, or added its coding to.
var entityTag = regexp.MustCompile(`^(?:W/)?"?([0-9a-f]+)(?:-gzip|-br|-zstd|-deflate)?"?$`)

// readIfMatch makes an edit's If-Match a precondition on what a GET of its path gives.
func (a *API) readIfMatch(request huma.Context, next func(huma.Context)) {
	op, pre := request.Operation(), &change.Precondition{}
	request.EachHeader(func(name, list string) {
		if strings.EqualFold(name, "If-Match") {
			for tag := range strings.SplitSeq(list, ",") {
				pre.Tags = append(pre.Tags, entityTag.ReplaceAllString(strings.TrimSpace(tag), "$1"))
			}
		}
	})
	if pre.Tags == nil || !isEdit(op) {
		next(request)
		return
	}
	pre.Find = func(ctx context.Context) (any, error) {
		find := a.finders[strings.TrimSuffix(op.Path, rollback)]
		if find == nil {
			return struct{}{}, nil // It has no GET, so only * matches.
		}
		object, err := find(callOf(ctx))
		if op.Method == http.MethodPut && fault.Is(err, fault.NotFound) {
			// Without If-Match this would create it (RFC 9110, section 13.1.1).
			err = fault.New(fault.Stale, "%s Nothing was stored, because If-Match needs it to exist.", fault.From(err).Message)
		}
		return object, err
	}
	next(huma.WithContext(request, change.WithPrecondition(request.Context(), pre)))
}
