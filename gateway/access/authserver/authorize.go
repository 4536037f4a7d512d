package authserver

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/signin"
	"portico/gateway/fault"
)

const (
	purposeClient = "mcp-client"
	// codeLifetime leaves time to answer the browser's question whether to open the app.
	codeLifetime = 5 * time.Minute
)

var s256Challenge = regexp.MustCompile(`^[\w-]{43}$`)

// Client is who asks. Only its Publisher is vouched for.
type Client struct {
	Metadata
	// Publisher is the host of its metadata document, and is empty if it registered itself.
	Publisher string
}

// Request is a client's request for a user's approval.
type Request struct {
	Client   Client
	Redirect Redirect
	Resource Resource
	// User is the signed-in user, in the resource's tenant.
	User *access.Principal

	issuer, state, challenge string
}

// ReadRequest checks the query of an authorization request for a signed-in user.
// Whatever scope it asks for, it gets a2a. With an error, see [Request.Refusal].
func (s *Service) ReadRequest(ctx context.Context, p *access.Principal, query url.Values) (r Request, err error) {
	r = Request{issuer: s.site.PublicURL, state: query.Get("state"), challenge: query.Get("code_challenge")}
	for _, name := range []string{"client_id", "redirect_uri", "state", "code_challenge", "code_challenge_method"} {
		if len(query[name]) > 1 {
			return r, signin.InvalidRequest.Refuse("The client sent %s twice.", name)
		}
	}
	if r.Client, err = s.findClient(ctx, p, query.Get("client_id")); err != nil {
		return r, err
	}
	if r.Redirect, err = r.Client.redirectTo(query.Get("redirect_uri")); err != nil {
		return r, err
	}
	if query.Get("response_type") != "code" {
		return r, signin.UnsupportedResponseType.Refuse("The client must send response_type=code.")
	}
	if query.Get("code_challenge_method") != "S256" || !s256Challenge.MatchString(r.challenge) {
		return r, signin.InvalidRequest.Refuse("The client must use PKCE, with code_challenge_method=S256.")
	}
	if r.Resource, err = readResource(s.site, query["resource"]); err != nil {
		return r, err
	}
	if r.User, err = s.SignIn.Access.InTenant(ctx, p, r.Resource.Tenant); err != nil {
		return r, err
	}
	r.Resource, err = s.withAgent(ctx, r.User, r.Resource)
	return r, err
}

func (s *Service) findClient(ctx context.Context, p *access.Principal, id string) (Client, error) {
	if isDocumentURL(id) {
		return s.readDocument(ctx, p, id)
	}
	row, err := s.findRegistered(ctx, id)
	return Client{Metadata: Metadata{ClientID: row.ID, Name: row.Name, RedirectURIs: row.RedirectURIs.V}}, err
}

func (c Client) redirectTo(asked string) (Redirect, error) {
	// A document must be told where: it could change between the question and the answer.
	if asked == "" && len(c.RedirectURIs) == 1 && c.Publisher == "" {
		asked = c.RedirectURIs[0]
	}
	redirect, err := parseRedirect(asked)
	if err != nil {
		return Redirect{}, signin.InvalidRequest.Refuse("The client's redirect_uri %v.", err)
	}
	if !slices.ContainsFunc(c.RedirectURIs, redirect.matches) {
		return Redirect{}, signin.InvalidRequest.Refuse("The link would send your sign-in to %s, "+
			"at an address that the client has not registered. Start again from the client.", redirect.Host())
	}
	return redirect, nil
}

// Approve returns where to send the browser, with a code for the client.
func (s *Service) Approve(ctx context.Context, r Request) (location string, _ error) {
	secret := access.NewSecret("")
	details := db.CodeDetails{TenantID: r.User.Tenant.ID, Challenge: r.challenge, Client: db.ApprovedClient{
		ID: r.Client.ClientID, Name: r.Client.Name, RedirectURI: r.Redirect.uri.String(), Resource: r.Resource.Path,
		AgentID: r.Resource.AgentID,
	}}
	return r.answer(url.Values{"code": {secret}}), s.db.Tx(ctx, func(ctx context.Context) error {
		if err := s.db.NoteClientApproved(ctx, r.Client.ClientID); err != nil {
			return err
		}
		return s.db.Create(ctx, db.Code{
			Hash: access.HashOf(secret), Purpose: purposeClient, UserID: db.Ref(r.User.ID),
			Details: db.JSON[db.CodeDetails]{V: details}, ExpiresAt: db.At(time.Now().Add(codeLifetime)),
		})
	})
}

// Decline returns where to send the browser of a user who says no.
func (r Request) Decline() (location string) {
	return r.answer(url.Values{"error": {string(signin.AccessDenied)}})
}

// Refusal returns where to take an error of ReadRequest, or nothing if the user is to be
// shown it. Only loopback gets a browser unasked: anyone can register a site, and
// Portico would be an open redirector (RFC 9700, section 4.11.2).
func (r Request) Refusal(err error) (location string) {
	code, known := errors.AsType[signin.ErrorCode](err)
	if !known || r.Redirect.uri == nil || !r.Redirect.loopback() {
		return ""
	}
	return r.answer(url.Values{"error": {string(code)}, "error_description": {fault.From(err).Message}})
}

// answer names the issuer, so that a client can tell one server's answer from another's (RFC 9207).
func (r Request) answer(values url.Values) string {
	values.Set("iss", r.issuer)
	if r.state != "" {
		values.Set("state", r.state)
	}
	return r.Redirect.with(values)
}
