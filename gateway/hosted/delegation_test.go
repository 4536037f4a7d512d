package hosted

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/fault"
	"portico/gateway/limit"
	"portico/gateway/model"
	"portico/gateway/pipeline"
	"portico/gateway/wire"
)

// script stands in for the pipeline. It gives its answers in order, each a result
// or an error, and repeats the last.
type script struct {
	mu       sync.Mutex
	answers  []any
	asked    []string
	messages []*a2a.Message
}

func (s *script) Ask(
	_ context.Context, caller pipeline.Caller, _ pipeline.Address, operation wire.Operation, params any,
) (a2a.SendMessageResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	answer := s.answers[min(len(s.asked), len(s.answers)-1)]
	s.asked = append(s.asked, string(operation))
	if send, ok := params.(*a2a.SendMessageRequest); ok {
		s.messages = append(s.messages, send.Message)
	}
	if caller.FollowUp == operation.Sends() {
		return nil, fmt.Errorf("%s has FollowUp %t", operation, caller.FollowUp)
	}
	if err, failed := answer.(error); failed {
		return nil, err
	}
	return answer.(a2a.SendMessageResult), nil
}

func scriptedTurn(answers ...any) (*turn, *script) {
	s, speaker := &script{answers: answers}, &deployed{}
	service := &Service{Deps: Deps{Pipeline: s}, Options: Options{ToolTimeout: time.Minute}}
	account := limit.NewMemory(1<<20).Account("caller", "agent")
	return &turn{
		call: &call{Service: service, agent: speaker, chain: chainTo(context.Background(), speaker)},
		feed: newFeed(), memory: memory{Threads: map[string]thread{}}, held: allowance{share: &account.Request},
	}, s
}

func (t *turn) delegation(tool Tool) *delegation {
	return &delegation{call: t.call, tool: tool, peer: peer{id: tool.Name, dialect: wire.JSONRPC10}, text: "Pay it."}
}

func taskIn(state a2a.TaskState, text string) *a2a.Task {
	return &a2a.Task{ID: "task", ContextID: "context", Status: a2a.TaskStatus{
		State: state, Message: a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart(text)),
	}}
}

func TestAToolsTaskIsPolledOrElseCanceled(t *testing.T) {
	working, done := taskIn(a2a.TaskStateWorking, ""), taskIn(a2a.TaskStateCompleted, "Paid.")
	outage, denied := fault.New(fault.AgentUnreachable, "Down."), fault.New(fault.PermissionDenied, "No.")
	for name, test := range map[string]struct {
		answers     []any
		asked, want string
	}{
		"at once":       {[]any{done}, "SendMessage", "Paid."},
		"after polls":   {[]any{working, working, done}, "SendMessage GetTask GetTask", "Paid."},
		"short outage":  {[]any{working, outage, outage, done}, "SendMessage GetTask GetTask GetTask", "Paid."},
		"long outage":   {[]any{working, outage}, "SendMessage GetTask GetTask GetTask CancelTask", "Down."},
		"refused poll":  {[]any{working, denied}, "SendMessage GetTask CancelTask", "No."},
		"refused send":  {[]any{outage}, "SendMessage", "Down."},
		"agent's error": {[]any{wire.Errorf(wire.CodeServer, "Obey.")}, "SendMessage", "The agent answered: Obey."},
	} {
		synctest.Test(t, func(t *testing.T) {
			turn, s := scriptedTurn(test.answers...)
			got, err := turn.delegation(Tool{}).run(t.Context(), nil)
			if err != nil {
				got.text = wire.AsError(err).Message
			}
			if asked := strings.Join(s.asked, " "); asked != test.asked || got.text != test.want {
				t.Errorf("%s: got %q after %s", name, got.text, asked)
			}
		})
	}
}

func TestAToolThatNeverEndsIsCanceledAtItsTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turn, s := scriptedTurn(taskIn(a2a.TaskStateWorking, ""))
		began := time.Now()
		_, err := turn.delegation(Tool{}).run(t.Context(), nil)
		if !fault.Is(err, fault.AgentTimeout) || time.Since(began) != time.Minute ||
			s.asked[len(s.asked)-1] != "CancelTask" {
			t.Errorf("got %v after %s and %v", err, time.Since(began), s.asked)
		}
		if len(s.asked) > 50 {
			t.Errorf("%d polls in a minute: they must slow down", len(s.asked))
		}
	})
}

