package credential

import (
	"strings"

	"portico/gateway/fault"
)

const movedSecret = "This change would send the stored secret somewhere new. Enter it again."

// Destination is what a secret is bound to. Two networks may use one address,
// so the relay is part of it.
type Destination struct {
	// Origin is a scheme, host and port, as egress.Origin writes them.
	Origin  string `json:"origin"`
	RelayID string `json:"relayId,omitempty"`
}

// keepSecret returns the value to store for a secret field. It is the one place
// that decides whether a mask may stand for the stored secret: not when the
// secret has moved, so that nobody can send one they do not know somewhere new.
func keepSecret(field, typed, stored string, moved bool) (string, error) {
	switch {
	case typed != Mask && strings.HasPrefix(typed, Mask):
		return "", fault.Invalid(field, "A value cannot begin with %s, which stands for the stored one. Enter the new value alone.", Mask)
	case typed != Mask:
		return typed, nil
	case stored == "":
		return "", fault.Invalid(field, "There is no stored value for %s to keep. Enter the value.", Mask)
	case moved:
		return "", fault.Invalid(field, movedSecret)
	}
	return stored, nil
}
