package asset

import (
	"slices"

	"portico/gateway/credential/secret"
)

// AnyOrigin is the lone allowed origin that lets any agent of the folder be sent an asset.
const AnyOrigin = "*"

// binding keeps a secret asset with the destinations that someone who knows its value chose.
type binding struct {
	SentTo []secret.Destination `json:"sentTo,omitempty"`
	// EnteredBy are the principals who have typed the present value.
	EnteredBy []string `json:"enteredBy,omitempty"`
	// Accepted is empty until the value changes hands. It then holds, for a principal
	// whose value was replaced, how far that value reached.
	Accepted map[string][]secret.Destination `json:"accepted,omitempty"`
}

func (a Stored) enteredBy(principalID string) bool {
	return slices.Contains(a.binding.EnteredBy, principalID)
}

func (a Stored) secret() bool { return a.Type != "" && Type(a.Type).Secret() }

// bindable is false for a value that anyone may read or send, and for an asset that does not exist.
func (a Stored) bindable() bool {
	return a.secret() && !slices.Contains(a.AllowedOrigins.V, AnyOrigin)
}

// admits reports whether the allowed origins leave room for a destination.
func (a Stored) admits(to secret.Destination) bool {
	allowed := a.AllowedOrigins.V
	return len(allowed) == 0 || slices.Contains(allowed, AnyOrigin) || slices.Contains(allowed, to.Origin)
}

// permits reports whether the value may be sent to a destination, whoever asks.
func (a Stored) permits(to secret.Destination) bool {
	if a.ID == "" || !a.admits(to) {
		return false
	}
	if !a.bindable() || slices.Contains(a.binding.SentTo, to) {
		return true
	}
	// An allowed origin means the direct route, unless it is known to be an address behind a relay.
	return len(a.AllowedOrigins.V) > 0 && to.RelayID == "" &&
		!slices.ContainsFunc(a.binding.SentTo, func(bound secret.Destination) bool { return bound.Origin == to.Origin })
}

// bind lets the value go to a destination, and reports whether that is a change.
func (a *Stored) bind(to secret.Destination) bool {
	if !a.bindable() || !a.admits(to) || slices.Contains(a.binding.SentTo, to) {
		return false
	}
	a.binding.SentTo = append(slices.Clip(a.binding.SentTo), to)
	return true
}
