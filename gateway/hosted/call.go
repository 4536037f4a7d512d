package hosted

import (
	"context"
	"iter"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/access"
	"portico/gateway/limit"
	"portico/gateway/pipeline"
	"portico/gateway/wire"
)

// call is one request to one agent, which the pipeline has authorized and screened.
type call struct {
	*Service
	agent     *deployed
	principal *access.Principal
	parent    pipeline.Parent
	chain     chain
	// fail marks the request's trace as failed. A turn, which may outlive the request, must not use it.
	fail func(error)
	// account and loaded are the request's too.
	account *limit.Account
	loaded  allowance
}

func (s *Service) host(ctx context.Context, folder *access.Folder, releaseID string) (*pipeline.Local, error) {
	agent, err := s.lookup(ctx, folder.ID, releaseID)
	if err != nil {
		return nil, err
	}
	return agent.local, nil
}

func (s *Service) localOf(agent *deployed) (*pipeline.Local, error) {
	guardrails, err := s.Guardrail.Compile(agent.folder, agent.Guardrails)
	begin := func(ctx context.Context, in *pipeline.LocalCall) *call {
		return &call{
			Service: s, agent: agent, principal: in.Principal, parent: in.Parent, chain: chainTo(ctx, agent),
			fail: in.Fail, account: in.Memory, loaded: allowance{share: &in.Memory.Loaded},
		}
	}
	return &pipeline.Local{
		ID: agent.ID, Name: agent.Name, Guardrails: guardrails, RateLimit: agent.RateLimit, CaptureContent: agent.CaptureContent,
		Card: func(version string) ([]byte, error) { return agent.cards.forVersion(version), nil },
		Answer: func(ctx context.Context, in *pipeline.LocalCall) (any, error) {
			return begin(ctx, in).answer(ctx, in.Operation, in.Params)
		},
		Stream: func(ctx context.Context, in *pipeline.LocalCall) iter.Seq2[a2a.Event, error] {
			if subscription, ok := in.Params.(*a2a.SubscribeToTaskRequest); ok {
				return orRefusal(begin(ctx, in).subscribe(ctx, subscription.ID))
			}
			return orRefusal(begin(ctx, in).stream(ctx, in.Params.(*a2a.SendMessageRequest)))
		},
	}, err
}

func (c *call) answer(ctx context.Context, operation wire.Operation, params any) (any, error) {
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
	if operation.IsPush() {
		return nil, errNoPush
	}
	return nil, a2a.NewError(a2a.ErrUnsupportedOperation, "A hosted agent has no extended card. Its public card says everything.")
}

func orRefusal(events iter.Seq2[a2a.Event, error], err error) iter.Seq2[a2a.Event, error] {
	if err != nil {
		return func(yield func(a2a.Event, error) bool) { yield(nil, err) }
	}
	return events
}