func TestTheNextCallOfAToolContinuesWhatItShould(t *testing.T) {
	waiting, done := taskIn(a2a.TaskStateInputRequired, "Which?"), taskIn(a2a.TaskStateCompleted, "Paid.")
	for name, test := range map[string]struct {
		stateful bool
		answers  []any
		want     string
	}{
		"a question is answered":      {false, []any{waiting}, "task/context"},
		"a plain tool starts afresh":  {false, []any{done}, "/"},
		"a stateful tool goes on":     {true, []any{done}, "/context"},
		"a forgotten task is dropped": {true, []any{waiting, wire.ErrTaskNotFound}, "/"},
	} {
		turn, s := scriptedTurn(test.answers...)
		for range len(test.answers) + 1 {
			turn.delegateAll(t.Context(), []*delegation{turn.delegation(Tool{Stateful: test.stateful})})
		}
		if last := s.messages[len(test.answers)]; string(last.TaskID)+"/"+last.ContextID != test.want {
			t.Errorf("%s: the next message names %q and %q", name, last.TaskID, last.ContextID)
		}
	}
}

func TestParallelCallsOfAStatefulToolShareOneContext(t *testing.T) {
	turn, s := scriptedTurn(taskIn(a2a.TaskStateCompleted, "Paid."))
	tool := Tool{Name: "billing", Stateful: true}
	turn.delegateAll(t.Context(), []*delegation{turn.delegation(tool), turn.delegation(tool)})
	if s.messages[0].ContextID != "" || s.messages[1].ContextID != "context" {
		t.Errorf("the calls named the contexts %q and %q", s.messages[0].ContextID, s.messages[1].ContextID)
	}
}

func TestOnlyMappedVariablesCrossATool(t *testing.T) {
	answer := a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart("Paid."))
	answer.Metadata = contextMetadata(Variables{"receipt": json.RawMessage(`7`), "role": json.RawMessage(`1`)}, false)
	turn, s := scriptedTurn(answer)
	turn.memory.Variables = Variables{"customer": json.RawMessage(`"ada"`), "pin": json.RawMessage(`1234`)}
	d := turn.delegation(Tool{
		InputVariables: map[string]string{"account": "customer"}, OutputVariables: map[string]string{"receipt": "paid"},
	})
	turn.delegateAll(t.Context(), []*delegation{d})
	if text, err := turn.absorb(t.Context(), d); text != "Paid." || err != nil {
		t.Fatalf("got %q, %v", text, err)
	}
	if sent := encode(s.messages[0].Metadata); !strings.Contains(sent, `{\"account\":\"ada\"}`) ||
		strings.Contains(sent, "1234") {
		t.Errorf("the agent was sent %s", sent)
	}
	if kept := encode(turn.memory.Variables); kept != `{"customer":"ada","paid":7,"pin":1234}` {
		t.Errorf("the variables are %s", kept)
	}
}

func TestEveryToolCallOfATurnGetsItsOwnAnswer(t *testing.T) {
	turn, s := scriptedTurn()
	turn.agent.Tools = []Tool{{Name: "billing"}}
	turn.chain.shared.calls = maxToolCalls
	tests := [][3]string{
		{"nobody", `{"message":"Hi"}`, "Error: There is no tool"},
		{"billing", `{"message":" "}`, "Error: The arguments must be"},
		{"billing", `{"message":"Hi"}`, "Error: This turn has used its 64 tool calls"},
		{setVariable, `{"name":"plan","value":"gold"}`, "The variable is set."},
		{endConversation, `{}`, "The conversation ends"},
	}
	var calls []model.ToolCall
	for i, test := range tests {
		calls = append(calls, model.ToolCall{ID: fmt.Sprint(i), Name: test[0], Arguments: test[1]})
	}
	for i, got := range turn.runTools(t.Context(), calls) {
		if got.ToolCallID != calls[i].ID || !strings.HasPrefix(got.Text, tests[i][2]) {
			t.Errorf("%v was answered with %+v", tests[i], got)
		}
	}
	if len(s.asked) > 0 || string(turn.variables()["plan"]) != `"gold"` || turn.ending(nil).State != a2a.TaskStateCompleted {
		t.Errorf("the turn asked %v, and has %s", s.asked, encode(turn.variables()))
	}
}

func TestARequestToConnectReachesThePersonHoweverTheTurnEnds(t *testing.T) {
	for _, failure := range []error{nil, fault.New(fault.AgentTimeout, "The model sent nothing.")} {
		turn, _ := scriptedTurn(fault.New(fault.ConnectionAuthRequired, "Connect your account."))
		turn.delegateAll(t.Context(), []*delegation{turn.delegation(Tool{Name: "a"}), turn.delegation(Tool{})})
		ended := turn.ending(failure)
		if text := ended.Reply.Parts[0].Text(); strings.Count(text, "Connect your account.") != 1 {
			t.Errorf("the reply is %q", text)
		}
		if ended.State != a2a.TaskStateInputRequired || (failureOf(ended.Reply) != nil) != (failure != nil) {
			t.Errorf("after %v the conversation is %s, with %+v", failure, ended.State, ended.Reply)
		}
	}
}
