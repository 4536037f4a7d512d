package alert

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/fault"
	"portico/gateway/input"
)

const maxFolders = 1000

// SaveChannel changes a channel or, with no id, adds one.
func (s *Service) SaveChannel(
	ctx context.Context, p *access.Principal, id string, edit change.Edit[ChannelSpec],
) (Channel, error) {
	return change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (change.Plan[Channel], error) {
		return s.PlanChannel(ctx, p, id, edit)
	})
}

// RotateSecret gives a webhook a new signing secret, which the result shows. The old one signs nothing more.
func (s *Service) RotateSecret(ctx context.Context, p *access.Principal, id string) (Channel, error) {
	secret := newSigningSecret()
	channel, err := change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (change.Plan[Channel], error) {
		plan, err := s.PlanChannel(ctx, p, id, func(spec *ChannelSpec) error {
			spec.Secret = secret
			return nil
		})
		plan.Entry.Action = "alert-channel.rotate-secret"
		return plan, err
	})
	channel.Secret = secret
	return channel, err
}

// PlanChannel checks an edit of a channel or, with no id, a new one.
func (s *Service) PlanChannel(
	ctx context.Context, p *access.Principal, id string, edit change.Edit[ChannelSpec],
) (plan change.Plan[Channel], err error) {
	old := storedChannel{AlertChannel: db.AlertChannel{ID: db.NewID(), TenantID: p.Tenant.ID, CreatedAt: db.Now()}}
	spec, write, err := ChannelSpec{}, s.DB.Create, p.RequireAdmin()
	plan.Entry = change.Entry{TenantID: p.Tenant.ID, Action: "alert-channel.create"}
	if id != "" {
		old, err = s.findChannel(ctx, p, id)
		spec, write = viewOf(old.AlertChannel).ChannelSpec, s.DB.Update
		plan.Entry.Action, plan.Entry.Before = "alert-channel.update", viewOf(old.AlertChannel)
	}
	if err != nil {
		return plan, err
	}
	if err := edit(&spec); err != nil {
		return plan, err
	}
	next, err := s.revised(ctx, old, spec)
	if err != nil {
		return plan, err
	}
	made := next.Kind == Webhook && next.Signing == ""
	if made {
		next.Signing = newSigningSecret()
	}
	if next.Sealed, err = s.DB.SealOver(old.Sealed, db.AlertChannelsTable, next.ID, next.secrets); err != nil {
		return plan, err
	}
	plan.Result, plan.SecretChanged = viewOf(next.AlertChannel), next.secrets != old.secrets
	plan.Unchanged = !plan.SecretChanged &&
		reflect.DeepEqual(viewOf(old.AlertChannel).ChannelSpec, plan.Result.ChannelSpec)
	if plan.Entry.Object, plan.Entry.After = next.Name, plan.Result; made {
		plan.Result.Secret = next.Signing
	}
	plan.Write = func(ctx context.Context) error { return write(ctx, next.AlertChannel) }
	return plan.Then(func(ctx context.Context) error { return s.notices.Hurry(ctx, next.ID) }), nil
}

// revised gives a checked copy of a channel, with a new spec.
func (s *Service) revised(ctx context.Context, old storedChannel, spec ChannelSpec) (storedChannel, error) {
	next := old
	next.Kind = cmp.Or(input.Fold(spec.Kind), Webhook)
	next.Kinds.V, next.FolderKeys.V = tidy(spec.Kinds), tidy(spec.FolderKeys)
	problems := []error{
		s.rename(ctx, &next.AlertChannel, spec.Name), input.OneOf("kind", next.Kind, []string{Webhook, Slack}),
		next.setURL(spec.URL), next.setSigningSecret(input.Trim(spec.Secret)), s.checkFolders(ctx, old, next),
	}
	for _, kind := range next.Kinds.V {
		if err := input.OneOf("kinds", kind, s.kindNames()); err != nil {
			return next, errors.Join(append(problems, err)...)
		}
	}
	return next, errors.Join(problems...)
}

func tidy(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(each.Map(names, input.Fold))))
}

func (s *Service) rename(ctx context.Context, row *db.AlertChannel, name string) error {
	changed, err := input.Rename("name", &name, row.Name)
	if row.Name = name; !changed || err != nil {
		return err
	}
	all, err := s.DB.ListAlertChannels(ctx, row.TenantID)
	if slices.ContainsFunc(all, func(c db.AlertChannel) bool { return c.ID != row.ID && input.SameName(c.Name, name) }) {
		return input.Taken("name", "an alert channel", name)
	}
	return err
}

func (c *storedChannel) setURL(typed string) (err error) {
	if c.URL, err = input.KeepSecret("url", typed, c.URL, false); err == nil {
		_, err = input.URL("url", &c.URL)
	}
	return err
}

// setSigningSecret keeps the stored one unless another is typed.
func (c *storedChannel) setSigningSecret(typed string) error {
	switch given := typed != "" && typed != input.Mask; {
	case c.Kind == Slack && given:
		return fault.Invalid("secret", "Slack's messages are not signed, so this channel has no secret beside its URL.")
	case c.Kind == Slack:
		c.Signing = ""
	case given:
		c.Signing = typed
		return checkSigningSecret(typed)
	}
	return nil
}

// checkFolders lets the key of a deleted folder stay: with no key left, the channel would get every folder's alerts.
func (s *Service) checkFolders(ctx context.Context, old, next storedChannel) error {
	if len(next.FolderKeys.V) > maxFolders {
		return fault.Invalid("folderKeys", "A channel can name at most %d folders. With none, it gets all.", maxFolders)
	}
	for _, key := range next.FolderKeys.V {
		if slices.Contains(old.FolderKeys.V, key) {
			continue
		}
		if _, err := s.Access.FolderByKey(ctx, next.TenantID, key); fault.Is(err, fault.NotFound) {
			return fault.Invalid("folderKeys", "One of these is not the key of a folder of this tenant.")
		} else if err != nil {
			return err
		}
	}
	return nil
}
