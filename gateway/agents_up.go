package gateway

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"portico/db"
	"portico/gateway/status"
)

const scrapeTimeout = 3 * time.Second

var upMetric = prometheus.NewDesc("portico_agent_up",
	"1 if an agent is healthy, and 0 if it or its model is down. One with no evidence yet has no series.",
	[]string{"agent_id", "folder", "agent"}, nil)

// AgentsUp is the metric portico_agent_up, for at most Max agents. Those that are down come first.
type AgentsUp struct {
	Services *Services
	DB       *db.DB
	Max      int
}

// Describe implements prometheus.Collector.
func (AgentsUp) Describe(descriptions chan<- *prometheus.Desc) { descriptions <- upMetric }

// Collect implements prometheus.Collector. It gives nothing while the database is out of reach.
func (c AgentsUp) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	room := c.Max
	for _, ref := range c.candidates(ctx) {
		if room <= 0 || ctx.Err() != nil {
			return
		}
		if up, known := c.up(ctx, ref); known {
			metrics <- prometheus.MustNewConstMetric(upMetric, prometheus.GaugeValue, up, ref.AgentID, ref.FolderKey, ref.Handle)
			room--
		}
	}
}

// candidates are the agents that may be down, and then those that may be healthy, in a lasting order.
func (c AgentsUp) candidates(ctx context.Context) []db.AgentRef {
	mayBeDown, mayBeHealthy := c.Services.mayBe(status.Down), c.Services.mayBe(status.Healthy)
	relayOffline := len(c.Services.Status.IDs(status.Relay, status.Offline)) > 0
	var down, others []db.AgentRef
	tenants, _ := c.DB.ListTenants(ctx, db.NameRange{Limit: db.NoLimit})
	for _, tenant := range tenants {
		refs, _ := c.Services.Catalog.IDs.All(ctx, tenant.ID)
		for _, ref := range refs {
			if mayBeDown(ref) {
				down = append(down, ref)
			} else if relayOffline || mayBeHealthy(ref) {
				others = append(others, ref)
			}
		}
	}
	byID := func(a, b db.AgentRef) int { return cmp.Compare(a.AgentID, b.AgentID) }
	slices.SortFunc(down, byID)
	slices.SortFunc(others, byID)
	return append(down, others...)
}

// mayBe narrows a search for the agents in a state, without loading any.
func (s *Services) mayBe(state status.State) func(db.AgentRef) bool {
	agents, modelsIn := s.Status.IDs(status.Agent, state), s.Status.IDs(status.Model, state)
	return func(ref db.AgentRef) bool { return agents[ref.AgentID] || ref.Hosted && modelsIn[ref.FolderID] }
}

func (c AgentsUp) up(ctx context.Context, ref db.AgentRef) (value float64, known bool) {
	health, _ := c.Services.statusOf(ctx, ref.FolderID, ref.Handle, ref.Hosted) // One that cannot be loaded has none.
	if health.State == status.Healthy {
		return 1, true
	}
	return 0, health.Failing()
}
