package api

import (
	"context"

	"portico/gateway/access"
	"portico/gateway/change"
)

// WithID is embedded by the input of a route that ends in {id}.
type WithID struct {
	ID string `path:"id"`
}

// WithName is embedded by the input of a route that has {name}.
type WithName struct {
	Name string `path:"name"`
}

// A handle is the part of a path that names one thing.
type handle interface{ handle() string }

func (in WithID) handle() string   { return in.ID }
func (in WithName) handle() string { return in.Name }
func (in InFolder) handle() string { return in.FolderKey }

type handler[I, O any] = func(context.Context, *access.Principal, *I) (O, error)

// A saver edits what a handle names or, given none, makes something new.
type saver[Spec, T any] = func(context.Context, *access.Principal, string, change.Edit[Spec]) (T, error)

func creating[Spec, T any](save saver[Spec, T]) handler[struct{ Body patch[Spec] }, T] {
	return func(ctx context.Context, p *access.Principal, in *struct{ Body patch[Spec] }) (T, error) {
		return save(ctx, p, "", in.Body.edit)
	}
}

type patchByID[Spec any] struct {
	WithID
	Body patch[Spec]
}

func updatingByID[Spec, T any](save saver[Spec, T]) handler[patchByID[Spec], T] {
	return func(ctx context.Context, p *access.Principal, in *patchByID[Spec]) (T, error) {
		return save(ctx, p, in.ID, in.Body.edit)
	}
}

type patchByName[Spec any] struct {
	WithName
	Body patch[Spec]
}

func updatingByName[Spec, T any](save saver[Spec, T]) handler[patchByName[Spec], T] {
	return func(ctx context.Context, p *access.Principal, in *patchByName[Spec]) (T, error) {
		return save(ctx, p, in.Name, in.Body.edit)
	}
}

func listing[Query, T any](list func(context.Context, *access.Principal, Query) (T, error)) handler[Query, T] {
	return func(ctx context.Context, p *access.Principal, in *Query) (T, error) { return list(ctx, p, *in) }
}

func byHandle[In handle, T any](find func(context.Context, *access.Principal, string) (T, error)) handler[In, T] {
	return func(ctx context.Context, p *access.Principal, in *In) (T, error) { return find(ctx, p, (*in).handle()) }
}

func deleting[In handle](
	remove func(context.Context, *access.Principal, string) error,
) func(context.Context, *access.Principal, *In) error {
	return func(ctx context.Context, p *access.Principal, in *In) error { return remove(ctx, p, (*in).handle()) }
}

func (a *API) accessRoutes() {
	a.tenantRoutes()
	a.folderRoutes()
	a.memberRoutes()
	a.groupRoutes()
	a.roleRoutes()
	a.userRoutes()
	a.appRoutes()
	a.tokenRoutes()
	a.issuerRoutes()
}
