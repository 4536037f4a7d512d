package asset

import (
	"context"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/credential/store"
	"portico/gateway/fault"
	"portico/gateway/input"
)

func (a Stored) sourced() bool { return !a.source.IsZero() }

// answersTo reports whether p may send the value somewhere new. Nobody has entered one that is
// in a store, so that is for those who are administrators now.
func (a Stored) answersTo(p *access.Principal) bool {
	if a.sourced() {
		return p.Admin
	}
	return a.enteredBy(p.ID)
}

// refuseMove refuses someone to whom the asset does not answer.
func (a Stored) refuseMove(field string) error {
	if a.sourced() {
		return fault.New(fault.PermissionDenied,
			"This value comes from a secret store, so only an administrator can send it somewhere new.").At(field)
	}
	return input.SecretMoved("value")
}

// checkSource judges an asset that has a source. typed is what was given as its value.
func (a Stored) checkSource(p *access.Principal, old Stored, typed string, widened bool) error {
	switch {
	case !p.Admin && a.source != old.source:
		return fault.New(fault.PermissionDenied,
			"Only an administrator of this installation can set an asset's source.").At("source")
	case !p.Admin && widened:
		return a.refuseMove("allowedOrigins")
	case !a.secret() || Type(a.Type) == KeyValueList:
		return fault.Invalid("type", "A value from a store is never shown, so its type is secret or a credential.")
	case typed != "" && typed != input.Mask:
		return fault.Invalid("value", `An asset has a value or a source. To keep the value in Portico, send "source": {}.`)
	}
	return nil
}

// planSource checks a new source, and gives the write that records which connection the asset needs.
func (s *Service) planSource(
	ctx context.Context, p *access.Principal, old, next Stored,
) (write func(context.Context) error, err error) {
	setAside := func(context.Context) error { return nil }
	var uses []db.Used
	if id := next.source.ConnectionID; id != "" {
		uses = append(uses, db.Used{Kind: db.KindConnection, ID: id})
	}
	if next.sourced() && next.source != old.source {
		if err = s.Feeds.Check(next.source); err == nil && len(uses) > 0 {
			setAside, err = s.PlanStore(ctx, p, next.source.ConnectionID)
		}
	}
	return func(ctx context.Context) error {
		if err := setAside(ctx); err != nil || !old.sourced() && !next.sourced() {
			return err
		}
		return s.DB.SetUses(ctx, next.dependent(), uses...)
	}, err
}

func (a Stored) dependent() db.Dependent {
	return db.Dependent{Kind: db.KindAsset, ID: a.ID, FolderID: a.FolderID, Handle: a.ID, Name: a.Name}
}

// feedOf is nil for an asset with a value of its own. It sends nothing.
func (s *Service) feedOf(ctx context.Context, a Stored) (feed *store.Feed, err error) {
	var server store.Server
	if id := a.source.ConnectionID; id != "" {
		server, err = s.StoreServer(ctx, id)
	}
	switch {
	case err != nil || !a.sourced():
		return nil, err
	case db.InTx(ctx):
		return s.Feeds.Unshared(a.source, server), nil
	}
	return s.Feeds.Of(a.FolderID, a.source, server), nil
}
