package signing

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"

	"portico/gateway/access"
	"portico/gateway/catalog/catalogid"
	"portico/gateway/input"
	"portico/gateway/wait"
)

// CallerHeader carries a caller's token to an agent.
const CallerHeader = "X-Portico-Caller"

const (
	tokenLifetime = 5 * time.Minute
	// tokenReuse leaves the last request that carries a token two minutes to have it verified.
	tokenReuse = 3 * time.Minute
	// maxGroupBytes keeps a token within the 8 KiB that many servers allow a header.
	maxGroupBytes = 4 << 10
	// self is the subject and the kind of a request that Portico makes for nobody.
	self = "portico"
	// former is the kind of a task's owner who has been disabled or deleted.
	former      = "former"
	hostedAgent = "hosted-agent"
)

// Call is what a token vouches for.
type Call struct {
	// Principal is nil for a probe of Portico's own.
	Principal *access.Principal
	// Audience is who gets the token. For an agent it is an origin.
	Audience string
	// AgentURL is the URL at Portico of the agent that is called.
	AgentURL string
	// ActorID is the id of the hosted agent that acts for the principal, if one does.
	ActorID string
}

type claims struct {
	Issuer        string          `json:"iss"`
	Subject       string          `json:"sub"`
	Audience      string          `json:"aud"`
	IssuedAt      int64           `json:"iat"`
	Expiry        int64           `json:"exp"`
	ID            string          `json:"jti"`
	Kind          string          `json:"kind"`
	Name          string          `json:"name"`
	Username      string          `json:"preferred_username,omitempty"`
	Email         string          `json:"email,omitempty"`
	Groups        json.RawMessage `json:"groups"`
	GroupsOmitted bool            `json:"groups_omitted,omitempty"`
	Provider      string          `json:"idp,omitempty"`
	Tenant        string          `json:"tenant,omitempty"`
	Agent         string          `json:"agent,omitempty"`
	Actor         *actor          `json:"act,omitempty"`
}

// actor follows RFC 8693, section 4.1.
type actor struct {
	Subject string `json:"sub"`
	Kind    string `json:"kind"`
	Name    string `json:"name,omitempty"`
}

// tokenKey is all that a token says, so that a change to any of it shows from the next call.
type tokenKey struct {
	keyID, audience, agentURL, actorID string
	id, name, kind, tenant             string
	manager                            actor
	access.Profile
}

type minted struct {
	once  sync.Once
	at    time.Time
	token string
	err   error
}

// stale goes by the wall clock, as a verifier does: the monotonic one stops while a machine sleeps.
func (m *minted) stale() bool {
	age := time.Since(m.at.Round(0))
	return age < 0 || age >= tokenReuse
}

// CallerToken gives a JWT that says who is calling, with at least two minutes left.
// It is signed once for the same call, and comes from memory after that.
func (s *Service) CallerToken(ctx context.Context, call Call) (string, error) {
	keys, err := s.ring(ctx)
	if err != nil {
		return "", err
	}
	key := call.key(keys.current.KeyID)
	held, found := s.tokens.Load(key)
	if found && held.(*minted).stale() {
		s.tokens.CompareAndDelete(key, held)
		found = false
	}
	if !found {
		held, _ = s.tokens.LoadOrStore(key, &minted{at: time.Now()})
	}
	entry := held.(*minted)
	entry.once.Do(func() {
		if entry.token, entry.err = s.mint(ctx, keys, key, entry.at); entry.err != nil {
			s.tokens.CompareAndDelete(key, entry)
		}
	})
	return entry.token, entry.err
}

func (c Call) key(keyID string) tokenKey {
	key := tokenKey{keyID: keyID, audience: c.Audience, agentURL: c.AgentURL, actorID: c.ActorID, id: self, kind: self}
	if p := c.Principal; p != nil {
		key.id, key.name, key.kind, key.tenant, key.Profile = p.ID, p.Name, p.Kind, p.Tenant.Name, p.Profile
		if m := p.Manager(); m != nil {
			key.manager = actor{Subject: m.ID, Kind: m.Kind, Name: cmp.Or(m.Profile.DisplayName, m.Name)}
			if p.Name == "" {
				key.kind = former
			}
		}
	}
	return key
}

func (s *Service) mint(ctx context.Context, keys *ring, key tokenKey, now time.Time) (token string, err error) {
	said := claims{
		Issuer: s.Site.PublicURL, Subject: key.id, Audience: key.audience, ID: rand.Text(),
		IssuedAt: now.Unix(), Expiry: now.Add(tokenLifetime).Unix(),
		Kind: key.kind, Name: cmp.Or(key.DisplayName, key.name, key.id), Username: key.name, Email: key.Email,
		Groups: json.RawMessage("[]"), GroupsOmitted: len(key.Groups) > maxGroupBytes, Provider: key.Provider,
		Tenant: key.tenant, Agent: key.agentURL,
	}
	if key.Groups != "" && !said.GroupsOmitted {
		said.Groups = json.RawMessage(key.Groups)
	}
	if said.Actor, err = s.actor(ctx, key); err != nil {
		return "", err
	}
	payload, err := json.Marshal(said)
	if err != nil {
		return "", fmt.Errorf("write a caller's token: %w", err)
	}
	signed, err := keys.sign(payload, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}

func (s *Service) actor(ctx context.Context, key tokenKey) (*actor, error) {
	if key.manager.Subject != "" {
		return &key.manager, nil
	} else if key.actorID == "" {
		return nil, nil
	}
	hosted, err := s.Agents.ByAgentID(ctx, key.actorID)
	if errors.Is(err, catalogid.ErrNotFound) { // It was deleted during its turn.
		return &actor{Subject: key.actorID, Kind: hostedAgent}, nil
	}
	return &actor{Subject: hosted.CatalogID, Kind: hostedAgent, Name: hosted.Name}, err
}

func (s *Service) sweepTokens(ctx context.Context) {
	for ticks := time.Tick(time.Minute); wait.For(ctx, ticks); {
		for key, held := range s.tokens.Range {
			if held.(*minted).stale() {
				s.tokens.CompareAndDelete(key, held)
			}
		}
	}
}

var (
	tokenPrefix  = []byte(access.CallerTokenPrefix)
	tokenPattern = regexp.MustCompile(access.CallerTokenPrefix + `[\w-]*\.[\w-]+\.[\w-]+`)
)

// HoldsToken reports whether [MaskTokens] may change the data.
func HoldsToken(data []byte) bool { return bytes.Contains(data, tokenPrefix) }

// MaskTokens hides every caller's token, and not only the one just sent: a task can
// hold that of an earlier call or, where tasks are shared, of another caller.
func MaskTokens(data []byte) []byte {
	if !HoldsToken(data) {
		return data
	}
	return tokenPattern.ReplaceAllLiteral(data, []byte(input.Mask))
}
