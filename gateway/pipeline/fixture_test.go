package pipeline

import (
	"context"
	"io"
	"iter"
	"net/http"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/db"
	"portico/db/dbtest"
	"portico/gateway/access"
	"portico/gateway/agent"
	"portico/gateway/change"
	"portico/gateway/egress"
	"portico/gateway/fault"
	"portico/gateway/guardrail"
	"portico/gateway/trace"
	"portico/gateway/wire"
)

const megabyte = 1 << 20

var (
	ada     = &access.Principal{ID: "ada", Admin: true, Scopes: []string{access.ScopeA2A}}
	billing = Address{FolderKey: "finance", Agent: "billing"}
)

// rig is a pipeline with one agent. It stands in for access and for the agent's
// backend, and notes what each is asked, in order.
type rig struct {
	*Pipeline
	t       *testing.T
	agent   *agent.Agent
	steps   []string
	records []*trace.Record

	// fail holds the error of a step.
	fail map[string]error
	// replies are a whole reply, or the events of a stream.
	replies []string
	streams bool
	render  func(*agent.Frame) error

	call    *agent.Call
	sent    string
	revoke  func(error)
	watches int
}

func newRig(t *testing.T, replies ...string) *rig {
	r := &rig{t: t, replies: replies, fail: map[string]error{}}
	r.agent = &agent.Agent{ID: "billing", Dialects: []wire.Dialect{wire.JSONRPC03}, Backend: r}
	var err error
	r.Pipeline, err = New(Options{
		MaxBody: 4 * megabyte, MemoryBudget: 16 * megabyte, MaxJSONDepth: 16, MaxStreams: 1,
		CallerTimeout: time.Minute, SilenceTimeout: time.Minute,
	}, Deps{
		Hub: change.NewHub(dbtest.SQLite(t)), Access: r, Egress: &egress.Service{},
		Find: func(context.Context, *access.Folder, Address) (*agent.Agent, error) { return r.agent, r.step("find") },
		Record: func(record *trace.Record) {
			r.steps, r.records = append(r.steps, "record"), append(r.records, record)
		},
	})
	r.check(err)
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) step(name string) error {
	r.steps = append(r.steps, name)
	return r.fail[name]
}

// guard gives the agent a guardrail against the word "hunter2".
func (r *rig) guard(action guardrail.Action) {
	store, folder := dbtest.SQLite(r.t), &access.Folder{TenantID: "tenant"}
	r.check(store.Create(r.t.Context(), db.Tenant{ID: folder.TenantID, Name: "test"}))
	tenants, err := access.New(access.Options{}, access.Deps{DB: store, Hub: change.NewHub(store)})
	r.check(err)
	r.agent.Screen, err = (&guardrail.Service{Access: tenants}).Compile(r.t.Context(), folder,
		[]guardrail.Rule{{Kind: guardrail.Words, Action: action, Words: []string{"hunter2"}}})
	r.check(err)
}

func message(text string) *a2a.SendMessageRequest {
	return &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(text))}
}

// send calls with a token, as a door does.
func (r *rig) send(text string) iter.Seq2[*agent.Frame, error] {
	out, err := wire.EncodeRequest(wire.JSONRPC03, wire.SendMessage, nil, message(text), "")
	r.check(err)
	in := NewRequest(wire.JSONRPC03, out)
	in.Body = notedReader{in.Body, r}
	return r.Do(r.t.Context(), Caller{Authorization: "Bearer token"}, billing, in)
}

// drain gives all that the caller got, and the error that ended it.
func (r *rig) drain(text string) (got string, last error) {
	for f, err := range r.send(text) {
		r.steps, got, last = append(r.steps, "deliver"), got+string(f.Raw), err
	}
	return got, last
}

type notedReader struct {
	io.Reader
	rig *rig
}

func (n notedReader) Read(into []byte) (int, error) {
	n.rig.steps = append(n.rig.steps, "read")
	return n.Reader.Read(into)
}

func (r *rig) Authenticate(context.Context, string, string, string) (*access.Principal, error) {
	if err := r.step("authenticate"); err != nil {
		return nil, err
	}
	return ada, nil
}

func (r *rig) Renew(ctx context.Context, _ *access.Principal) (*access.Principal, error) {
	return r.Authenticate(ctx, "", "", "")
}

func (r *rig) FolderOfAgent(context.Context, *access.Principal, string) (*access.Folder, error) {
	return &access.Folder{}, r.step("authorize")
}

func (r *rig) WatchAgent(
	_ context.Context, _ *access.Principal, _, _ string, _ access.Permissions, end func(error),
) func() {
	r.revoke = end
	r.watches++
	return func() { r.watches-- }
}

func (r *rig) TenantNamed(context.Context, string) (access.Tenant, error) {
	return access.Tenant{}, nil
}

func (r *rig) Card(wire.Version) ([]byte, error) { return nil, fault.New(fault.NotFound, "No card.") }

func (r *rig) Admit(_ context.Context, call *agent.Call) (agent.Exchange, error) {
	r.call = call
	return r, r.step("admit")
}

func (r *rig) Send(ctx context.Context) iter.Seq2[*agent.Frame, error] {
	return func(yield func(*agent.Frame, error) bool) {
		r.sent = string(r.call.Request.Body)
		r.call.DropRequest()
		err := r.step("send")
		f := r.call.NewFrame(http.StatusOK, wire.JSONType)
		if r.streams {
			f.Streamed, f.ContentType = true, wire.EventStreamType
		}
		for _, reply := range r.replies {
			if err != nil || ctx.Err() != nil {
				break
			}
			f.Foreign = r.render != nil
			f.SetData([]byte(reply))
			if !yield(&f, f.Charge(ctx)) {
				return
			}
		}
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (r *rig) Commit(context.Context, *agent.Frame) error { return r.step("commit") }

func (r *rig) Render(f *agent.Frame) error {
	if r.render != nil {
		return r.render(f)
	}
	return r.step("render")
}

func result(json string) string { return `{"jsonrpc":"2.0","id":"1","result":` + json + `}` }

func task(state string) string {
	return result(`{"kind":"task","id":"t","contextId":"c","status":{"state":"` + state + `"}}`)
}

func status(state string) string {
	return result(`{"kind":"status-update","taskId":"t","contextId":"c","status":{"state":"` + state + `"}}`)
}

func chunk(text string) string {
	return result(`{"kind":"artifact-update","taskId":"t","contextId":"c",` +
		`"artifact":{"artifactId":"a","parts":[{"kind":"text","text":"` + text + `"}]}}`)
}

func reply(text string) string {
	return result(`{"kind":"message","messageId":"m","role":"agent","parts":[{"kind":"text","text":"` + text + `"}]}`)
}
