package frameworks

import (
	"slices"
	"strings"
	"testing"

	"portico/e2e/harness"
)

// client is one framework's recipe, which says hello and followUp, and prints the answers.
type client struct {
	name        string
	environment environment
	// recipe is its tab on an agent's page, and file the name that it is saved under.
	recipe, file string
	// continues says that it sends the context id of a completed task with the next message.
	continues bool
	// only03 says that it needs the bridge for an agent that speaks 1.0 alone.
	only03 bool
	// incompatible names the agents that it cannot talk to directly, for another reason than the version.
	incompatible []string
	// needsPortico names those that it cannot talk to directly, but can through Portico.
	needsPortico []string
}

var clients = []client{
	{
		name: "python-sdk-0.3", environment: python03, recipe: "Python SDK 0.3", file: "call.py",
		continues: true, only03: true,
	},
	{
		name: "python-sdk-1", environment: python1, recipe: "Python SDK", file: "call.py", continues: true,
		// LangGraph's 1.0 stream has 0.3's events. fasta2a's timestamps have no zone, which protobuf refuses.
		incompatible: []string{"langgraph", "pydantic-ai"},
	},
	{
		name: "java-sdk", environment: java, recipe: "Java SDK", file: "Call.java",
		continues: true, only03: true,
		// Java asks to upgrade to HTTP/2, and LangGraph's server then drops the request's body.
		needsPortico: []string{"langgraph"},
	},
	{
		name: "adk", environment: python1, recipe: "Google ADK", file: "call.py", continues: true,
		incompatible: []string{"pydantic-ai"},
	},
	{name: "langgraph", environment: python03, recipe: "LangGraph", file: "call.py", continues: true, only03: true},
	{
		name: "pydantic-ai", environment: python1, recipe: "Pydantic AI", file: "call.py", continues: true,
		// It sends 1.0's objects under 0.3's method names, which only its own server answers in kind.
		incompatible: []string{
			"python-sdk-0.3", "python-sdk-1", "java-sdk", "adk", "langgraph", "strands", "microsoft", "mastra",
		},
	},
	{name: "strands", environment: python03, recipe: "Strands", file: "call.py", only03: true},
	{
		name: "microsoft", environment: python1, recipe: "Microsoft", file: "call.py", continues: true,
		incompatible: []string{"pydantic-ai"},
	},
	{name: "mastra", environment: node, recipe: "Mastra", file: "call.mjs"},
}

func testClient(t *testing.T, s *scene, c client) {
	r := startRunner(t, s, c)
	t.Run("hosted", func(t *testing.T) { r.run(t, s.recipe(t, c, s.host(t))).expect(t, c.continues) })
	for _, a := range agents {
		remembers := c.continues && a.remembers
		needsBridge := c.only03 && !slices.Contains(a.versions, "0.3")
		compatible := !needsBridge && !slices.Contains(c.incompatible, a.name)
		// Recipes look for the card at the well-known path.
		if a.card == "" {
			t.Run("direct/"+a.name, func(t *testing.T) {
				shown := s.register(t, a, nil)
				result := r.run(t, strings.ReplaceAll(s.recipe(t, c, shown), shown.URL, s.start(t, a)+a.path))
				switch {
				case compatible && !slices.Contains(c.needsPortico, a.name):
					result.expect(t, remembers)
				case result.holds(remembers):
					t.Error("the two work together directly: correct the table of clients")
				default:
					t.Logf("they cannot talk: %q\n%s%s", result.Output, result.log, result.Error)
				}
			})
		}
		through := func(fields harness.JSON) func(*testing.T) {
			return func(t *testing.T) { r.run(t, s.recipe(t, c, s.register(t, a, fields))).expect(t, remembers) }
		}
		if compatible {
			t.Run("portico/"+a.name, through(nil))
		} else if needsBridge {
			t.Run("bridge/"+a.name, through(harness.JSON{"bridge": true}))
		}
	}
}
