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
			if err := s.countAttempt(ctx, limit.key, limit.most); err != nil {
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

func (s *Service) countAttempt(ctx context.Context, key string, most int) error {
	counted, err := s.DB.CountAttempt(ctx, key, db.At(time.Now().Add(attemptWindow)))
	if err != nil || counted.Attempts <= most {
		return err
	}
	wait := time.Until(counted.ExpiresAt.Time)
	refusal := fault.New(fault.RateLimited, "Too many wrong passwords. Try again in %.0f min.", math.Ceil(wait.Minutes()))
	refusal.RetryAfter = wait
	return refusal
}
