package pipeline

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/agent"
	"portico/gateway/fault"
	"portico/gateway/guardrail"
	"portico/gateway/limit"
	"portico/gateway/trace"
	"portico/gateway/wire"
)

func TestARefusalEndsTheStepsAndIsRecorded(t *testing.T) {
	refusal := fault.New(fault.PermissionDenied, "No.")
	for refused, want := range map[string]string{
		"":             "authenticate authorize find read admit send commit render deliver record",
		"authenticate": "authenticate deliver record", // A stranger's body is never read.
		"authorize":    "authenticate authorize read deliver record",
		"find":         "authenticate authorize find read deliver record",
		"admit":        "authenticate authorize find read admit deliver record",
		"send":         "authenticate authorize find read admit send deliver record",
		"commit":       "authenticate authorize find read admit send commit deliver record",
	} {
		r := newRig(t, reply("paid"))
		r.fail[refused] = refusal
		got, err := r.drain("hello")
		if steps := strings.Join(r.steps, " "); steps != want {
			t.Fatalf("refused at %q: the steps were %s", refused, steps)
		}
		switch record := r.records[0]; {
		case refused == "":
			if err != nil || got != reply("paid") || record.Outcome != trace.OK || record.Content != nil {
				t.Errorf("got %s, %v, and the trace %+v", got, err, record)
			}
		case !errors.Is(err, refusal), strings.Contains(got, "paid"), !strings.Contains(got, "PERMISSION_DENIED"):
			t.Errorf("refused at %q: got %s, %v", refused, got, err)
		case record.Outcome != trace.Refused || record.Status != http.StatusForbidden:
			t.Errorf("refused at %q: the trace is %+v", refused, record)
		}
	}
}

func TestThePolicyRefusesBeforeTheBackendIsAsked(t *testing.T) {
	for want, prepare := range map[fault.Reason]func(*rig){
		fault.AgentInactive: func(r *rig) { r.agent.Inactive = true },
		fault.TooLarge:      func(r *rig) { r.options.MaxBody = 10 },
		fault.RateLimited: func(r *rig) {
			r.agent.Policy.RateLimit = limit.Rate{PerMinute: 1}
			_, err := r.drain("first")
			r.check(err)
			r.call = nil
		},
	} {
		r := newRig(t, reply("paid"))
		prepare(r)
		if _, err := r.drain("hello"); !fault.Is(err, want) || r.call != nil {
			t.Errorf("want %s, got %v after %v", want, err, r.steps)
		}
	}
}

func TestOnlyScreenedTextIsSentDeliveredAndCaptured(t *testing.T) {
	for _, replies := range [][]string{{reply("yours is hunter2")}, {chunk("yours is hunter2"), status("completed")}} {
		r := newRig(t, replies...)
		r.guard(guardrail.Redact)
		r.streams, r.agent.Policy.CaptureContent = len(replies) > 1, true
		got, err := r.drain("mine is hunter2")
		r.check(err)
		content := r.records[0].Content
		if content.Request != r.sent || content.Response != got || strings.Contains(r.sent+got, "hunter2") ||
			!strings.Contains(r.sent, "mine is") || !strings.Contains(got, "yours is") {
			t.Errorf("sent %s, got %s, captured %+v", r.sent, got, content)
		}
	}
}

func TestABlockedReplyIsStillCommitted(t *testing.T) {
	r := newRig(t, reply("hunter2"))
	r.guard(guardrail.Block)
	got, err := r.drain("hello")
	if !fault.Is(err, fault.GuardrailBlocked) || strings.Contains(got, "hunter2") ||
		!strings.HasSuffix(strings.Join(r.steps, " "), "send commit deliver record") {
		t.Errorf("got %s, %v after %v", got, err, r.steps)
	}
}

