package manifest

import (
	"cmp"
	"context"
	"strings"

	"portico/gateway/change"
	"portico/gateway/credential/asset"
	"portico/gateway/credential/connection"
)

func (r *pass) applyAssets(ctx context.Context, in *place) {
	for i, wanted := range in.wanted.Assets {
		if path := item(in.path, "assets", i); r.list(path, kindAsset, in.ID, wanted.Name) {
			r.applyAsset(ctx, in, path, wanted)
		}
	}
}

func (r *pass) applyAsset(ctx context.Context, in *place, path string, wanted Asset) {
	wanted.Type = wanted.kind()
	step, stored := Step{Action: Create, Kind: kindAsset, Folder: in.Name, Name: wanted.Name}, asset.Asset{}
	if found := find(in.held.assets, func(a asset.Asset) bool { return sameName(a.Name, wanted.Name) }); found != nil {
		step.Action, stored = Update, *found
	}
	draft := asset.Draft{Spec: asset.Spec(wanted), TypeGiven: true, OriginsGiven: true}
	plan, err := r.Credential.Assets.PlanAsset(ctx, r.p, &in.Folder, stored.ID, change.To(draft))
	if err != nil {
		if r.blame(path, err); stored.ID == "" {
			standIn(ctx, r, func(ctx context.Context) (asset.Asset, error) {
				draft.Spec = asset.Spec{Name: wanted.Name, Value: "stand-in"}
				return r.Credential.Assets.SaveAsset(ctx, r.p, in.Key, "", change.To(draft))
			})
		}
		return
	}
	// The same value is no step of the plan, but whoever gives it may send it to the document's agents.
	r.note(step, differing(describeAsset(stored), describeAsset(plan.Result.Asset)), plan.Result.SecretChanged)
	r.ok(plan.Store(ctx, r.Hub, r.p.Actor()))
}

// note adds a step to the plan, unless it is an update of nothing.
func (r *pass) note(step Step, fields []string, secretChanged bool) {
	if step.Action == Update {
		if step.Fields, step.Note = fields, ""; secretChanged {
			step.Fields = append(fields, "secret")
		}
	}
	if step.Action == Create || len(step.Fields) > 0 {
		r.steps = append(r.steps, step)
	}
}

// kind is the asset's type, however it was typed.
func (a Asset) kind() asset.Type {
	return cmp.Or(asset.Type(fold(string(a.Type))), asset.Secret)
}

func (r *pass) applyConnections(ctx context.Context, in *place) {
	for i, wanted := range in.wanted.Connections {
		if path := item(in.path, "connections", i); r.list(path, kindConnection, in.ID, wanted.Name) {
			refused := !r.applyConnection(ctx, r.referencesAt(in, path), wanted)
			r.unusable[identity(kindConnection, in.Name+"/"+wanted.Name)] = refused
		}
	}
}

// applyConnection reports whether the connection then exists.
func (r *pass) applyConnection(ctx context.Context, refs *references, wanted Connection) bool {
	in := refs.in
	if wanted.Kind = connection.Kind(fold(string(wanted.Kind))); wanted.Kind.Label() == "" {
		r.mistake(refs.path+".kind", "Give the connection one of these kinds: %s.",
			strings.Join(convert(connection.Kinds(), func(kind connection.Kind) string { return string(kind) }), ", "))
		return false
	}
	spec := refs.connectionSpec(wanted)
	if refs.unrouted {
		return false
	}
	step, stored := Step{Action: Create, Kind: kindConnection, Folder: in.Name, Name: wanted.Name}, connection.Connection{}
	if found := find(in.held.connections, func(c connection.Connection) bool { return sameName(c.Name, wanted.Name) }); found != nil {
		step.Action, stored = Update, *found
	}
	if wanted.Kind == connection.AuthorizationCode {
		step.Note = "not yet authorized"
	}
	plan, err := r.Credential.Connections.PlanConnection(ctx, r.p, &in.Folder, stored.ID, change.To(spec))
	if err != nil {
		r.blame(refs.path, err)
		return stored.ID != ""
	}
	describe := r.names.describeConnection
	r.note(step, differing(describe(stored), describe(plan.Result.Connection)), plan.Result.SecretChanged)
	return r.ok(plan.Store(ctx, r.Hub, r.p.Actor()))
}

func (f *references) connectionSpec(wanted Connection) connection.Spec {
	spec := connection.Spec{Name: wanted.Name, Enabled: isOn(wanted.Enabled), Config: connection.Config{
		Kind: wanted.Kind, ServiceURL: wanted.ServiceURL, RelayID: f.relay("relay", wanted.Relay),
		Settings: wanted.Settings, Secrets: wanted.Secrets,
	}}
	if spec.ShareRelay(); wanted.TokenRelay != nil {
		spec.TokenRelayID = f.relay("tokenRelay", *wanted.TokenRelay)
	}
	return spec
}
