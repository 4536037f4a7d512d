package registry

import (
	"context"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/status"
)

// Troubles lists a tenant's active agents that are down, whose judge is, or whose published card has drifted.
func (s *Service) Troubles(ctx context.Context, tenantID string) ([]status.Trouble, error) {
	agents, err := s.DB.ListWatchedAgents(ctx, tenantID)
	if err != nil {
		return nil, err
	}
	down, offline := s.Status.IDs(status.Agent, status.Down), s.Status.IDs(status.Relay, status.Offline)
	modelDownIn := s.Status.IDs(status.Model, status.Down)
	var troubles []status.Trouble
	for _, agent := range agents {
		if down[agent.ID] || offline[agent.RelayID] || modelDownIn[agent.FolderID] || !agent.DriftedAt.IsZero() {
			found, err := s.troublesOf(ctx, agent)
			if err != nil {
				return nil, err
			}
			troubles = append(troubles, found...)
		}
	}
	return troubles, nil
}

func (s *Service) troublesOf(ctx context.Context, row db.WatchedAgent) (troubles []status.Trouble, err error) {
	folder, err := s.Access.FolderByID(ctx, row.FolderID)
	if err != nil {
		return nil, err
	}
	callable, err := s.Lookup(ctx, folder, row.Slug)
	if err != nil {
		return nil, status.UnlessDeleted(err)
	}
	agent := status.Trouble{
		Key: "agent/" + row.ID, Name: "Agent " + callable.Name, Page: "/folders/" + folder.Key + "/agents/" + row.Slug,
		Folder: folder, Needs: access.AgentsView,
	}
	if health := callable.Monitor.Status(); health.Failing() {
		troubles = append(troubles, agent.Down("It is down", health))
	} else {
		troubles = targetTroubles(agent, callable.Pool)
	}
	if !row.DriftedAt.IsZero() {
		drifted := agent
		drifted.Key, drifted.Problem = agent.Key+"/card", "Its published card differs from the stored one."
		drifted.Status = status.Status{Kind: status.Agent, State: status.Drifted, Since: row.DriftedAt.Time}
		troubles = append(troubles, drifted)
	}
	return append(troubles, s.Guardrail.Troubles(agent, folder, callable.Policy.Guardrails)...), nil
}
