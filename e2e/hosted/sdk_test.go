package hosted

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/e2e/sdk"
	"portico/gateway/model/modeltest"
)

func TestHostedAgentWithOfficialClients(t *testing.T) {
	cases := map[string]func(*testing.T, *fixtures.HostedRig){"the unversioned card parses": hostedUnversionedCard}
	for _, client := range sdk.Clients(t) {
		cases[client.Name()] = func(t *testing.T, r *fixtures.HostedRig) { hostedJourney(t, r, client) }
	}
	for _, dialect := range []string{"jsonrpc-1.0", "rest-1.0", "jsonrpc-0.3", "rest-0.3"} {
		cases["continue and resubscribe,"+dialect] = func(t *testing.T, r *fixtures.HostedRig) { hostedResubscribe(t, r, dialect) }
	}
	runHosted(t, harness.Config{}, cases)
}

// hostedUnversionedCard covers the 1.0 parsers; the 0.3 clients fetch this form on their journeys.
func hostedUnversionedCard(t *testing.T, r *fixtures.HostedRig) {
	agent := r.Deploy(nil)
	text := r.Caller.Get(agent.Endpoint).OK().Body
	card, err := agentcard.DefaultCardParser([]byte(text))
	if err != nil || card.SupportedInterfaces[0].URL != agent.Endpoint || len(card.SecuritySchemes) != 1 {
		t.Errorf("a2a-go read %+v: %v", card, err)
	}
	node := harness.Node(t, "read_card.mjs")
	node.Stdin = strings.NewReader(text)
	if output, err := node.CombinedOutput(); err != nil || string(output) != agent.Endpoint+" httpAuthSecurityScheme\n" {
		t.Errorf("the JavaScript SDK read %q: %v", output, err)
	}
}

func hostedJourney(t *testing.T, r *fixtures.HostedRig, client sdk.Client) {
	agent := r.Deploy(nil, modeltest.Say("Grüezi <you>"), modeltest.Say("One two three"), fixtures.HeldReply("Never finished"))
	do := func(call sdk.Call) ([]sdk.Result, error) {
		call.URL, call.Token = agent.Endpoint, r.Caller.Token
		return client.Do(t.Context(), call)
	}
	summarize := func(call sdk.Call) (id string, summary []string) {
		results, err := do(call)
		harness.Check(t, err)
		for _, result := range results {
			summary = append(summary, result.State+":"+sdk.Text(result.Parts))
		}
		return results[0].TaskID, summary
	}
	hello := []sdk.Part{{Text: "Hello"}, {Bytes: []byte("a note"), MediaType: "text/plain"}}

	id, sent := summarize(sdk.Call{Name: "send", Parts: hello, Wait: true})
	// A summary joins the artifacts and the status message.
	fixtures.ExpectTexts(t, "send", sent, "input-required:Grüezi <you>Grüezi <you>")
	// a2a-go's own 0.3 REST client encodes a file's bytes twice.
	if seen := agent.LastRequest().Last().Text(); !strings.HasSuffix(seen, "a note") && client.Name() != "go-compat,rest-0.3" {
		t.Errorf("the model got %q", seen)
	}
	_, got := summarize(sdk.Call{Name: "get", ID: id})
	fixtures.ExpectTexts(t, "get", got, sent...)
	_, events := summarize(sdk.Call{Name: "stream", Parts: hello, Wait: true})
	fixtures.ExpectTexts(t, "stream", events, "working:", ":One ", ":two ", ":three", ":", "input-required:One two three")
	id, _ = summarize(sdk.Call{Name: "send", Parts: hello})
	_, canceled := summarize(sdk.Call{Name: "cancel", ID: id})
	fixtures.ExpectTexts(t, "cancel", canceled, "canceled:The conversation was canceled.")
	if _, err := do(sdk.Call{Name: "get", ID: "unknown"}); !errors.Is(err, sdk.ErrTaskNotFound) {
		t.Errorf("an unknown task gave %v", err)
	}
}

func hostedResubscribe(t *testing.T, r *fixtures.HostedRig, dialect string) {
	hold := make(chan struct{})
	agent := r.Deploy(nil, modeltest.Say("First"), modeltest.Reply{Text: "Second reply", Hold: hold})
	client, err := sdk.Connect(t.Context(), dialect, agent.Endpoint, r.Caller.Token)
	harness.Check(t, err)
	first, err := client.SendMessage(t.Context(), &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart("a"))})
	harness.Check(t, err)
	id, next := first.TaskInfo().TaskID, a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart("b"))
	next.ContextID = first.TaskInfo().ContextID
	_, err = client.SendMessage(t.Context(), &a2a.SendMessageRequest{Message: next, Config: &a2a.SendMessageConfig{ReturnImmediately: true}})
	harness.Check(t, err)

	var text string
	for event, err := range client.SubscribeToTask(t.Context(), &a2a.SubscribeToTaskRequest{ID: id}) {
		harness.Check(t, err)
		switch event := event.(type) {
		case *a2a.Task:
			close(hold)
		case *a2a.TaskArtifactUpdateEvent:
			text += event.Artifact.Parts[0].Text()
		}
	}
	task, err := client.GetTask(t.Context(), &a2a.GetTaskRequest{ID: id})
	harness.Check(t, err)
	if text != "Second reply" || len(task.History) != 4 {
		t.Errorf("followed %q, with %d messages in the history", text, len(task.History))
	}
	if dialect != "jsonrpc-0.3" { // It has no method for listing.
		page, err := client.ListTasks(t.Context(), &a2a.ListTasksRequest{})
		if err != nil || !slices.ContainsFunc(page.Tasks, func(task *a2a.Task) bool { return task.ID == id }) {
			t.Errorf("listed %+v: %v", page, err)
		}
	}
}

func TestHostedAgentDelegatesToOfficialAgents(t *testing.T) {
	cases := map[string]func(*testing.T, *fixtures.HostedRig){}
	for _, remote := range sdk.Agents(t) {
		for dialect, url := range remote.Endpoints {
			cases[remote.Name+","+dialect] = func(_ *testing.T, r *fixtures.HostedRig) {
				slug := remote.Register(r.Admin, r.Folder, harness.JSON{"endpoint": harness.JSON{"url": url, "dialect": dialect}}).Slug
				agent := r.Deploy(harness.JSON{"tools": []harness.JSON{{"agent": slug, "name": "peer"}}}).RelayTools()
				first := agent.Say("peer:hello").Is(fixtures.HostedReply, "echo: hello")
				agent.Then(first, "peer:ask me").Has("echo: ask me", "waits for more input")
				agent.Then(first, "peer:Monday").Has("Monday").Lacks("Error", "waits for more input")
			}
		}
	}
	runHosted(t, harness.Config{}, cases)
}
