// Package frameworks tests the real binary against agents and clients on the frameworks that people use.
// The rule is that a client and an agent that work together directly work through Portico, on default settings.
package frameworks

import (
	"testing"

	"portico/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// TestFrameworks is one test, so that its cells share the running frameworks.
func TestFrameworks(t *testing.T) {
	s := newScene(t)
	for _, agent := range agents {
		t.Run("agent/"+agent.name, func(t *testing.T) {
			t.Parallel()
			testAgent(t, s, agent)
		})
	}
	for _, client := range clients {
		t.Run("client/"+client.name, func(t *testing.T) {
			t.Parallel()
			testClient(t, s, client)
		})
	}
}
