package playground

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/access"
	"portico/gateway/agent"
	"portico/gateway/fault"
	"portico/gateway/pipeline"
	"portico/gateway/wait"
	"portico/gateway/wire"
)

// Viewer is shown an exchange as it happens.
type Viewer interface {
	// Asked gives the parts of the user's message.
	Asked(parts []*a2a.Part)
	// Raw gives the request, the head of the reply, and then its body or each event.
	Raw(title, text string)
	Answered(Piece)
	Progressed(Progress)
}

// Progress is where an exchange stands.
type Progress struct {
	Conversation
	Turn
	// Failure says why a Cancel or a Check failed.
	Failure string
	Done    bool
}

// A task that is still under way after a send without a stream is polled, ever less often.
const (
	firstPoll   = 100 * time.Millisecond
	slowestPoll = 2 * time.Second
)

// Exchange does one thing that the user asked for, as the principal. An error means that no message
// was sent, and that the viewer was shown nothing; a refusal is shown as a Problem.
func (s Service) Exchange(ctx context.Context, p *access.Principal, to Agent, in Input, viewer Viewer) error {
	x := exchange{Service: s, to: to, caller: pipeline.Caller{
		Principal: p, Via: "playground", Session: readSession(in.Session),
	}}
	if in.Action == Send {
		if in.Turn = (Turn{}); in.Unsettled && in.TaskID != "" && !x.awaitsMessage(ctx, in) {
			in.TaskID = ""
		}
	}
	request, err := in.encode()
	if err != nil {
		return err
	}
	x.answer = newTranscript(in, viewer)
	if request.parts != nil {
		viewer.Asked(request.parts)
		viewer.Progressed(x.answer.progress)
	}
	x.caller.FollowUp = in.Action == Cancel
	problem := x.call(ctx, request)
	if problem == nil && in.Action == Send && !in.Stream {
		problem = x.follow(ctx, in.Dialect)
	}
	x.answer.finish(problem, in.Action == Send)
	return nil
}

// exchange is one action of the user's, which may take several calls.
type exchange struct {
	Service
	to     Agent
	caller pipeline.Caller
	answer *transcript
}

// encoded is a request in its dialect, with the parts of its message if it has one.
type encoded struct {
	pipeline.Request
	operation          wire.Operation
	method, path, body string
	parts              []*a2a.Part
}

func (in Input) encode() (encoded, error) {
	operation, params, parts, err := in.call()
	if err != nil {
		return encoded{}, err
	}
	out, err := wire.EncodeRequest(in.Dialect, operation, nil, params, "")
	if err != nil {
		return encoded{}, fault.New(fault.InvalidInput,
			"That cannot be sent in %s: %s", in.Dialect, wire.AsError(err).Message)
	}
	return encoded{
		Request: pipeline.NewRequest(in.Dialect, out), operation: operation,
		method: out.Method, path: out.URL(&url.URL{}).String(), body: string(out.Body), parts: parts,
	}, nil
}

// call makes one call, and shows both sides of it.
func (x exchange) call(ctx context.Context, request encoded) (problem error) {
	shown := request.Header.Clone()
	maps.Copy(shown, x.caller.Session)
	x.answer.viewer.Raw(string(request.operation), request.method+" "+x.to.URL+request.path+"\n"+headerLines(shown))
	x.answer.viewer.Raw("", request.body)
	x.answer.headShown = false
	for f, err := range x.Pipeline.Do(ctx, x.caller, x.to.Address, request.Request) {
		x.answer.progress.Session = writeSession(x.caller.Session)
		if problem = x.answer.read(f, err); problem != nil && f.Streamed {
			break
		}
	}
	return problem
}

// follow polls the turn's task until it rests, or the user leaves.
func (x exchange) follow(ctx context.Context, dialect wire.Dialect) error {
	x.caller.FollowUp = true
	for pause := firstPoll; x.answer.underWay; pause = min(2*pause, slowestPoll) {
		if !wait.Sleep(ctx, pause) {
			return ctx.Err()
		}
		request, err := Input{Action: Check, Dialect: dialect, Conversation: x.answer.progress.Conversation}.encode()
		if err == nil {
			err = x.call(ctx, request)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitsMessage asks whether the conversation's task can take another message. If that
// cannot be learned, a new task in the same context is the safe way on.
func (x exchange) awaitsMessage(ctx context.Context, in Input) bool {
	x.caller.FollowUp = true
	x.answer = newTranscript(in, unseen{})
	request, err := Input{Action: Check, Dialect: in.Dialect, Conversation: in.Conversation}.encode()
	return err == nil && x.call(ctx, request) == nil && x.answer.progress.TaskID != "" && !x.answer.underWay
}

// unseen is the viewer of a call that the page does not show.
type unseen struct{}

func (unseen) Asked([]*a2a.Part)   {}
func (unseen) Raw(string, string)  {}
func (unseen) Answered(Piece)      {}
func (unseen) Progressed(Progress) {}

// read shows a frame, and words an error so that it says whose it is.
func (t *transcript) read(f *agent.Frame, refusal error) (problem error) {
	if !t.headShown {
		t.showHead(f, refusal)
	}
	for payload := range f.Payloads() {
		title := ""
		if f.IsEventStream() {
			t.events++
			title = fmt.Sprint("Event ", t.events)
		}
		t.viewer.Raw(title, string(payload))
		result, err := f.Decode(payload)
		if problem = err; problem != nil {
			break
		}
		if event, ok := result.(a2a.Event); ok {
			t.add(event)
		}
	}
	switch told := wire.AsError(cmp.Or(refusal, problem)); {
	case refusal != nil && told.Refusal() != "":
		return fault.New(told.Refusal(), "Portico answered %s: %s", told.Refusal(), told.Message)
	case told.Refusal() == "":
		return agent.BadResponse("A2A error %d: %s", told.Code, told.Message)
	}
	return problem
}

func (t *transcript) showHead(f *agent.Frame, refusal error) {
	id := f.CallID().String()
	t.headShown, t.progress.CallID = true, cmp.Or(t.progress.CallID, id)
	header := http.Header{"Content-Type": {f.ContentType}, "X-Portico-Call-Id": {id}}
	maps.Copy(header, f.Header)
	if reason := wire.AsError(refusal).Refusal(); refusal != nil && reason != "" {
		header.Set("X-Portico-Error", string(reason))
	}
	t.viewer.Raw(fmt.Sprintf("%d %s", f.Status, http.StatusText(f.Status)), headerLines(header))
}

func headerLines(header http.Header) string {
	var lines strings.Builder
	_ = header.Write(&lines) // A Builder cannot fail.
	return strings.TrimSpace(strings.ReplaceAll(lines.String(), "\r\n", "\n"))
}
