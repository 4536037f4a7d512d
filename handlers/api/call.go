package api

import (
	"context"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
)

// A call is who sent a request, and what its path names.
type call struct {
	ctx context.Context
	p   *access.Principal
	// folder is the path's {key}, and id the first of its other parameters. Either is empty if the route has none.
	folder, id string
	request    huma.Context
}

type callKey struct{}

// callOf gives the call that authenticate let in. Its operations run in ctx.
func callOf(ctx context.Context) call {
	c := ctx.Value(callKey{}).(call)
	c.ctx = ctx
	return c
}

func newCall(request huma.Context, p *access.Principal) (call, error) {
	c := call{p: p, request: request}
	for _, name := range pathNames(strings.TrimPrefix(request.Operation().Path, root)) {
		switch value := request.Param(name); {
		case value == "": // To an operation, no id means something new.
			return c, fault.New(fault.InvalidInput, "The path has no %s. Look for a doubled slash.", name)
		case name == "key":
			c.folder = value
		case c.id == "":
			c.id = value
		}
	}
	return c, nil
}

// The inputs of a route that takes only its path, and of one that takes a body too.
type (
	none        = struct{}
	body[T any] = struct{ Body T }
)

// The functions below make a handler of an operation that needs nothing but its arguments passed on.
type handler[I, O any] = func(call, *I) (O, error)

func whole[T any](do func(context.Context, *access.Principal) (T, error)) handler[none, T] {
	return func(c call, _ *none) (T, error) { return do(c.ctx, c.p) }
}

func byID[T any](do func(context.Context, *access.Principal, string) (T, error)) handler[none, T] {
	return func(c call, _ *none) (T, error) { return do(c.ctx, c.p, c.id) }
}

func inFolder[T any](do func(context.Context, *access.Principal, string, string) (T, error)) handler[none, T] {
	return func(c call, _ *none) (T, error) { return do(c.ctx, c.p, c.folder, c.id) }
}

func listing[Query, T any](list func(context.Context, *access.Principal, Query) (T, error)) handler[Query, T] {
	return func(c call, in *Query) (T, error) { return list(c.ctx, c.p, *in) }
}

func listingIn[Query, T any](
	list func(context.Context, *access.Principal, string, Query) (T, error),
) handler[Query, T] {
	return func(c call, in *Query) (T, error) { return list(c.ctx, c.p, c.folder, *in) }
}

// saving edits what the path names or, on a path with no id, makes something new.
func saving[Spec, T any](
	save func(context.Context, *access.Principal, string, change.Edit[Spec]) (T, error),
) handler[body[patch[Spec]], T] {
	return func(c call, in *body[patch[Spec]]) (T, error) { return save(c.ctx, c.p, c.id, in.Body.edit) }
}

func deleting(remove func(context.Context, *access.Principal, string) error) func(call) error {
	return func(c call) error { return remove(c.ctx, c.p, c.id) }
}

func deletingIn(remove func(context.Context, *access.Principal, string, string) error) func(call) error {
	return func(c call) error { return remove(c.ctx, c.p, c.folder, c.id) }
}
