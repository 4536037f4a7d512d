package pipeline

import (
	"context"
	"net/http"
	"time"

	"portico/gateway/access"
	"portico/gateway/credential"
	"portico/gateway/guardrail"
	"portico/gateway/limit"
	"portico/gateway/ownership"
	"portico/gateway/registry"
	"portico/gateway/trace"
	"portico/gateway/wire"
)

// Route is what the URL of a call over HTTP names.
type Route struct {
	Org, Tenant string
	Address
	// Path is what follows the agent's URL, still escaped.
	Path string
}

// Serve answers a call that came over HTTP.
func (s *Service) Serve(w http.ResponseWriter, r *http.Request, route Route) {
	if !s.enter(w, r, route, Caller{}) {
		panic(http.ErrAbortHandler) // A broken stream must not look like a finished one.
	}
}

// call is one request on its way through the steps. Each group of fields is
// filled in by the step that is named above it.
type call struct {
	*Service
	Route
	Caller
	ctx       context.Context
	cancel    context.CancelCauseFunc
	in        *http.Request
	out       output
	record    *trace.Record
	request   *wire.Request
	isRoute   bool
	wantsCard bool

	// authorize
	folder *access.Folder
	needed access.Permissions
	policy policy
	remote *registry.Callable
	local  *Local

	// readEnvelope
	memory      limit.Account
	closeStream func()

	// chooseEndpoint
	endpoint   *registry.Endpoint
	translator *wire.Translator

	// checkOwnership
	scope   ownership.Scope
	owned   ownership.Replies
	probing bool

	// screenRequest, screenReply
	report guardrail.Report
	screen *guardrail.Stream

	// resolveCredentials
	credentials credential.Credentials

	// send, askHosted
	reply    reply
	outbound wire.Outbound
	silence  *time.Timer

	// passStream: a verbatim stream changes only where it repeats one of the secrets.
	verbatim bool
	secrets  [][]byte
	// settled is set once the caller has been told that its task is at rest, and may hang up.
	settled bool
}

// policy is what remote and hosted agents have in common.
type policy struct {
	guardrails *guardrail.Set
	rateLimit  limit.Rate
	capture    bool
}

// enter runs one call from start to end. It returns false if the reply broke off.
func (s *Service) enter(w http.ResponseWriter, r *http.Request, route Route, caller Caller) (whole bool) {
	s.running.Add(1)
	defer s.running.Add(-1)
	c := &call{Service: s, Route: route, Caller: caller, in: r, out: output{ResponseWriter: w, patience: s.options.CallerTimeout}}
	c.out.memory = &c.memory
	c.ctx, c.cancel = context.WithCancelCause(r.Context())
	defer c.release()
	c.begin()
	whole = c.conclude(c.run())
	c.joinBurst() // net/http sends a small reply only once this returns.
	if !c.isIdlePoll() {
		c.Trace.Record(c.record)
	}
	return whole
}

func (c *call) begin() {
	now := time.Now()
	c.wantsCard = (c.in.Method == http.MethodGet || c.in.Method == http.MethodHead) && isCardPath(c.Path)
	c.request, c.isRoute = wire.NewRequest(c.in.Method, c.Path, c.in.URL.RawQuery, c.in.Header)
	if c.Parent.ID != 0 {
		c.record = c.Parent.NewRecord(now)
	} else {
		c.record = &trace.Record{ID: trace.NewID(now), StartedAt: now, Span: newSpan(c.in.Header.Get(traceparentHeader))}
	}
	c.record.FolderKey, c.record.Agent, c.record.Hosted, c.record.Via = c.FolderKey, c.Agent, c.Hosted, c.Via
	setOwnHeaders(c.out.Header(), c.record.ID)
	if c.in.ContentLength != 0 {
		// This also bounds how long the server discards the body of a refused call.
		_ = http.NewResponseController(c.out.ResponseWriter).SetReadDeadline(now.Add(c.options.CallerTimeout))
	}
}

func (c *call) release() {
	c.closeReply()
	c.cancel(nil)
	c.dropRequest()
	c.memory.Release()
	if c.closeStream != nil {
		c.closeStream()
	}
}
