package relay

import (
	"context"

	"portico/db"
	"portico/gateway/fault"
	"portico/gateway/status"
	"portico/gateway/wait"
)

// neverConnected has no "since".
var neverConnected = status.Status{Kind: status.Relay, State: status.Offline}

// notePresence tells the board whether a relay has clients, and gives its status.
func (s *Service) notePresence(relayID string, clients int) status.Status {
	monitor := s.Status.Watch(status.RelaySubject(relayID))
	switch state := monitor.Status().State; {
	case clients > 0:
		monitor.Report(status.Evidence{By: status.ByRelay})
	case state == status.Unknown:
		return neverConnected
	case state != status.Offline:
		monitor.Report(status.Evidence{By: status.ByRelay, Failure: fault.RelayOffline})
	}
	return monitor.Status()
}

// checkPresence counts a relay's clients for the board. If it cannot, the next check will.
func (s *Service) checkPresence(ctx context.Context, relayID string) {
	ctx, cancel := context.WithTimeout(ctx, advertiseEvery)
	defer cancel()
	if clients, err := s.clientsOf(ctx, relayID); err == nil {
		s.notePresence(relayID, len(clients))
	}
}

// watchPresence notices, until ctx ends, the relays whose last client went down with its
// replica. It also sets right a count that was overtaken by a client's arrival.
func (s *Service) watchPresence(ctx context.Context) {
	for {
		ids := s.Status.IDs(status.Relay, status.Healthy)
		for _, client := range s.held.All() {
			ids[client.relayID] = true
		}
		for id := range ids {
			s.checkPresence(ctx, id)
		}
		if !wait.Sleep(ctx, advertiseEvery) {
			return
		}
	}
}

// Troubles lists a tenant's relays that are offline. One that something depends on is urgent.
func (s *Service) Troubles(ctx context.Context, tenantID string) ([]status.Trouble, error) {
	rows, err := s.DB.ListRelays(ctx, tenantID, "", db.NoLimit)
	if err != nil {
		return nil, err
	}
	var troubles []status.Trouble
	for _, row := range rows {
		relay, err := s.describe(ctx, row)
		if err != nil {
			return nil, err
		}
		if relay.Connected {
			continue
		}
		trouble := status.Trouble{
			Key: "relay/" + relay.ID, Name: "Relay " + relay.Name, Problem: "It is offline. Nothing uses it yet.",
			Status: relay.Health, Page: "/admin/relays/" + relay.ID, Urgent: len(relay.Dependents) > 0,
		}
		if trouble.Urgent {
			trouble.Problem = "No client is connected, so calls through it fail."
		}
		troubles = append(troubles, trouble)
	}
	return troubles, nil
}
