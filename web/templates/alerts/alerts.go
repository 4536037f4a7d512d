// Package alerts has the pages of alerts and of their channels.
package alerts

import (
	"context"
	"slices"
	"strings"

	"portico/gateway/access"
	"portico/gateway/alert"
	"portico/gateway/each"
	"portico/web/templates/ui"
)

const refreshSeconds = 5

var silences = []ui.Option{
	{Value: "1h", Label: "1 hour"}, {Value: "8h", Label: "8 hours"}, {Value: "1d", Label: "1 day"},
	{Value: "7d", Label: "7 days"},
}

var channelKinds = []ui.Option{
	{Value: alert.Webhook, Label: "Webhook", Hint: "JSON, signed as Standard Webhooks specifies."},
	{Value: alert.Slack, Label: "Slack", Hint: "A message for an incoming webhook."},
}

// Choices are what a channel can be limited to.
type Choices struct {
	Kinds   []alert.Kind
	Folders []access.Folder
}

func (c Choices) kinds(chosen []string) []ui.Option {
	options := each.Map(c.Kinds, func(k alert.Kind) ui.Option { return ui.Option{Value: k.Name, Label: k.Label} })
	for _, name := range chosen {
		options = ui.Keeping(options, name, name)
	}
	return options
}

// folders offers a personal workspace only to a channel that has it.
func (c Choices) folders(chosen []string) (options []ui.Option) {
	for _, folder := range c.Folders {
		if folder.OwnerID == "" || slices.Contains(chosen, folder.Key) {
			options = append(options, ui.Option{Value: folder.Key, Label: folder.Name})
		}
	}
	for _, key := range chosen {
		options = ui.Keeping(options, key, "A deleted folder")
	}
	return options
}

// labels names the chosen options, of which none means all.
func labels(options []ui.Option, chosen ...string) string {
	if len(chosen) == 0 {
		return "All"
	}
	options = each.Where(options, func(o ui.Option) bool { return slices.Contains(chosen, o.Value) })
	return strings.Join(each.Map(options, func(o ui.Option) string { return o.Label }), ", ")
}

func channelURL(ctx context.Context, segments ...string) string {
	return ui.Join(ui.URL(ctx, "admin", "alert-channels"), segments...)
}

func crumbs(ctx context.Context, more ...ui.Link) []ui.Link {
	return append([]ui.Link{{Label: "Alert channels", Href: channelURL(ctx)}}, more...)
}

func tabs(ctx context.Context, state string) []ui.Link {
	page := ui.URL(ctx, "alerts")
	return []ui.Link{
		{Label: "Firing", Href: page, Current: state == alert.Firing},
		{Label: "Resolved", Href: page + "?state=" + alert.Resolved, Current: state == alert.Resolved},
	}
}

func toneOf(a alert.Alert) ui.Tone {
	switch {
	case a.State == alert.Resolved:
		return ui.Success
	case a.Recovering, !a.SilencedUntil.IsZero():
		return ui.Neutral
	case a.Urgent:
		return ui.Danger
	}
	return ui.Warning
}

func testAction(ctx context.Context, c alert.Channel) ui.Action {
	return ui.Action{Label: "Send test", Icon: "send", Post: channelURL(ctx, c.ID, "test")}
}

func deleteAction(ctx context.Context, c alert.Channel) ui.Action {
	consequences := c.Name + " gets no more alerts, not even those that wait to be delivered."
	return ui.DeleteAction(channelURL(ctx, c.ID), c, consequences)
}
