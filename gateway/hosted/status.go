package hosted

import (
	"context"

	"portico/gateway/access"
	"portico/gateway/status"
)

// withStatus gives an agent as a principal may see it, with how its model and its judges are doing.
func (s *Service) withStatus(p *access.Principal, d *Deployed) Agent {
	agent, health := d.Agent, d.Monitor.Status()
	if !p.Can(d.Folder, access.AgentsView) {
		public := tidy(Definition{Name: d.Name, Description: d.Description, Version: d.Version})
		public.Listing, health.Detail = d.Listing, ""
		agent = Agent{Summary: d.Summary, Definition: public, Warnings: []string{}}
	}
	agent.Health, agent.Judges = health, s.Guardrail.Judges(d.Folder, agent.Guardrails)
	return agent
}

// Troubles lists a tenant's hosted agents whose model or judge is down.
func (s *Service) Troubles(ctx context.Context, tenantID string) ([]status.Trouble, error) {
	downIn, offline := s.Status.IDs(status.Model, status.Down), s.Status.IDs(status.Relay, status.Offline)
	if len(downIn)+len(offline) == 0 {
		return nil, nil
	}
	rows, err := s.DB.ListTenantHostedAgents(ctx, tenantID)
	if err != nil {
		return nil, err
	}
	var troubles []status.Trouble
	for _, row := range rows {
		if downIn[row.FolderID] || len(offline) > 0 {
			d, err := s.Lookup(ctx, row.FolderID, row.ReleaseID)
			if err == nil {
				troubles = append(troubles, s.troublesOf(d)...)
			} else if status.UnlessDeleted(err) != nil {
				return nil, err
			}
		}
	}
	return troubles, nil
}

func (s *Service) troublesOf(d *Deployed) (troubles []status.Trouble) {
	agent := status.Trouble{
		Key: "hosted-agent/" + d.ID, Name: "Hosted agent " + d.Name, Folder: d.Folder, Needs: access.AgentsView,
		Page: "/folders/" + d.FolderKey + "/hosted-agents/" + d.ReleaseID,
	}
	if health := d.Monitor.Status(); health.Failing() {
		troubles = append(troubles, agent.Down("Its model is down", health))
	}
	return append(troubles, s.Guardrail.Troubles(agent, d.Folder, d.Guardrails)...)
}
