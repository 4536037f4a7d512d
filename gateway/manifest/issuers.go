package manifest

import (
	"context"
	"errors"
	"strings"

	"portico/db"
	"portico/gateway/access/directory"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/input"
)

const kindIssuer = "issuer"

// TrustedIssuer is known by its URL and audience.
type TrustedIssuer struct {
	Issuer      string `json:"issuer" doc:"Exactly as in the tokens' iss claim."`
	Audience    string `json:"audience" doc:"What the tokens' aud claim must hold."`
	GroupsClaim string `json:"groupsClaim,omitempty" doc:"The claim that lists the caller's groups; groups by default."`
}

func describeIssuer(stored directory.Issuer) TrustedIssuer { return overlay(TrustedIssuer{}, stored) }

func (i TrustedIssuer) url() string {
	return strings.TrimSuffix(input.Trim(i.Issuer), "/.well-known/openid-configuration")
}

func (i TrustedIssuer) key() key {
	return key{kind: kindIssuer, name: i.url() + "\n" + input.Trim(i.Audience)}
}

func (i TrustedIssuer) step() Step {
	return Step{Kind: kindIssuer, Name: i.url() + " for " + i.Audience}
}

func (r *planner) planIssuers(ctx context.Context) {
	stored := index(r.tenant.issuers, func(i directory.Issuer) key { return describeIssuer(i).key() })
	for i, wanted := range r.doc.Issuers {
		path, was := item("", "issuers", i), stored[wanted.key()]
		if !r.list(path, wanted.key()) || was == nil && r.keepsOwnAudience(ctx, wanted) {
			continue
		}
		settle(ctx, r, entry[directory.Issuer, TrustedIssuer]{
			path: path, step: wanted.step(), wanted: wanted, stored: was, describe: describeIssuer,
			plan: func() (change.Plan[directory.Issuer], error) {
				return r.Directory.PlanIssuer(ctx, r.p, orZero(was).ID, change.To(directory.IssuerSpec(wanted)))
			},
		})
		if was == nil && !r.discovered[wanted.url()] {
			r.undiscovered = append(r.undiscovered, i)
		}
	}
}

// keepsOwnAudience lets one tenant's export be applied to another that trusts the same
// issuer, though an audience can belong to only one of them.
func (r *planner) keepsOwnAudience(ctx context.Context, wanted TrustedIssuer) (keeps bool) {
	if _, err := r.DB.FindIssuerOfAudience(ctx, wanted.url(), input.Trim(wanted.Audience)); err != nil {
		r.ok(db.WhenAbsent(err, nil))
		return false
	}
	for _, own := range r.tenant.issuers {
		if kept := describeIssuer(own); kept.Issuer == wanted.url() {
			step := kept.step()
			step.Action, step.Note = Keep, "the audience "+wanted.Audience+" belongs to another tenant"
			r.steps, r.listed[kept.key()], keeps = append(r.steps, step), true, true
		}
	}
	return keeps
}

// discoverIssuers asks each new issuer for its discovery document. Call it outside any transaction.
func (r *planner) discoverIssuers(ctx context.Context) error {
	for _, i := range r.undiscovered {
		address := r.doc.Issuers[i].url()
		err := r.Directory.Access.Discover(ctx, address)
		for _, refusal := range fault.All(err) {
			r.mistake(item("", "issuers", i)+".issuer", "%s", refusal.Message)
		}
		r.discovered[address] = err == nil
	}
	return errors.Join(r.mistakes...)
}

// leftIssuers are those that the document does not list. One that says nothing of issuers leaves them all.
func (r *planner) leftIssuers() (left []leftover) {
	if r.doc.Issuers == nil {
		return nil
	}
	trusted, named := index(r.doc.Issuers, TrustedIssuer.url), map[string]bool{}
	for k := range r.listed {
		if k.kind == kindGroup || k.kind == kindGrant { // Their keys end in the issuer.
			named[k.name[strings.LastIndex(k.name, "\n")+1:]] = true
		}
	}
	for _, stored := range r.tenant.issuers {
		if described := describeIssuer(stored); !r.listed[described.key()] {
			step := described.step()
			step.Note = reasonIf(named[stored.URL] && trusted[stored.URL] == nil, "the file names its groups")
			remove := func(ctx context.Context) error { return r.Directory.DeleteIssuer(ctx, r.p, stored.ID) }
			left = append(left, leftover{step: step, remove: remove})
		}
	}
	return left
}
