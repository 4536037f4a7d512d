package hosted

import (
	"net/http"
	"strings"
	"testing"

	"portico/e2e/browser"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/gateway/model/modeltest"
)

func TestHostedAgentInTheConsole(t *testing.T) {
	t.Parallel()
	r := fixtures.NewHostedRig(t, harness.Start(t, harness.Config{}))
	r.Admin.Register(r.Folder, harness.NewUpstream(t, nil), harness.JSON{"slug": "billing", "name": "Billing"})
	model := modeltest.New(t, modeltest.Say("Hello"))

	page := browser.SignedIn(t, r.Portico.Administrator(), r.Folder+"/hosted-agents").See("No hosted agents").Click("New hosted agent").
		Fill("name", "Front <desk>").Fill("description", "Answers questions about orders.").
		Fill("Base URL", model.URL+"/chat/completions").Fill("Model name", "small").
		Fill("Instructions", "Serve {customer}.\nAsk {@TOOL: biling} about invoices.").
		Click("Add variable").Fill("variables[0].name", "customer").Fill("variables[0].value", "a guest").
		Click("Add tool").Fill("tools[0].agent", "Billing (billing)").Fill("tools[0].stateful", "true").
		Click("Variables").Fill("Send", "who = customer").Fill("Calls a minute", "60").
		Fill("model.parameters", "temperature: 0.2").Fill("taskPerTurn", "true").Click("Deploy").See("Enter a JSON object")
	page.Fill("model.parameters", `{"temperature": 0.2, "stop": ["<end>"]}`).
		Click("Deploy").See(`refer to the tool "biling"`).Shot("hosted-form")
	page.Fill("Instructions", strings.Replace(page.Value("Instructions"), "biling", "billing", 1)).Click("Deploy").
		See("Deployed.", "Front <desk>", "Copy card URL", "Members cannot use")

	url := page.Value("Agent URL")
	path := r.Folder + "/hosted-agents/" + url[strings.LastIndex(url, "/")+1:]
	r.Caller.Get(page.Value("Card URL")).Is("name", "Front <desk>")
	r.Caller.Send(url, "Hi").Has("Hello")
	r.Admin.Get(path).Is("model.baseUrl", model.URL).Is("variables.customer", "a guest").Is("rateLimit.perMinute", "60").
		Is("tools.0.stateful", "true").Is("tools.0.inputVariables.who", "customer").
		Is("model.parameters.stop.0", "<end>").Is("taskPerTurn", "true")
	page.Shot("hosted-detail")

	r.Admin.Do(http.MethodPatch, path, harness.JSON{"variables": harness.JSON{"customer": "two\nlines", "limit": 5}}).OK()
	page.Click("Edit").Click("Deploy").See("Nothing changed")
	page.Click("Edit").Fill("version", "2.0").Click("Deploy").See("Deployed.").
		Click("Deployments").See("Deployment 3").Shot("hosted-deployments").
		Click("Deployment 1").See("What rolling back would change").Shot("hosted-deployment").
		Click("Roll back").Click("Roll back").See("Rolled back to deployment 1.", "Deployment 4")
	r.Caller.Get(url).Is("version", "1.0.0")

	member := r.Portico.User(r.Folder, "member").Console
	member.Get("/default/default/console"+path).OK().Has(url, "Copy card URL").Lacks("about invoices", model.URL, "/edit")
	member.Get("/default/default/console" + path + "/edit").Expect(http.StatusForbidden)

	page.Click("Hosted agents").See("Answers questions").Shot("hosted-list").
		Click("Actions for Front <desk>").Click("Delete").Click("Delete").See("No hosted agents")
}

func TestHostedConciergeOfTheDemo(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Args: []string{"--demo"}, Guarded: true})
	concierge := &fixtures.HostedAgent{Caller: p.As(p.Await(`Bearer ([^']+)'`)), Endpoint: p.Await(`curl -sS (\S+/a2a/[0-9a-f-]+/[0-9a-f-]+) `)}
	concierge.Caller.Get(concierge.Endpoint).Has("rule-based stand-in")
	first := concierge.Say("Good morning").Has("You said: Good morning", "not a language model")
	concierge.Then(first, "Please shout good morning").Has("GOOD MORNING")
	concierge.Then(first, "My name is Ada").Is(hostedContext, `{"variables":{"guest":"Ada"},"sessionMetadata":{"closed":false}}`)
	concierge.Then(first, "Bye").Is(fixtures.HostedState, "TASK_STATE_COMPLETED")
}
