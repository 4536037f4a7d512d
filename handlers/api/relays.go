package api

import (
	"context"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/relay"
)

// InRelay is embedded by the input of each route under /relays/{id}.
type InRelay struct {
	ID string `path:"id"`
}

type relayInput struct {
	relay.Spec
	Allow []string `json:"allow,omitempty" doc:"On creating, fills in the command's --allow flags. It is not stored: the client keeps its own list."`
}

func (a *API) relayRoutes() {
	route(a, "POST /relays", "Create relay",
		func(ctx context.Context, p *access.Principal, in *struct{ Body patch[relayInput] }) (relay.Issued, error) {
			return a.Relay.CreateRelay(ctx, p, in.Body.sent.Spec, in.Body.sent.Allow)
		})
	route(a, "GET /relays", "List relays",
		func(ctx context.Context, p *access.Principal, in *change.Page) (change.List[relay.Relay], error) {
			return a.Relay.ListRelays(ctx, p, *in)
		})
	route(a, "GET /relays/{id}", "Get relay",
		func(ctx context.Context, p *access.Principal, in *InRelay) (relay.Relay, error) {
			return a.Relay.FindRelay(ctx, p, in.ID)
		})
	route(a, "PATCH /relays/{id}", "Update relay",
		func(ctx context.Context, p *access.Principal, in *struct {
			InRelay
			Body patch[relayInput]
		}) (relay.Relay, error) {
			if len(in.Body.sent.Allow) > 0 {
				return relay.Relay{}, fault.Invalid("allow", "Only the client holds this list. Start it again with other --allow flags.")
			}
			return a.Relay.UpdateRelay(ctx, p, in.ID, func(spec *relay.Spec) error { return in.Body.over(spec) })
		})
	route(a, "POST /relays/{id}/rotate", "Rotate relay token",
		func(ctx context.Context, p *access.Principal, in *InRelay) (relay.Issued, error) {
			return a.Relay.RotateToken(ctx, p, in.ID)
		})
	routeEmpty(a, "DELETE /relays/{id}", "Delete relay",
		func(ctx context.Context, p *access.Principal, in *InRelay) error {
			return a.Relay.DeleteRelay(ctx, p, in.ID)
		})
	route(a, "GET /folders/{key}/relays", "List relays of folder",
		func(ctx context.Context, p *access.Principal, in *struct {
			InFolder
			change.Page
		}) (change.List[relay.Offer], error) {
			offers, err := a.Relay.Offered(ctx, p, in.FolderKey)
			return pageOf(offers, in.Page, err)
		})
}
