package wire

import (
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/fault"
)

func TestStatesSpelledNearlyRight(t *testing.T) {
	for want, spellings := range map[a2a.TaskState][]string{
		a2a.TaskStateCanceled:      {"cancelled", "CANCELED", "TASK_STATE_CANCELLED", "task_state_canceled"},
		a2a.TaskStateInputRequired: {"input_required", "INPUT_REQUIRED", "inputRequired", "Input Required", "TaskState.input_required"},
		a2a.TaskStateCompleted:     {"Completed", " completed ", "complete", "3"},
		a2a.TaskStateUnspecified:   {"", "unknown", "incomplete", "not completed", "TASK_STATE_", "33"},
	} {
		for _, spelling := range spellings {
			body := []byte(`{"id":"t","status":{"state":"` + spelling + `"}}`)
			inspected, decoded := must(Inspect(GetTask, body)).State, must(DecodeEvent(REST10, body)).(*a2a.Task).Status.State
			if inspected != want || decoded != want {
				t.Errorf("%q: inspected as %q and decoded as %q, want %q", spelling, inspected, decoded, want)
			}
		}
	}
}

func TestTheBridgeSkipsOnlyEventsThatSayNothing(t *testing.T) {
	bridge := Translator{Caller: &Request{Spoken: JSONRPC10, Operation: SendStreamingMessage}, Agent: JSONRPC03}
	cross := func(data string) ([]byte, error) {
		return bridge.Event(Event{Raw: AppendEvent(nil, []byte(data)), Data: []byte(data)})
	}
	for _, data := range []string{
		`{}`, `null`, ` `, `[DONE]`, result(`{}`), result(`null`), result(`{"statusUpdate":{}}`),
		result(`{"kind":"message","messageId":"m","role":"agent","contextId":"c","parts":[]}`),
		result(`{"message":{"message_id":"m","parts":[{"kind":"text"}],"metadata":{}}}`),
	} {
		if got, err := cross(data); len(got) > 0 || err != nil {
			t.Errorf("%s gave %s, %v", data, got, err)
		}
	}
	for _, data := range []string{`<html>`, `{"answer":"hi"}`, `{"id":1`, result(`{"parts":[{"hologram":1}]}`)} {
		if got, err := cross(data); !fault.Is(err, fault.AgentBadResponse) {
			t.Errorf("%s gave %s, %v", data, got, err)
		}
	}
}

func TestDataAndMetadataCrossTheBridgeAsBytes(t *testing.T) {
	payload := `{"z":"\u00e9","a":[` + strings.Repeat(`1.0,{"n":1e3},`, MaxTokens/4) + `0]}`
	message := `{"message":{"messageId":"m","parts":[{"data":` + payload + `}],"metadata":` + payload + `}}`
	bridge := Translator{Caller: mustRead(t, "POST /message:send", message), Agent: JSONRPC03}
	sent := string(must(bridge.Request()).Body)
	answered := string(must(bridge.Reply(200, []byte(result(message)))).Body)
	if strings.Count(sent, payload) != 2 || strings.Count(answered, payload) != 2 {
		t.Errorf("the agent got %.200s and the caller %.200s", sent, answered)
	}
	for text, want := range map[string]bool{
		`{"parts":[` + strings.Repeat(`{"data":1},`, MaxTokens/2) + `{}]}`:  true,
		`{"metadata":{` + strings.Repeat(`"k":1,`, MaxTokens) + `"k":1}}`:   true,
		`{"parts":["data",[` + strings.Repeat(`1,`, MaxTokens) + `1]]}`:     true,
		`{"data" : [` + strings.Repeat(`{"k":"data"},`, MaxTokens) + `{}]}`: false,
	} {
		if got := CountBridgedTokens([]byte(text)) > MaxTokens; got != want {
			t.Errorf("%.40s: too many tokens is %v", text, got)
		}
	}
}