func TestHowAStreamEndsIsOnItsTrace(t *testing.T) {
	for name, test := range map[string]struct {
		last string
		// leaveAt is the event after which the caller hangs up.
		leaveAt int
		want    trace.Outcome
	}{
		"finished":              {"completed", 0, trace.OK},
		"failed":                {"failed", 0, trace.AgentError},
		"unfinished":            {"working", 0, trace.Failed},
		"left early":            {"completed", 1, trace.Canceled},
		"left once it was told": {"completed", 3, trace.OK},
	} {
		r := newRig(t, task("working"), status(test.last), "")
		r.streams = true
		seen := 0
		for _, err := range r.send("hello") {
			r.check(err)
			if seen++; seen == test.leaveAt {
				break
			}
		}
		if got := r.records[0].Outcome; got != test.want || r.watches != 0 || r.limiter.OpenStream(ada.ID) != nil {
			t.Errorf("%s: the outcome is %s, with %d watches left", name, got, r.watches)
		}
	}
}

func TestLostAccessEndsAStreamWithAnErrorEvent(t *testing.T) {
	r, revoked := newRig(t, task("working"), status("completed")), fault.New(fault.Unauthenticated, "Revoked.")
	r.streams = true
	var got string
	var last error
	for f, err := range r.send("hello") {
		got, last = got+string(f.Raw), err
		r.revoke(revoked)
	}
	if !errors.Is(last, revoked) || !strings.Contains(got, "event: error") || strings.Contains(got, "completed") {
		t.Errorf("got %s, %v", got, last)
	}
}

func TestEventsBeforeAnUntranslatableOneAreSent(t *testing.T) {
	r := newRig(t, chunk("before hun"), status("completed"), chunk("after"))
	r.guard(guardrail.Redact) // It holds "hun" back, and releases it with the next event.
	r.streams, r.render = true, func(f *agent.Frame) error {
		if strings.Contains(string(f.Data), "completed") {
			return agent.BadResponse("Not A2A.")
		}
		return nil
	}
	if got, err := r.drain("hello"); err == nil || !strings.Contains(got, `hun"`) || strings.Contains(got, "after") {
		t.Errorf("got %v after %s", err, got)
	}
}

func TestACallHoldsOnlyTheFrameThatIsBeingDelivered(t *testing.T) {
	large := chunk(strings.Repeat("x", megabyte))
	for name, test := range map[string]struct {
		streams bool
		// others is what the caller's other calls hold.
		others, wantBodies, wantCopies int64
	}{
		"a whole reply takes its body's place": {false, 0, 1, 0},
		"events are counted as a body":         {true, 0, 2, 0},
		"events with no room stay counted":     {true, 5 * megabyte / 2, 1, 1},
	} {
		r := newRig(t, large)
		if r.streams, r.render = test.streams, func(*agent.Frame) error { return nil }; r.streams {
			r.replies = []string{large, large, large, large, large} // Together they are over the caller's quarter.
		}
		others, frames := r.budget.Account(ada.ID, "other"), 0
		r.check(others.Reply.Grow(test.others))
		for _, err := range r.send(strings.Repeat("y", megabyte)) {
			r.check(err)
			held := &r.call.Memory
			if frames++; held.Request.Size() != 0 || held.Reply.Size()/megabyte != test.wantBodies ||
				held.Rewriting.Size()/megabyte != test.wantCopies {
				t.Errorf("%s: it holds %d of its request, %d as a body and %d as copies",
					name, held.Request.Size(), held.Reply.Size(), held.Rewriting.Size())
			}
		}
		if frames != len(r.replies) || others.Reply.Grow(4*megabyte) != nil {
			t.Errorf("%s: after %d frames, the call still holds memory", name, frames)
		}
	}
}

func TestACallerThatPanicsReleasesItsCall(t *testing.T) {
	r := newRig(t, chunk(strings.Repeat("x", megabyte)))
	r.streams = true
	defer func() {
		next := r.budget.Account(ada.ID, "billing")
		if recover() == nil || next.Reply.Grow(4*megabyte) != nil || r.running.Load() != 0 || r.watches != 0 {
			t.Error("the call was not released")
		}
	}()
	for _, err := range r.send("hello") {
		r.check(err)
		panic("a door's mistake")
	}
}

func TestAskFoldsAStreamIntoItsTask(t *testing.T) {
	r := newRig(t, task("working"), chunk("paid"), status("completed"))
	r.streams = true
	answer, err := r.Ask(t.Context(), Caller{Principal: ada}, billing, wire.SendMessage, message("hello"))
	r.check(err)
	if got := answer.(*a2a.Task); got.Status.State != a2a.TaskStateCompleted ||
		got.Artifacts[0].Parts[0].Text() != "paid" {
		t.Errorf("got %+v", got)
	}
	if !strings.Contains(r.sent, `"message/send"`) || r.records[0].Outcome != trace.OK {
		t.Errorf("the agent of 0.3 was sent %s, and the outcome is %s", r.sent, r.records[0].Outcome)
	}
}

