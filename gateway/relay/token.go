package relay

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/fault"
)

// tokenPrefix lets people and secret scanners tell a relay's token from others.
const tokenPrefix = "portico_relay_"

var errUnknownToken = fault.New(fault.Unauthenticated, "This is not the token of any relay.")

type tokenHash = [sha256.Size]byte

// Issued is a relay with its new token, which cannot be read again.
type Issued struct {
	Relay
	Token   string `json:"token" doc:"Shown this once."`
	Command string `json:"command" doc:"Starts a client. It holds the token."`
}

// RotateToken replaces a relay's token, and disconnects the clients of the old one.
func (s *Service) RotateToken(ctx context.Context, p *access.Principal, id string) (Issued, error) {
	before, err := s.FindRelay(ctx, p, id)
	if err != nil {
		return Issued{}, err
	}
	token, hash := newToken()
	err = s.changeRelay(ctx, p, id, "relay.rotate-token", func(ctx context.Context, row db.Relay) (any, error) {
		row.TokenHash = hash[:]
		const outcome = "It is used by %s. Calls that need it fail until a client connects with the new token."
		if err := s.warn(ctx, p, row.ID, nil, outcome); err != nil {
			return nil, err
		}
		if err := s.DB.Update(ctx, row); err != nil {
			return nil, err
		}
		if err := s.DB.DeleteRelayClients(ctx, row.ID); err != nil {
			return nil, err
		}
		db.AfterCommit(ctx, func() { s.held.disconnect(row.ID) })
		return s.open(ctx, row)
	})
	if err != nil {
		return Issued{}, err
	}
	relay, err := s.FindRelay(ctx, p, id)
	return Issued{Relay: relay, Token: token, Command: s.command(token, knownAllow(before.Clients))}, err
}

func newToken() (string, tokenHash) {
	token := tokenPrefix + rand.Text() + rand.Text()
	return token, sha256.Sum256([]byte(token))
}

func bearerOf(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (s *Service) loadRelayOfToken(ctx context.Context, hash tokenHash) (string, error) {
	row, err := s.DB.FindRelayByTokenHash(ctx, hash[:])
	return row.ID, db.WhenAbsent(err, errUnknownToken)
}

// ticketLife also bounds how far the clocks of two replicas may differ.
const ticketLife = time.Minute

// newTicket proves to the replica that holds a client that the asker is a replica
// too. It is good for that client alone, and the key never travels.
func newTicket(key []byte, clientID string, now time.Time) string {
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%d %s", now.Unix(), clientID)
	return fmt.Sprintf("%d.%x", now.Unix(), mac.Sum(nil))
}

func validTicket(key []byte, ticket, clientID string, now time.Time) bool {
	secondsText, _, _ := strings.Cut(ticket, ".")
	seconds, err := strconv.ParseInt(secondsText, 10, 64)
	issued := time.Unix(seconds, 0)
	return err == nil && now.Sub(issued).Abs() < ticketLife && hmac.Equal([]byte(ticket), []byte(newTicket(key, clientID, issued)))
}
