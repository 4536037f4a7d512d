package api

import (
	"cmp"

	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/input"
	"portico/gateway/relay"
)

type relayInput struct {
	relay.Spec
	Allow []string `json:"allow,omitempty" doc:"On creating, fills in the command's --allow flags. It is not stored: the client keeps its own list."`
}

func (a *API) relayRoutes() {
	route(a, "POST /relays", "Create relay", func(c call, in *body[patch[relayInput]]) (relay.Issued, error) {
		return a.Relay.CreateRelay(c.ctx, c.p, in.Body.sent.Spec, in.Body.sent.Allow)
	})
	route(a, "GET /relays", "List relays", listing(a.Relay.ListRelays))
	route(a, "GET /relays/{id}", "Get relay", byID(a.Relay.FindRelay))
	route(a, "PATCH /relays/{id}", "Update relay", func(c call, in *body[patch[relayInput]]) (relay.Relay, error) {
		if len(in.Body.sent.Allow) > 0 {
			return relay.Relay{}, fault.Invalid("allow", "Only the client holds this list. Start it again with other --allow flags.")
		}
		return a.Relay.UpdateRelay(c.ctx, c.p, c.id, func(spec *relay.Spec) error { return in.Body.over(spec) })
	})
	route(a, "POST /relays/{id}/rotate", "Rotate relay token", byID(a.Relay.RotateToken))
	routeEmpty(a, "DELETE /relays/{id}", "Delete relay", deleting(a.Relay.DeleteRelay))
	route(a, "GET /folders/{key}/relays", "List relays of folder",
		func(c call, page *change.Page) (change.List[relay.Offer], error) {
			offers, err := a.Relay.Offered(c.ctx, c.p, c.folder)
			byName := func(o relay.Offer) []string { return []string{input.Fold(o.Name), o.ID} }
			list, badCursor := change.ListWhole(*page, byName, offers)
			return list, cmp.Or(err, badCursor)
		})
}
