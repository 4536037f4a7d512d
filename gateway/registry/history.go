package registry

import (
	"context"
	"slices"
	"time"

	"portico/db"
	"portico/gateway/credential"
)

// settleTime is how long after a move a replica may still call the old
// destination. It is twice as long as one may serve from memory unconfirmed.
const settleTime = time.Minute

// History names the destinations at which an agent's tasks may be owned.
type History struct {
	// own has the agent's present destinations, and then its former ones, the latest first.
	own []string
	// leftAt has a time for each former one.
	leftAt []time.Time
	linked []string
}

// At gives the destinations that some replica may be calling, those that the
// agent had before, and those that another agent's moves tie to either.
func (h History) At(now time.Time) (current, former, linked []string) {
	inUse := len(h.own) - len(h.leftAt)
	for _, left := range h.leftAt {
		if now.Sub(left) > settleTime {
			break
		}
		inUse++
	}
	return h.own[:inUse], h.own[inUse:], h.linked
}

// nameOf is part of every stored ownership's key, and so can never change.
func nameOf(to credential.Destination) string { return to.RelayID + to.Origin }

// noteDestinations remembers where an agent's calls went before a change, and
// where they go after it. Either may be empty.
func (s *Service) noteDestinations(ctx context.Context, agent record, before, after []credential.Destination) error {
	if slices.Equal(before, after) {
		return nil
	}
	for _, to := range slices.Concat(before, beyond(before, after)) {
		err := s.DB.NoteAgentDestination(ctx, db.AgentDestination{
			TenantID: agent.folder.TenantID, FolderID: agent.folder.ID, Slug: agent.row.Slug,
			RelayID: to.RelayID, URL: to.Origin, UsedAt: db.Now(),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// moves are where a tenant's agents have been.
type moves struct {
	stays    map[agentKey][]stay
	visitors map[string][]agentKey
}

type stay struct {
	destination string
	until       time.Time
}

func (s *Service) loadMoves(ctx context.Context, tenantID string) (moves, error) {
	rows, err := s.DB.ListAgentDestinations(ctx, tenantID)
	m := moves{stays: map[agentKey][]stay{}, visitors: map[string][]agentKey{}}
	for _, row := range rows {
		agent := agentKey{row.FolderID, row.Slug}
		name := nameOf(credential.Destination{Origin: originOf(row.URL), RelayID: row.RelayID})
		m.stays[agent] = append(m.stays[agent], stay{name, row.UsedAt.Time})
		m.visitors[name] = append(m.visitors[name], agent)
	}
	return m, err
}

// historyOf follows every move to or from the agent's destinations, as a second
// registration at either end of one reaches the same tasks.
func (m moves) historyOf(r record) History {
	var all []string
	known := map[string]bool{}
	add := func(name string) (isNew bool) {
		if isNew = !known[name]; isNew {
			known[name], all = true, append(all, name)
		}
		return isNew
	}
	for _, to := range r.callDestinations() {
		add(nameOf(to))
	}
	var leftAt []time.Time
	for _, former := range m.stays[agentKey{r.folder.ID, r.row.Slug}] {
		if add(former.destination) {
			leftAt = append(leftAt, former.until)
		}
	}
	own, followed := len(all), map[agentKey]bool{}
	for i := 0; i < len(all); i++ { //nolint:intrange // The list grows as it is read.
		for _, agent := range m.visitors[all[i]] {
			if followed[agent] {
				continue
			}
			followed[agent] = true
			for _, other := range m.stays[agent] {
				add(other.destination)
			}
		}
	}
	return History{own: all[:own], leftAt: leftAt, linked: all[own:]}
}
