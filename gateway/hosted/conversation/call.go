package conversation

import (
	"bytes"
	"context"
	"iter"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/access"
	"portico/gateway/agent"
	"portico/gateway/hosted"
	"portico/gateway/hosted/tool"
	"portico/gateway/wire"
)

var keepAlive = wire.Event{Raw: []byte(wire.KeepAlive)}

// backend answers in this process. It keeps conversations private itself, and needs no credentials.
type backend struct {
	*Service
	agent *hosted.Deployed
}

// Lookup finds an agent for a call, from memory. It checks no permission, and
// gives [access.ErrNotFound] if there is no such agent.
func (s *Service) Lookup(ctx context.Context, folder *access.Folder, releaseID string) (*agent.Agent, error) {
	return s.agents.Get(ctx, agentKey{folder.ID, strings.ToLower(releaseID)})
}

func (s *Service) load(ctx context.Context, key agentKey) (*agent.Agent, error) {
	d, err := s.Hosted.Lookup(ctx, key.folderID, key.releaseID)
	if err != nil {
		return nil, err
	}
	screen, err := s.Guardrail.Compile(ctx, d.Folder, d.Guardrails)
	return &agent.Agent{
		ID: d.ID, Name: d.Name, Screen: screen, Dialects: wire.Dialects(), AnyDialect: true, Backend: backend{s, d},
		NoPush: errNoPush, Policy: d.Policy, Changed: d.DeployedAt,
	}, err
}

func (b backend) Card(stated wire.Version) ([]byte, error) {
	return b.agent.Card(stated), nil
}

func (b backend) Admit(ctx context.Context, in *agent.Call) (agent.Exchange, error) {
	if in.Request.Operation == "" {
		return nil, wire.Errorf(wire.CodeMethodNotFound, "%.60q is not a method of A2A.", in.Request.Method)
	}
	in.Decodes = true
	return &call{
		Service: b.Service, agent: b.agent, principal: in.Principal, parent: in.AsParent(), chain: tool.ChainTo(ctx, b.agent),
		in: in, loaded: allowance{share: &in.Memory.Loaded},
	}, nil
}

// call is one request to one agent, which the pipeline has authorized and screened.
type call struct {
	*Service
	agent     *hosted.Deployed
	principal *access.Principal
	parent    agent.Parent
	chain     tool.Chain
	// in and loaded are the request's. A turn, which may outlive it, must not use them.
	in     *agent.Call
	loaded allowance
}

// Commit and Render have nothing to do: the frames are Portico's own, in the caller's dialect.
func (*call) Commit(context.Context, *agent.Frame) error { return nil }
func (*call) Render(*agent.Frame) error                  { return nil }

func (c *call) Send(ctx context.Context) iter.Seq2[*agent.Frame, error] {
	return func(yield func(*agent.Frame, error) bool) {
		if !c.in.Request.Operation.Streams() {
			yield(c.wholeReply(ctx))
			return
		}
		events, err := c.openStream(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		c.in.DropRequest()
		// The stream starts with its first event, as an error before that is a plain refusal.
		f := c.in.NewFrame(http.StatusOK, wire.EventStreamType)
		f.Streamed = true
		for event, err := range events {
			if err == nil {
				err = c.encodeEvent(ctx, &f, event)
			}
			if !yield(&f, err) || err != nil {
				return
			}
		}
	}
}

func (c *call) wholeReply(ctx context.Context) (*agent.Frame, error) {
	defer c.loaded.release()
	result, err := c.answer(ctx)
	if err == nil && c.in.Request.Operation.Sends() { // The caller may have lost access while the turn ran.
		err = c.checkAccess(ctx)
	}
	if err != nil {
		return nil, err
	}
	answer, err := c.in.Request.Answer(result)
	c.in.Record.Contacted, c.in.Record.Timings.FirstEvent = true, c.in.Record.Elapsed()
	if err != nil {
		return nil, err
	}
	c.in.DropRequest()
	f := c.in.NewFrame(answer.Status, answer.ContentType)
	f.SetData(answer.Body)
	return &f, f.Charge(ctx)
}

func (c *call) answer(ctx context.Context) (any, error) {
	params, err := c.in.Decode()
	if err != nil {
		return nil, err
	}
	switch request := params.(type) {
	case *a2a.SendMessageRequest:
		return c.send(ctx, request)
	case *a2a.GetTaskRequest:
		return c.get(ctx, request)
	case *a2a.ListTasksRequest:
		return c.list(ctx, request)
	case *a2a.CancelTaskRequest:
		return c.cancel(ctx, request.ID)
	}
	return nil, a2a.NewError(a2a.ErrUnsupportedOperation,
		"A hosted agent has no extended card. Its public card says everything.")
}

func (c *call) checkAccess(ctx context.Context) error {
	return c.Access.Recheck(ctx, c.principal, c.agent.Folder.Key, c.agent.ID, access.FolderAccess)
}

func (c *call) openStream(ctx context.Context) (iter.Seq2[a2a.Event, error], error) {
	params, err := c.in.Decode()
	if err != nil {
		return nil, err
	}
	if subscription, ok := params.(*a2a.SubscribeToTaskRequest); ok {
		return c.subscribe(ctx, subscription.ID)
	}
	return c.stream(ctx, params.(*a2a.SendMessageRequest))
}

// encodeEvent takes a nil event for one that keeps the line alive.
func (c *call) encodeEvent(ctx context.Context, f *agent.Frame, event a2a.Event) (err error) {
	if f.Event = keepAlive; event == nil {
		return nil
	}
	c.in.Record.Contacted = true
	if f.Raw, err = c.in.Request.AnswerEvent(event); err != nil {
		return err
	}
	f.Data = bytes.TrimSpace(bytes.TrimPrefix(f.Raw, []byte("data:"))) // Portico's own events have one line.
	return f.Charge(ctx)
}
