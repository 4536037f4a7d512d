package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"portico/gateway/access"
	"portico/gateway/credential"
	"portico/gateway/fault"
)

// ForeignEndpointError says that a fetched card would have calls, and the agent's
// credentials, go to an origin that nobody named. It is the cause of a refusal.
type ForeignEndpointError struct {
	CardOrigin     string
	EndpointOrigin string
	EndpointURL    string
	// Overridden says that the endpoint is not the card's, but an override made for the previous card.
	Overridden bool
}

func (e *ForeignEndpointError) Error() string {
	if e.Overridden {
		return fmt.Sprintf("The card now comes from %s, but the endpoint override still sends calls and their credentials to %s.",
			e.CardOrigin, e.EndpointOrigin)
	}
	return fmt.Sprintf("The card came from %s, but it names an endpoint on %s, where calls and their credentials would go.", e.CardOrigin, e.EndpointOrigin)
}

func (r record) destination(address string) credential.Destination {
	return credential.Destination{Origin: originOf(address), RelayID: r.row.RelayID}
}

// callDestinations are where calls go.
func (r record) callDestinations() []credential.Destination {
	var all []credential.Destination
	for _, endpoint := range r.endpoints {
		if to := r.destination(endpoint.URL); !slices.Contains(all, to) {
			all = append(all, to)
		}
	}
	return all
}

// destinations are all the places that the agent's headers go: with calls, and
// with requests for its card.
func (r record) destinations() []credential.Destination {
	if r.row.CardURL == "" {
		return r.callDestinations()
	}
	return append(r.callDestinations(), r.destination(r.row.CardURL))
}

func (r record) sending() credential.Sending {
	return credential.Sending{Headers: r.headers, To: r.destinations()}
}

// beyond gives those of some destinations that are not among the known ones.
func beyond(known, some []credential.Destination) []credential.Destination {
	return slices.DeleteFunc(slices.Clone(some), func(to credential.Destination) bool { return slices.Contains(known, to) })
}

// bind is the one check that keeps a secret with its destination, for the form,
// the API, Test connection and apply alike. Stored headers follow next to a new
// destination only if they were typed again, and a connection only where the
// principal could attach it afresh.
func (s *Service) bind(ctx context.Context, p *access.Principal, stored record, next *record, in AgentInput) error {
	moved, to := len(beyond(stored.destinations(), next.destinations())) > 0, next.callDestinations()
	return errors.Join(next.setHeaders(stored, in, moved), s.checkDefault(ctx, p, stored, *next, to), s.checkTemplate(ctx, p, stored, *next, to))
}

// bindAssets is bind for the assets that the headers refer to. It writes, so it
// comes after the agent is saved; a draft's requests are checked as they are sent.
func (s *Service) bindAssets(ctx context.Context, p *access.Principal, stored, next record) error {
	return s.Credential.BindAssets(ctx, p, next.folder, next.row.ID, stored.sending(), next.sending())
}

// bindToCardURL is bind for the request that fetches a card, which is sent before
// the agent's endpoints are known. It never carries the template, so that is checked later.
func (s *Service) bindToCardURL(ctx context.Context, p *access.Principal, stored record, draft *record, in AgentInput, address string) error {
	to := []credential.Destination{draft.destination(address)}
	moved := len(beyond(stored.destinations(), to)) > 0
	return errors.Join(draft.setHeaders(stored, in, moved), s.checkDefault(ctx, p, stored, *draft, to))
}

func (s *Service) checkDefault(ctx context.Context, p *access.Principal, stored, next record, to []credential.Destination) error {
	if next.row.ConnectionID == stored.row.ConnectionID && len(beyond(stored.callDestinations(), to)) == 0 {
		return nil
	}
	return s.Credential.CheckAttach(ctx, p, next.folder, "connectionId", next.row.ConnectionID, to...)
}

func (s *Service) checkTemplate(ctx context.Context, p *access.Principal, stored, next record, to []credential.Destination) error {
	if next.row.TemplateID == stored.row.TemplateID && len(beyond(stored.callDestinations(), to)) == 0 {
		return nil
	}
	return s.Credential.CheckTemplate(ctx, p, next.folder, "userConnectionTemplateId", next.row.TemplateID, to...)
}

// reviewOrigin points out a fetched card's endpoint on an origin that the user
// has not named: with a refusal if refuse is set, or else with a notice.
func (r *record) reviewOrigin(stored record, source cardSource, refuse bool) error {
	if source.kind != SourceURL || r.settings.Endpoint.URL != "" {
		return nil
	}
	known := append(stored.callDestinations(), r.destination(r.row.CardURL))
	for _, endpoint := range r.endpoints {
		to := r.destination(endpoint.URL)
		if slices.Contains(known, to) {
			continue
		}
		foreign := &ForeignEndpointError{CardOrigin: originOf(r.row.CardURL), EndpointOrigin: to.Origin, EndpointURL: endpoint.URL}
		if refuse {
			return fault.Invalid("endpoint.url", "%s Confirm or correct that address in the endpoint override.", foreign).Because(foreign)
		}
		r.notices = append(r.notices, foreign.Error()+" If that is wrong, set endpoint.url.")
		break
	}
	return nil
}

// reviewOverride is reviewOrigin for an override that stays while the card URL moves to another origin.
func (r *record) reviewOverride(stored record, source cardSource, refuse bool) error {
	override, from := r.settings.Endpoint.URL, originOf(r.row.CardURL)
	if source.kind != SourceURL || override == "" || override != stored.settings.Endpoint.URL ||
		from == originOf(stored.row.CardURL) || from == originOf(override) {
		return nil
	}
	kept := &ForeignEndpointError{CardOrigin: from, EndpointOrigin: originOf(override), EndpointURL: override, Overridden: true}
	if refuse {
		return fault.Invalid("endpoint.url", "%s Clear or correct it, or confirm it when you save.", kept).Because(kept)
	}
	r.notices = append(r.notices, kept.Error())
	return nil
}

// checkLoop refuses an agent whose calls or card requests would come back to
// Portico. cardField is the input to blame for an endpoint of the card's.
func (s *Service) checkLoop(r record, cardField string) error {
	if r.settings.Endpoint.URL != "" {
		cardField = "endpoint.url"
	}
	for _, endpoint := range r.endpoints {
		if err := s.refuseSelf(r, cardField, endpoint.URL); err != nil {
			return err
		}
	}
	if r.row.CardURL == "" {
		return nil
	}
	return s.refuseSelf(r, "cardUrl", r.row.CardURL)
}

func (s *Service) refuseSelf(r record, field, address string) error {
	// Through a relay, an address is one of the relay's network.
	if r.row.RelayID == "" && s.Egress.IsSelf(checkedURL(address)) {
		return fault.Invalid(field, "%s is Portico itself, so calls would go round in a loop. Use the agent's own address.", originOf(address))
	}
	return nil
}
