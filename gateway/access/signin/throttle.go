package signin

import (
	"context"
	"math"
	"net/netip"
	"time"

	"portico/db"
	"portico/gateway/access/password"
	"portico/gateway/fault"
)

// Wrong passwords allowed in one window. The tight limit is on a name from one
// address, so that a stranger cannot lock a user out from elsewhere.
const (
	attemptWindow          = 15 * time.Minute
	attemptsOnNameFromHere = 10
	attemptsOnName         = 100
	attemptsFromHere       = 100
)

// attemptsFrom counts a whole IPv6 /64 as one address: one host can use all of it.
func attemptsFrom(address string) string {
	ip, _ := netip.ParseAddr(address)
	ip = ip.Unmap()
	network, _ := ip.Prefix(min(ip.BitLen(), 64))
	return "@" + network.String()
}

// Network is the browser's address as the end of a key for Throttle.
func (b Browser) Network() string { return attemptsFrom(b.Address) }

// checkPassword reports whether typed matches the hash, which is empty for an
// unknown user. The attempt is counted in the database before it is checked, so
// neither parallel requests nor other replicas give extra tries.
func (s *Service) checkPassword(ctx context.Context, username, hash, typed string, from Browser) (bool, error) {
	name, here := password.AttemptsOn(username), attemptsFrom(from.Address)
	err := s.DB.Tx(ctx, func(ctx context.Context) error {
		for _, limit := range []struct {
			key  string
			most int
		}{{name + here, attemptsOnNameFromHere}, {name, attemptsOnName}, {here, attemptsFromHere}} {
			if err := s.Throttle(ctx, limit.key, limit.most, "wrong passwords"); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	if matches, err := s.Directory.Passwords.Matches(ctx, hash, typed); !matches {
		return false, err
	}
	return true, s.DB.Tx(ctx, func(ctx context.Context) error {
		if err := s.DB.ForgetAttempts(ctx, name+here); err != nil {
			return err
		}
		if err := s.DB.UncountAttempt(ctx, name); err != nil {
			return err
		}
		return s.DB.UncountAttempt(ctx, here)
	})
}

// Throttle counts one attempt under a key, on every replica, and refuses any beyond
// the most that one window allows. what names them in the plural.
func (s *Service) Throttle(ctx context.Context, key string, most int, what string) error {
	var counted db.Attempts
	err := s.DB.Tx(ctx, func(ctx context.Context) (err error) {
		counted, err = s.DB.CountAttempt(ctx, key, db.At(time.Now().Add(attemptWindow)))
		return err
	})
	if err != nil || counted.Attempts <= most {
		return err
	}
	wait := time.Until(counted.ExpiresAt.Time)
	minutes := math.Ceil(wait.Minutes())
	return fault.New(fault.RateLimited, "Too many %s. Try again in %.0f min.", what, minutes).After(wait)
}
