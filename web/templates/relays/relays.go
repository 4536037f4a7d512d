// Package relays renders the pages on which administrators manage relays.
package relays

import (
	"context"
	"fmt"
	"slices"

	"portico/gateway/access"
	"portico/gateway/relay"
	"portico/web/templates/ui"
)

const refreshSeconds = 2

func pageURL(ctx context.Context, segments ...string) string {
	return ui.Join(ui.URL(ctx, "admin", "relays"), segments...)
}

func crumbs(ctx context.Context, more ...ui.Link) []ui.Link {
	return append([]ui.Link{{Label: "Relays", Href: pageURL(ctx)}}, more...)
}

func rotateAction(ctx context.Context, r relay.Relay) ui.Action {
	return ui.Action{
		Label: "Rotate token", Icon: "refresh", Post: pageURL(ctx, r.ID, "rotate"),
		Confirm: fmt.Sprintf("Every client of %s is disconnected at once, and needs the new token to return.", r.Name),
	}.Rehearsed()
}

func deleteAction(ctx context.Context, r relay.Relay) ui.Action {
	return ui.DeleteAction(pageURL(ctx, r.ID), r, "Every client of "+r.Name+" is disconnected at once.")
}

// refusals gathers what any client of the relay has refused.
func refusals(r relay.Relay) []string {
	var addresses []string
	for _, client := range r.Clients {
		addresses = append(addresses, client.Refused...)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

func roundTrip(client relay.ClientStatus) string {
	if client.RoundTripMs == 0 {
		return "Measuring"
	}
	return fmt.Sprintf("%.1f ms", client.RoundTripMs)
}

var dependentKinds = map[string]struct{ label, page string }{
	"agent":         {"Agent", "agents"},
	"hosted-agent":  {"Hosted agent", "hosted-agents"},
	"tenant-policy": {"Policy", ""},
	"folder-policy": {"Policy", ""},
	"connection":    {"Connection", "connections"},

	"personal-connection": {"Personal connection", ""},
}

// folderOptions offers either the personal workspaces or the shared folders.
func folderOptions(folders []access.Folder, personal bool) []ui.Option {
	var options []ui.Option
	for _, folder := range folders {
		if (folder.OwnerID != "") == personal {
			options = append(options, ui.Option{Value: folder.Key, Label: folder.Name})
		}
	}
	return options
}
