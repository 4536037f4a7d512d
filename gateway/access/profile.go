package access

import (
	"encoding/json"
	"strings"

	"portico/db"
	"portico/gateway/fault"
)

// Profile is what Portico can tell an agent of a principal, beside its id and name. It can be a map's key.
type Profile struct {
	DisplayName, Email string
	// Provider is the identity provider that knows the principal and names its groups, if any.
	Provider string
	// Groups is a JSON array, or empty for none.
	Groups string
}

func profileOf(row db.Principal, groups Groups) Profile {
	profile := Profile{DisplayName: row.DisplayName, Email: row.Email, Provider: row.Issuer}
	if len(groups.Names) > 0 {
		names, _ := json.Marshal(groups.Names) // Strings always marshal.
		profile.Groups = string(names)
	}
	return profile
}

// CallerTokenPrefix begins every token that Portico signs. It is {"alg":"RS256","kid":"portico- in base64.
const CallerTokenPrefix = "eyJhbGciOiJSUzI1NiIsImtpZCI6InBvcnRpY28t"

// refuseCallerToken keeps an agent from calling Portico as its caller, even if Portico is among the trusted issuers.
func (s *Service) refuseCallerToken(token, issuer string) error {
	if strings.HasPrefix(token, CallerTokenPrefix) || issuer == s.Site.PublicURL {
		return fault.New(fault.Unauthenticated,
			"This token only tells an agent who called it, and opens nothing at Portico. Use an access token.")
	}
	return nil
}
