package credential

import (
	"context"
	"errors"

	"portico/gateway/access"
	"portico/gateway/credential/connection"
	"portico/gateway/credential/oauth"
	"portico/gateway/credential/secret"
)

// Caller is whom a call is made for.
type Caller = connection.Caller

// PerCaller reports whether the connection has a credential for each caller, and none that they share.
func (c *Credentials) PerCaller() bool { return c.link.PerCaller() }

// Anonymous reports whether a request of Portico's own goes without its connection's credential,
// since there was no caller whose token could be exchanged.
func (c *Credentials) Anonymous() bool { return c.PerCaller() && c.proof == nil }

// Mask hides the credentials in a failure. A caller's own token is replaced long before it
// expires, and a task may still quote the one before, so whatever looks like a token goes too.
func (c *Credentials) Mask(body []byte) []byte {
	if body = secret.Mask(body, c.Secrets); c.PerCaller() {
		return secret.MaskTokens(body)
	}
	return body
}

// Exchanged recognizes the token that was got for the caller, if one was.
func (c *Credentials) Exchanged() []secret.Fingerprint {
	if !c.PerCaller() || c.proof == nil {
		return nil
	}
	return secret.Fingerprints(c.proof.Secrets)
}

// ResolveOwn is ResolveFor for a request of Portico's own, such as for a card, that a principal
// or nobody has asked for. Where a call would be refused for want of a token to exchange, it is anonymous.
func (s *Service) ResolveOwn(ctx context.Context, p *access.Principal, t *Target) (Credentials, error) {
	if p == nil {
		return orAnonymous(s.resolve(ctx, Caller{}, t, "", ""))
	}
	return orAnonymous(s.ResolveFor(ctx, Caller{Principal: p}, t))
}

func orAnonymous(creds Credentials, err error) (Credentials, error) {
	if errors.Is(err, oauth.ErrNoSubject) {
		return creds, nil
	}
	return creds, err
}
