package manifest

import (
	"context"
	"slices"
	"strings"

	"portico/gateway/alert"
	"portico/gateway/change"
	"portico/gateway/input"
)

const kindChannel = "alert channel"

// AlertChannel is a receiver of alerts.
type AlertChannel struct {
	Name    string   `json:"name"`
	Kind    string   `json:"kind,omitempty"`
	URL     string   `json:"url"`
	Secret  string   `json:"secret,omitempty" doc:"Signs a webhook. Left out, it is kept, or made."`
	Kinds   []string `json:"kinds,omitempty"`
	Folders []string `json:"folders,omitempty"`
}

func (c catalog) describeChannel(stored alert.Channel) AlertChannel {
	described := AlertChannel{
		Name: stored.Name, Kind: stored.Kind, URL: stored.URL, Secret: input.Masked(stored.Secret), Kinds: stored.Kinds,
	}
	for _, folderKey := range stored.FolderKeys {
		name := deleted(folderKey)
		if folder := at(c.folders, folderKey); folder != nil {
			name = folder.Name
		}
		described.Folders = append(described.Folders, name)
	}
	slices.Sort(described.Folders)
	return described
}

func (d *Document) channelSecrets() (fields []SecretField) {
	for i := range d.AlertChannels {
		c, path := &d.AlertChannels[i], item("", "alertChannels", i)
		fields = append(fields,
			SecretField{path + ".url", []string{kindChannel, c.Name, "url"}, &c.URL},
			SecretField{path + ".secret", []string{kindChannel, c.Name, "secret"}, &c.Secret})
	}
	return fields
}

func (r *planner) planChannels(ctx context.Context) {
	channels := index(r.tenant.channels, func(c alert.Channel) string { return input.Fold(c.Name) })
	for i, wanted := range r.doc.AlertChannels {
		path, k := item("", "alertChannels", i), keyOf(kindChannel, "", wanted.Name)
		if !r.list(path, k) {
			continue
		}
		stored, step := channels[k.name], Step{Kind: kindChannel, Name: wanted.Name}
		spec := alert.ChannelSpec{
			Name: wanted.Name, Kind: wanted.Kind, URL: wanted.URL, Secret: wanted.Secret, Kinds: wanted.Kinds,
			FolderKeys: r.channelFolderKeys(path, wanted),
		}
		if input.Fold(wanted.Kind) != alert.Slack && (isBlank(wanted.Secret) || input.Trim(wanted.Secret) == input.Mask) {
			step.Note = "rotate its secret to get one"
		}
		settle(ctx, r, entry[alert.Channel, AlertChannel]{
			path: path, step: step, wanted: wanted, stored: stored, describe: r.names.describeChannel,
			plan: func() (change.Plan[alert.Channel], error) {
				return r.Alerts.PlanChannel(ctx, r.p, orZero(stored).ID, change.To(spec))
			},
		})
	}
}

func (r *planner) channelFolderKeys(path string, wanted AlertChannel) (keys []string) {
	for i, name := range wanted.Folders {
		if folder := r.names.folderNamed(name); folder != nil {
			keys = append(keys, folder.Key)
		} else if folderKey, marked := strings.CutPrefix(input.Trim(name), deletedPrefix); marked {
			keys = append(keys, folderKey)
		} else {
			r.mistake(item(path, "folders", i), noSuchFolder, name)
		}
	}
	return keys
}

// leftChannels are those that the document does not list.
func (r *planner) leftChannels() (left []leftover) {
	for _, c := range r.tenant.channels {
		if !r.listed[keyOf(kindChannel, "", c.Name)] {
			remove := func(ctx context.Context) error { return r.Alerts.DeleteChannel(ctx, r.p, c.ID) }
			left = append(left, leftover{step: Step{Kind: kindChannel, Name: c.Name}, remove: remove})
		}
	}
	return left
}