func TestResultsGivesEachEvent(t *testing.T) {
	r := newRig(t, task("working"), chunk("paid"), status("completed"))
	r.streams = true
	var got string
	events := r.Results(t.Context(), Caller{Principal: ada}, billing, wire.SendStreamingMessage, message("hi"))
	for event, err := range events {
		r.check(err)
		got += fmt.Sprintf("%T ", event)
	}
	if got != "*a2a.Task *a2a.TaskArtifactUpdateEvent *a2a.TaskStatusUpdateEvent " {
		t.Errorf("got %s", got)
	}
}

func TestAnAgentsErrorNeverPassesForPorticos(t *testing.T) {
	request := &wire.Request{Spoken: wire.JSONRPC03}
	r := newRig(t, string(request.Refuse(fault.New(fault.ConnectionAuthRequired, "Sign in here.")).Body))
	_, err := r.Ask(t.Context(), Caller{Principal: ada}, billing, wire.SendMessage, message("hello"))
	if told := wire.AsError(err); told.Refusal() != "" || told.Message != "Sign in here." {
		t.Errorf("got %+v", told)
	}
	if got := r.records[0].Outcome; got != trace.AgentError {
		t.Errorf("the outcome is %s", got)
	}
}

func TestOnlyAPollThatFindsNewsIsRecorded(t *testing.T) {
	for state, want := range map[string]int{"working": 0, "completed": 1} {
		r := newRig(t, task(state))
		poller := Caller{Principal: ada, FollowUp: true}
		_, err := r.Ask(t.Context(), poller, billing, wire.GetTask, &a2a.GetTaskRequest{ID: "t"})
		if r.check(err); len(r.records) != want {
			t.Errorf("a task that is %s left %d traces", state, len(r.records))
		}
	}
}

func TestOnlyANestedCancelOutlivesItsCallersAccess(t *testing.T) {
	nested := Caller{Principal: ada, FollowUp: true, Parent: agent.Parent{ID: 1}}
	cancel := &a2a.CancelTaskRequest{ID: "t"}
	for name, test := range map[string]struct {
		caller    Caller
		operation wire.Operation
		params    any
		sent      bool
	}{
		"a tool's cancel":   {nested, wire.CancelTask, cancel, true},
		"a tool's poll":     {nested, wire.GetTask, &a2a.GetTaskRequest{ID: "t"}, false},
		"a person's cancel": {Caller{Principal: ada, FollowUp: true}, wire.CancelTask, cancel, false},
	} {
		r := newRig(t, task("canceled"))
		r.fail["authenticate"] = fault.New(fault.Unauthenticated, "Revoked.")
		_, err := r.Ask(t.Context(), test.caller, billing, test.operation, test.params)
		if (err == nil) != test.sent || (r.sent != "") != test.sent {
			t.Errorf("%s: got %v, and the agent was sent %q", name, err, r.sent)
		}
	}
}

func TestAPanicIsTraced(t *testing.T) {
	r := newRig(t, reply("paid"))
	r.render = func(*agent.Frame) error { panic("a bug") }
	defer func() {
		if recover() == nil || len(r.records) != 1 || r.records[0].Outcome != trace.Failed {
			t.Errorf("the traces are %+v", r.records)
		}
	}()
	_, _ = r.drain("hello")
}

func TestAskThatStopsAtItsAnswerIsNotTracedAsCanceled(t *testing.T) {
	for want, events := range map[trace.Outcome][]string{
		trace.OK:         {reply("paid"), ""},
		trace.AgentError: {task("working"), `{"jsonrpc":"2.0","id":"1","error":{"code":-32603,"message":"No."}}`},
	} {
		r := newRig(t, events...)
		r.streams = true
		_, err := r.Ask(t.Context(), Caller{Principal: ada}, billing, wire.SendMessage, message("hello"))
		if got := r.records[0].Outcome; got != want {
			t.Errorf("the outcome is %s after %v, want %s", got, err, want)
		}
	}
}
