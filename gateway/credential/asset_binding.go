package credential

import (
	"maps"
	"slices"
)

// AnyOrigin, as an asset's only allowed origin, lets any agent of the folder be sent it.
const AnyOrigin = "*"

// binding keeps a secret asset with the destinations that someone who knows its value chose.
type binding struct {
	SentTo []Destination `json:"sentTo,omitempty"`
	// EnteredBy are the principals who have typed the present value.
	EnteredBy []string `json:"enteredBy,omitempty"`
	// Displaced holds, for a principal whose value someone else replaced, where it went until then.
	Displaced map[string][]Destination `json:"displaced,omitempty"`
}

func (a openAsset) enteredBy(principalID string) bool {
	return slices.Contains(a.binding.EnteredBy, principalID)
}

// bindable is false for a value that anyone may read or send, and for an asset that does not exist.
func (a openAsset) bindable() bool {
	return a.ID != "" && AssetType(a.Type).Secret() && !slices.Contains(a.AllowedOrigins.V, AnyOrigin)
}

// admits reports whether the allowed origins leave room for a destination.
func (a openAsset) admits(to Destination) bool {
	allowed := a.AllowedOrigins.V
	return len(allowed) == 0 || slices.Contains(allowed, AnyOrigin) || slices.Contains(allowed, to.Origin)
}

// permits reports whether the value may be sent to a destination, whoever asks.
func (a openAsset) permits(to Destination) bool {
	if a.ID == "" || !a.admits(to) {
		return false
	}
	if !a.bindable() || slices.Contains(a.binding.SentTo, to) {
		return true
	}
	// An allowed origin means the direct route, unless it is known to be an address behind a relay.
	return len(a.AllowedOrigins.V) > 0 && to.RelayID == "" &&
		!slices.ContainsFunc(a.binding.SentTo, func(bound Destination) bool { return bound.Origin == to.Origin })
}

// bind lets the value go to a destination, and reports whether that is a change.
func (a *openAsset) bind(to Destination) bool {
	if !a.bindable() || !a.admits(to) || slices.Contains(a.binding.SentTo, to) {
		return false
	}
	a.binding.SentTo = append(slices.Clip(a.binding.SentTo), to)
	return true
}

// inherit takes over the destinations of the asset that a was before a change.
// inUse are those of the agents that refer to it now, and entrant typed its
// value, if anyone did.
func (a *openAsset) inherit(old openAsset, inUse []Destination, entrant string) {
	a.binding = binding{}
	if !AssetType(a.Type).Secret() {
		return
	}
	var kept []Destination
	// Anyone could point an agent at a readable value, so its uses vouch for nothing.
	if AssetType(old.Type).Secret() {
		kept = slices.DeleteFunc(slices.Clone(inUse), func(to Destination) bool { return !old.permits(to) })
	}
	if a.value == old.value {
		a.binding, kept = old.binding, slices.Concat(old.binding.SentTo, kept)
		a.binding.SentTo = nil
	} else {
		a.binding.Displaced, kept = old.displace(kept, entrant)
	}
	if entrant != "" && !a.enteredBy(entrant) {
		a.binding.EnteredBy = append(slices.Clip(a.binding.EnteredBy), entrant)
	}
	for _, to := range kept {
		a.bind(to)
	}
}

// displace notes that entrant replaces the value, and gives those of its
// destinations that the new one follows. Otherwise someone could store a
// made-up value, send it to their own server, and wait for the real one to be put back.
func (a openAsset) displace(sentTo []Destination, entrant string) (map[string][]Destination, []Destination) {
	displaced := map[string][]Destination{}
	maps.Copy(displaced, a.binding.Displaced)
	for _, id := range a.binding.EnteredBy {
		displaced[id] = sentTo
	}
	if theirs, known := displaced[entrant]; known {
		sentTo = slices.DeleteFunc(slices.Clone(sentTo), func(to Destination) bool { return !slices.Contains(theirs, to) })
	}
	delete(displaced, entrant)
	return displaced, sentTo
}
