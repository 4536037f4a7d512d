package registry

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"portico/gateway/access"
	"portico/gateway/card"
	"portico/gateway/change"
	"portico/gateway/credential"
	"portico/gateway/each"
	"portico/gateway/fault"
)

// Confirmation agrees to an agent's headers going to new origins.
type Confirmation struct {
	// Any accepts whichever origins the card names by now.
	Any     bool
	Origins []string
}

// Refreshed is an agent after its card was fetched again.
type Refreshed struct {
	Agent
	Changed bool   `json:"changed"`
	Diff    string `json:"diff" doc:"What changed in the card, as a unified diff."`
}

// MovedError says that a refreshed card moves the endpoint, so that the refresh
// needs confirming. It is the cause of a refusal.
type MovedError struct {
	From, To []string
	Diff     string
}

func (e *MovedError) Error() string { return "the endpoint moves to " + strings.Join(e.To, " and ") }

// RefreshAgent fetches the card again, with the credentials that a call by the
// principal would have. If anything fails, the stored card stays.
func (s *Service) RefreshAgent(ctx context.Context, p *access.Principal, folderKey, slug string, confirmed Confirmation) (Refreshed, error) {
	asked, err := s.findFor(ctx, p, folderKey, slug, access.AgentsEdit)
	if err != nil {
		return Refreshed{}, err
	}
	if asked.row.CardURL == "" {
		return Refreshed{}, fault.Invalid("cardUrl",
			"This agent's card was %s, so there is no URL to fetch it from. Edit the agent to replace the card or to add a card URL.", asked.row.CardSource)
	}
	published, address, err := s.as(p).fetchAgain(ctx, asked)
	if err != nil {
		return Refreshed{}, fault.New(fault.From(err).Reason, "The card could not be fetched, and the stored one stays. %s", explain(err))
	}
	if err := s.verifyPublished(ctx, asked, published); err != nil {
		return Refreshed{}, err
	}
	var diff string
	agent, err := change.Commit(ctx, s.Hub, p.Actor(), func(ctx context.Context) (plan change.Plan[Agent], _ error) {
		stored, err := s.find(ctx, asked.folder, slug)
		if err != nil {
			return plan, err
		}
		if stored.row.CardURL != asked.row.CardURL || stored.row.RelayID != asked.row.RelayID ||
			stored.settings.CardKeys != asked.settings.CardKeys {
			return plan, fault.New(fault.Conflict, "The agent was edited while its card was being fetched. Refresh it again.")
		}
		next := stored
		next.row.CardSource, next.row.CardURL, diff = SourceURL, address, card.Diff(stored.card, published)
		next.setCard(published)
		next.followCard(stored)
		if err := cmp.Or(next.checkEndpoints(), s.checkLoop(next, "cardUrl"), checkIdentity(p, stored, next)); err != nil {
			return plan, err
		}
		if err := next.confirmMove(stored, confirmed, diff); err != nil {
			return plan, err
		}
		if override := next.settings.Endpoint.URL; override != "" {
			next.notices = append(next.notices, "Calls still go to the endpoint override, "+override+
				", whatever address the card names. Edit the agent to clear it.")
		}
		return s.planRevision(ctx, p, "agent.refresh", stored, next)
	})
	return Refreshed{Agent: agent, Changed: diff != "", Diff: diff}, err
}

// fetchAgain asks the URL that worked before. One that was saved beside a pasted
// card has never been tried, so the card is looked for as on registering.
func (a asker) fetchAgain(ctx context.Context, r record) (*card.Card, string, error) {
	if r.row.CardSource != SourceURL {
		return a.discover(ctx, r, r.row.CardURL)
	}
	published, err := a.fetch(ctx, r, r.row.CardURL)
	return published, r.row.CardURL, err
}

// confirmMove lets stored headers follow the endpoint to a new origin only where
// that is confirmed. Connections never follow it.
func (r *record) confirmMove(stored record, confirmed Confirmation, diff string) error {
	moved := beyond(stored.destinations(), r.callDestinations())
	if len(moved) == 0 {
		return nil
	}
	move := &MovedError{From: origins(stored.callDestinations()), To: origins(moved), Diff: diff}
	from, to := strings.Join(move.From, " and "), strings.Join(move.To, " and ")
	if len(r.headers) > 0 && !confirmed.covers(move.To) {
		return fault.New(fault.Conflict, "The new card moves the endpoint from %s to %s, which would then receive the agent's headers. "+
			"Nothing was changed. To accept that, refresh again with confirmOrigin set to %q.", from, to, strings.Join(move.To, " ")).
			At("confirmOrigin").Because(move)
	}
	r.notices = append(r.notices, "The endpoint moved from "+from+" to "+to+".")
	if r.row.ConnectionID != "" || r.row.TemplateID != "" {
		r.notices = append(r.notices, "A connection is sent only to its own service URL, so calls fail until the agent has one for the new origin.")
	}
	return nil
}

func (c Confirmation) covers(needed []string) bool {
	named := each.Map(c.Origins, originOf)
	return c.Any || !slices.ContainsFunc(needed, func(origin string) bool { return !slices.Contains(named, origin) })
}

func origins(destinations []credential.Destination) []string {
	return each.Map(destinations, func(to credential.Destination) string { return to.Origin })
}
