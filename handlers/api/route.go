package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"portico/gateway/access"
	"portico/gateway/change"
)

// maxBody leaves room for a card of the largest size, escaped into a string.
const maxBody = 8 << 20

// InFolder is embedded by the input of each route under /folders/{key}.
type InFolder struct {
	FolderKey string `path:"key"`
}

type answer[T any] struct{ Body T }

// route adds an operation, such as "GET /folders/{key}/agents", whose answer is
// what handle returns. Its summary, in kebab case, is its operation id; one that
// begins with "Create" answers 201. One that begins with "Get" gives one object,
// whose ETag guards the edits of its path.
func route[I, O any](a *API, pattern, summary string, handle func(context.Context, *access.Principal, *I) (O, error)) {
	op := operation(pattern, summary)
	if strings.HasPrefix(summary, "Get ") {
		a.finders[op.Path] = finderOf(handle)
	} else if !isEdit(&op) {
		routeRaw(a, pattern, summary, func(ctx context.Context, p *access.Principal, in *I) (*answer[O], error) {
			body, err := handle(ctx, p, in)
			return &answer[O]{Body: body}, err
		})
		return
	}
	routeRaw(a, pattern, summary, func(ctx context.Context, p *access.Principal, in *I) (*tagged[O], error) {
		body, err := handle(ctx, p, in)
		if err != nil {
			return nil, err
		}
		return &tagged[O]{ETag: `"` + change.VersionOf(body).Tag() + `"`, Body: body}, nil
	})
}

// routeEmpty is route for an operation that answers 204.
func routeEmpty[I any](a *API, pattern, summary string, handle func(context.Context, *access.Principal, *I) error) {
	routeRaw(a, pattern, summary, func(ctx context.Context, p *access.Principal, in *I) (*struct{}, error) {
		return &struct{}{}, handle(ctx, p, in)
	})
}

// routeRaw is route for an operation that sets its own headers or streams.
func routeRaw[I, O any](a *API, pattern, summary string, handle func(context.Context, *access.Principal, *I) (*O, error)) {
	op := operation(pattern, summary)
	publish := allowRoundTrip[I, O](a.huma.OpenAPI().Components.Schemas, &op)
	defer publish()
	huma.Register(a.huma, op, func(ctx context.Context, in *I) (*O, error) {
		out, err := handle(ctx, access.PrincipalOf(ctx), in)
		if err = a.Hub.CheckUnstored(ctx, err); err != nil {
			return nil, problemOf(err)
		}
		return out, nil
	})
}

func operation(pattern, summary string) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	op := huma.Operation{
		OperationID:  strings.ReplaceAll(strings.ToLower(summary), " ", "-"),
		Method:       method,
		Path:         "/{org}/{tenant}/api/v1" + path,
		Summary:      summary,
		MaxBodyBytes: maxBody,
	}
	if strings.HasPrefix(summary, "Create") {
		op.DefaultStatus = http.StatusCreated
	}
	for _, name := range []string{"org", "tenant"} {
		op.Parameters = append(op.Parameters, &huma.Param{Name: name, In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}})
	}
	return op
}
