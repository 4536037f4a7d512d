package pipeline

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/limit"
	"portico/gateway/trace"
	"portico/gateway/wire"
)

const megabyte = 1 << 20

// answering is a call at the point where its reply is written to the recorder.
func answering() (*call, *httptest.ResponseRecorder) {
	b, out := limit.NewMemory(16*megabyte), httptest.NewRecorder()
	c := &call{record: &trace.Record{}, request: &wire.Request{}, memory: b.Account("c", "a")}
	c.ctx, c.out.ResponseWriter, c.out.memory, c.reply.status = context.Background(), out, &c.memory, http.StatusOK
	return c, out
}

func TestASlowCallerHoldsOnlyWhatIsWrittenToIt(t *testing.T) {
	large := make([]byte, megabyte)
	emit := func(c *call) error { return c.emitEvents(wire.Event{Raw: []byte("held")}, wire.Event{Raw: large}) }
	for name, test := range map[string]struct {
		deliver                         func(*call) error
		others, wantBody, wantRewriting int64
	}{
		"a whole reply takes its body's place": {func(c *call) error { return c.deliver(&payload{data: large}) }, 0, megabyte, 0},
		"events are counted as a body":         {emit, 0, 2*megabyte + 4, 0},
		"events with no room stay counted":     {emit, 3 * megabyte, megabyte, megabyte + 4},
	} {
		c, _ := answering()
		others := c.memory.Reply
		if err := errors.Join(others.Grow(test.others), c.memory.Reply.Grow(megabyte), c.memory.Rewriting.Grow(3*megabyte), test.deliver(c)); err != nil {
			t.Fatal(err)
		}
		if c.memory.Reply.Size() != test.wantBody || c.memory.Rewriting.Size() != test.wantRewriting {
			t.Errorf("%s: %d bytes are held as a body and %d for rewriting", name, c.memory.Reply.Size(), c.memory.Rewriting.Size())
		}
	}
}

func TestAHostedAgentsEventIsCountedWhileItIsWritten(t *testing.T) {
	c, _ := answering()
	c.request.Spoken = wire.JSONRPC10
	message := a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart(strings.Repeat("x", megabyte)))
	var held int64
	for _, err := range c.encoded(func(yield func(a2a.Event, error) bool) { yield(message, nil) }) {
		if held = c.memory.Reply.Size(); err != nil {
			t.Fatal(err)
		}
	}
	if held < megabyte || c.memory.Reply.Size() != 0 {
		t.Errorf("%d bytes were held for the event, and %d after it", held, c.memory.Reply.Size())
	}
}

func TestEventsBeforeAnUntranslatableOneAreSent(t *testing.T) {
	c, out := answering()
	c.request.Spoken = wire.JSONRPC10
	c.translator = &wire.Translator{Caller: c.request, Agent: wire.JSONRPC03}
	working := func(task string) wire.Event {
		return eventOf([]byte(`{"jsonrpc":"2.0","id":1,"result":{"kind":"task","id":"` + task + `","contextId":"c","status":{"state":"working"}}}`))
	}
	err := c.emitEvents(working("before"), eventOf([]byte(`{"jsonrpc":"2.0","id":1,"result":7}`)), working("after"))
	if sent := out.Body.String(); err == nil || !strings.Contains(sent, "before") || strings.Contains(sent, "after") {
		t.Errorf("got %v after %s", err, sent)
	}
}
