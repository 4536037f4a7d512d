package manifest

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"portico/gateway/credential"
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
	input := overlay(credential.AssetInput{Username: new(""), AllowedOrigins: &[]string{}}, wanted)
	stored := find(in.held.assets, func(a credential.Asset) bool { return sameName(a.Name, wanted.Name) })
	update := func(ctx context.Context) (credential.Asset, error) {
		return r.Credential.UpdateAsset(ctx, r.p, in.Key, stored.ID, input)
	}
	mistakes := len(r.mistakes)
	settled := settle(ctx, r, entry[credential.Asset, Asset]{
		path: path, step: Step{Kind: kindAsset, Folder: in.Name, Name: wanted.Name}, wanted: wanted, stored: stored, describe: describeAsset,
		create: func(ctx context.Context) (credential.Asset, error) {
			return r.Credential.CreateAsset(ctx, r.p, in.Key, input)
		},
		update: update,
		secrets: func(ctx context.Context) (credential.Fingerprint, error) {
			return r.Credential.AssetFingerprint(ctx, r.p, in.Key, stored.ID)
		},
	})
	if settled == nil {
		standIn(ctx, r, func(ctx context.Context) (credential.Asset, error) {
			return r.Credential.CreateAsset(ctx, r.p, in.Key, credential.AssetInput{Name: input.Name, Value: []byte(`"stand-in"`)})
		})
	} else if len(r.mistakes) == mistakes && settled.Type.Secret() && !settled.EnteredByYou && hasValue(wanted) {
		// The same value is no step of the plan, but whoever gives it may send it to the document's agents.
		_, err := update(ctx)
		r.ok(err)
	}
}

func hasValue(a Asset) bool { return strings.TrimSpace(a.Value) != credential.Mask }

// kind is the asset's type, however it was typed.
func (a Asset) kind() credential.AssetType {
	return cmp.Or(credential.AssetType(fold(string(a.Type))), credential.Secret)
}

func (r *pass) applyConnections(ctx context.Context, in *place) {
	for i, wanted := range in.wanted.Connections {
		if path := item(in.path, "connections", i); r.list(path, kindConnection, in.ID, wanted.Name) {
			refused := r.applyConnection(ctx, r.referencesAt(in, path), wanted) == nil
			r.unusable[identity(kindConnection, in.Name+"/"+wanted.Name)] = refused
		}
	}
}

func (r *pass) applyConnection(ctx context.Context, refs *references, wanted Connection) *credential.Connection {
	in := refs.in
	if wanted.Kind = credential.Kind(fold(string(wanted.Kind))); !slices.Contains(credential.Kinds, wanted.Kind) {
		r.mistake(refs.path+".kind", "Give the connection one of these kinds: %s.",
			strings.Join(convert(credential.Kinds, func(kind credential.Kind) string { return string(kind) }), ", "))
		return nil
	}
	input, unavailable := refs.connectionInput(wanted)
	if refs.unrouted {
		return nil
	}
	stored := find(in.held.connections, func(c credential.Connection) bool { return sameName(c.Name, wanted.Name) })
	save := func(ctx context.Context) (credential.Connection, error) {
		switch {
		case unavailable != nil:
			return credential.Connection{}, unavailable
		case stored == nil:
			return r.Credential.CreateConnection(ctx, r.p, in.Key, input)
		}
		return r.Credential.UpdateConnection(ctx, r.p, in.Key, stored.ID, input)
	}
	step := Step{Kind: kindConnection, Folder: in.Name, Name: wanted.Name}
	if wanted.Kind == credential.AuthorizationCode {
		step.Note = "not yet authorized"
	}
	return settle(ctx, r, entry[credential.Connection, Connection]{
		path: refs.path, step: step, wanted: wanted, stored: stored, describe: r.names.describeConnection, create: save, update: save,
		secrets: func(ctx context.Context) (credential.Fingerprint, error) {
			return r.Credential.ConnectionFingerprint(ctx, r.p, in.Key, stored.ID)
		},
	})
}

// connectionInput sets every field, so that one the document leaves out is cleared.
func (f *references) connectionInput(wanted Connection) (in credential.ConnectionInput, unavailable error) {
	if wanted.UseDefaultCredentials {
		in, unavailable = f.google, f.googleErr
	}
	for _, text := range in.Texts() {
		*text = new("")
	}
	in.Enabled, in.Personal, in.UseDefaultCredentials = new(true), new(false), new(false)
	in.Scopes, in.ExtraParams = &[]string{}, &map[string]string{}
	in = overlay(in, wanted)
	in.RelayID = new(f.relay("relay", wanted.Relay))
	if wanted.TokenRelay != nil {
		in.TokenRelayID = new(f.relay("tokenRelay", *wanted.TokenRelay))
	} else if wanted.Kind.Has("tokenRelayId") {
		in.TokenRelayID = in.RelayID
	}
	return in, unavailable
}
