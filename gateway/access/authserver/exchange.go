package authserver

import (
	"context"
	"errors"
	"time"

	"golang.org/x/oauth2"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/access/signin"
	"portico/gateway/change"
)

// A client stays connected while it refreshes within the first of these, up to the second.
const (
	IdleLifetime = 30 * day
	MaxLifetime  = 90 * day
)

var errBadCode = signin.InvalidGrant.Refuse(
	"The code is unknown, used or expired, or is not for this client, redirect_uri and code_verifier. Sign in again.")

// Tokens are what a client gets for a code or a refresh token.
type Tokens struct {
	Access, Refresh string
	Lifetime        time.Duration
}

// Exchange is a client's request to trade a code.
type Exchange struct {
	Client                      Credentials
	Code, Verifier, RedirectURI string
	Resources                   []string
}

// ExchangeCode trades an approved code, once, for the client's first tokens.
func (s *Service) ExchangeCode(ctx context.Context, asked Exchange) (tokens Tokens, _ error) {
	if err := s.authenticate(ctx, asked.Client); err != nil {
		return tokens, err
	}
	code, err := s.db.FindCode(ctx, purposeClient, access.HashOf(asked.Code))
	if errors.Is(err, db.ErrNotFound) {
		return tokens, s.refuseSpentCode(ctx, asked)
	} else if err != nil {
		return tokens, err
	}
	if !asked.fits(code.Details.V) {
		return tokens, errBadCode
	}
	if err := s.checkResource(asked.Resources, code.Details.V.Client.Resource); err != nil {
		return tokens, err
	}
	err = s.db.Tx(ctx, func(ctx context.Context) (err error) {
		tokens, err = s.connect(ctx, code, asked.proof())
		return err
	})
	return tokens, db.WhenAbsent(err, errBadCode)
}

func (e Exchange) fits(approved db.CodeDetails) bool {
	if e.RedirectURI != "" {
		sent, err := parseRedirect(e.RedirectURI)
		if err != nil || sent.uri.String() != approved.Client.RedirectURI {
			return false
		}
	}
	return e.Client.ID == approved.Client.ID && oauth2.S256ChallengeFromVerifier(e.Verifier) == approved.Challenge
}

// proof takes in the verifier, so that someone who only saw the code cannot disconnect the client with it.
func (e Exchange) proof() []byte { return access.HashOf(e.Code + " " + e.Verifier) }

// refuseSpentCode ends what a code began if it comes a second time (RFC 6749, section 4.1.2).
func (s *Service) refuseSpentCode(ctx context.Context, asked Exchange) error {
	client, err := s.db.FindConnectedClientByCode(ctx, asked.proof())
	if err == nil {
		err = s.disconnect(ctx, client, actionReuse)
	}
	if db.WhenAbsent(err, nil) != nil {
		return err
	}
	return errBadCode
}

// checkResource lets a token request repeat the resource that was approved, and name no other.
func (s *Service) checkResource(sent []string, approvedPath string) error {
	if !named(sent) {
		return nil
	}
	resource, err := readResource(s.site, sent)
	if err == nil && resource.Path != approvedPath {
		return signin.InvalidTarget.Refuse("The user approved another resource. Sign in again for this one.")
	}
	return err
}

// connect spends the code, and stores the client with its first tokens. It must run inside Tx.
func (s *Service) connect(ctx context.Context, code db.Code, proof []byte) (Tokens, error) {
	user, err := s.db.FindPrincipal(ctx, string(code.UserID))
	if err != nil {
		return Tokens{}, err
	}
	// Whatever disables the user meanwhile waits, and so finds this client.
	if err := s.db.HoldPrincipal(ctx, user); err != nil {
		return Tokens{}, err
	}
	if err := s.db.SpendCode(ctx, code.Hash); err != nil {
		return Tokens{}, err
	}
	tenant, err := s.SignIn.Access.TenantByID(ctx, code.Details.V.TenantID)
	if err != nil {
		return Tokens{}, err
	}
	approved, refresh, now := code.Details.V.Client, newRefreshToken(), db.Now()
	client := db.OwnedClient{UserName: user.Name, ConnectedClient: db.ConnectedClient{
		ID: db.NewID(), TenantID: code.Details.V.TenantID, UserID: user.ID,
		ClientID: approved.ID, Name: approved.Name, RedirectURI: approved.RedirectURI, Resource: approved.Resource,
		CodeHash: proof, FamilyHash: refresh.familyHash(), RefreshHash: refresh.hash(),
		CreatedAt: now, ExpiresAt: db.At(now.Add(access.WithinTokenCap(tenant, IdleLifetime))),
	}}
	if approved.AgentID != "" {
		agent, err := s.db.FindAgentRef(ctx, approved.AgentID)
		if err != nil {
			return Tokens{}, err
		}
		link := db.LinkToAgent(agent.FolderID, agent.AgentID, agent.Hosted)
		client.RemoteID, client.HostedID = link.RemoteID, link.HostedID
	}
	if err := s.db.Create(ctx, client.ConnectedClient); err != nil {
		return Tokens{}, err
	}
	entry := change.Entry{TenantID: client.TenantID, Action: actionCreate, Object: client.Name, After: s.describe(client)}
	if err := s.hub.Audit(ctx, access.ActorOf(user), entry); err != nil {
		return Tokens{}, err
	}
	return s.issue(ctx, client.ConnectedClient, refresh)
}

// issue stores a new access token. Caches keep no misses, so it voids none.
func (s *Service) issue(ctx context.Context, client db.ConnectedClient, refresh refreshToken) (Tokens, error) {
	tokens := Tokens{
		Access: access.NewSecret(access.ClientTokenPrefix), Refresh: string(refresh),
		Lifetime: min(signin.TemporaryTokenLifetime, time.Until(client.ExpiresAt.Time)),
	}
	return tokens, s.db.Create(ctx, db.ClientToken{
		Hash: access.HashOf(tokens.Access), ConnectedClientID: client.ID, ExpiresAt: db.At(time.Now().Add(tokens.Lifetime)),
	})
}
