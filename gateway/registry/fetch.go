package registry

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"portico/gateway/card"
	"portico/gateway/fault"
	"portico/gateway/input"
	"portico/gateway/remote"
	"portico/gateway/wire"
	"portico/gateway/wire/rawjson"
)

var wellKnownPaths = []string{"/.well-known/agent-card.json", "/.well-known/agent.json"}

// vendorPaths are where Vertex AI Agent Engine and Microsoft Foundry keep a card. They are tried
// last, as the first is also where any HTTP+JSON 0.3 agent has its extended card.
var vendorPaths = []string{"/v1/card", "/agentCard/v1.0"}

// noCardError says that a server answered, but not with a card.
type noCardError struct {
	error
	// flawed is set if the answer was meant to be a card.
	flawed bool
}

func (e noCardError) Unwrap() error { return e.error }

// discover finds the card at the URL as typed, or else at a well-known name under
// its path or at its origin, or at a vendor's path. It returns the URL that worked.
func (a asker) discover(ctx context.Context, r record, typed string) (*card.Card, string, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*askTimeout)
	defer cancel()
	candidates := cardCandidates(typed)
	var failure error
	for _, address := range candidates {
		found, err := a.fetch(ctx, r, address)
		if err == nil {
			return found, address, nil
		}
		if weight(err) == conclusive {
			return nil, "", err
		}
		if failure == nil || weight(err) > weight(failure) {
			failure = err
		}
	}
	if weight(failure) == absent && len(candidates) > 1 {
		failure = fault.New(fault.AgentBadResponse, "%s There is no card at the well-known names either. Check the URL, or paste the card.", explain(failure))
	}
	return nil, "", failure
}

func cardCandidates(typed string) []string {
	parsed := checkedURL(typed)
	origin := (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host}).String()
	path := strings.TrimRight(parsed.EscapedPath(), "/")
	for _, name := range wellKnownPaths {
		path = strings.TrimSuffix(path, name)
	}
	query := ""
	if parsed.RawQuery != "" {
		query = "?" + parsed.RawQuery
	}
	candidates := []string{typed}
	try := func(base string, names []string) {
		for _, name := range names {
			if candidate := strings.TrimSuffix(base, name) + name + query; !slices.Contains(candidates, candidate) {
				candidates = append(candidates, candidate)
			}
		}
	}
	try(origin+path, wellKnownPaths)
	try(origin, wellKnownPaths)
	try(origin+path, vendorPaths)
	return candidates
}

// How much a failure to get a card tells, from least to most.
const (
	absent = iota
	unusable
	refused
	flawed
	// conclusive failures would be the same at any other URL of the origin.
	conclusive
)

func weight(err error) int {
	noCard, answered := errors.AsType[noCardError](err)
	credentials, overCredentials := errors.AsType[credentialError](err)
	switch {
	case answered && noCard.flawed:
		return flawed
	case answered:
		return absent
	case overCredentials && credentials.refused:
		return refused
	case !overCredentials && fault.Is(err, fault.AgentBadResponse):
		return unusable
	}
	return conclusive
}

// fetch asks one URL for the card of each version, and keeps the endpoints of
// both. An agent may well refuse one of them.
func (a asker) fetch(ctx context.Context, r record, address string) (*card.Card, error) {
	v03, err03 := a.fetchVersion(ctx, r, address, wire.V03)
	if err03 != nil && weight(err03) == conclusive {
		return nil, err03
	}
	v10, err10 := a.fetchVersion(ctx, r, address, wire.V10)
	switch {
	case err10 != nil && weight(err10) == conclusive:
		return nil, err10
	case err03 == nil || err10 == nil:
		return card.Merge(v03, v10), nil
	}
	return nil, slices.MaxFunc([]error{err03, err10}, func(a, b error) int { return cmp.Compare(weight(a), weight(b)) })
}

func (a asker) fetchVersion(ctx context.Context, r record, address string, version wire.Version) (*card.Card, error) {
	reply, err := a.ask(ctx, r, checkedURL(address), version, wire.Outbound{Method: http.MethodGet})
	if err != nil {
		return nil, err
	}
	if reply.Status != http.StatusOK {
		return nil, noCardError{error: fault.New(fault.AgentBadResponse, "The card's URL answered %d %s.", reply.Status, http.StatusText(reply.Status))}
	}
	found, err := r.readFetched(reply, address)
	if err == nil {
		return found, nil
	}
	if text := strings.TrimLeft(string(reply.Body), "\uFEFF \t\r\n"); !strings.HasPrefix(text, "{") {
		return nil, noCardError{error: fault.New(fault.AgentBadResponse, "The card's URL answered with something other than a JSON object.")}
	}
	return nil, noCardError{fault.New(fault.AgentBadResponse, "%s", sentence(err)), rawjson.Value(reply.Body).Get("name") != nil}
}

// readFetched accepts a card by which the agent can be called, given its override.
func (r record) readFetched(reply remote.Answer, address string) (*card.Card, error) {
	found, err := card.Parse(reply.Body)
	if err != nil {
		return nil, err
	}
	own, _ := found.Endpoints(address, card.Override{}) // It may have none until it is overridden.
	if found, err = card.Parse(withoutSecrets(reply.Body, reply.Secrets, own)); err != nil {
		return nil, err
	}
	_, err = found.Endpoints(address, r.settings.Endpoint)
	return found, err
}

// withoutSecrets masks credentials that a card repeats, since cards are shown and
// served. It leaves a short value, which could be any word, and one that is part
// of an endpoint, as a project's name sent in a header often is.
func withoutSecrets(published []byte, secrets []string, endpoints []card.Endpoint) []byte {
	const shortestSecret = 12
	for _, secret := range secrets {
		routes := slices.ContainsFunc(endpoints, func(e card.Endpoint) bool {
			address, _, _ := strings.Cut(e.URL, "?")
			return strings.Contains(address, secret) || strings.Contains(e.Tenant, secret)
		})
		if len(secret) >= shortestSecret && !routes {
			published = bytes.ReplaceAll(published, []byte(secret), []byte(input.Mask))
		}
	}
	return published
}
