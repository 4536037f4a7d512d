package pipeline

import (
	"context"
	"iter"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/access"
	"portico/gateway/guardrail"
	"portico/gateway/limit"
	"portico/gateway/wire"
)

// Host finds the agents that Portico runs itself. It is on the path of every
// call to one, and gives access.ErrNotFound for an unknown release id.
type Host func(ctx context.Context, folder *access.Folder, releaseID string) (*Local, error)

// SetHost plugs hosted agents in. Call it before serving.
func (s *Service) SetHost(host Host) { s.host = host }

// Local is a hosted agent as the pipeline sees it. Errors are a *fault.Error, a
// *wire.Error or one of a2a-go's.
type Local struct {
	ID, Name       string
	Guardrails     *guardrail.Set
	RateLimit      limit.Rate
	CaptureContent bool
	// Card gives the card for A2A-Version exactly as the caller stated it.
	Card func(version string) ([]byte, error)
	// Answer gives the result of an operation that does not stream.
	Answer func(context.Context, *LocalCall) (any, error)
	// Stream gives the events of one that does. An error before the first event
	// is a plain refusal. After that, a nil event keeps the line alive.
	Stream func(context.Context, *LocalCall) iter.Seq2[a2a.Event, error]
}

// LocalCall is an authorized and screened request to a hosted agent.
type LocalCall struct {
	Principal *access.Principal
	Folder    *access.Folder
	// Parent nests further records under this call's. It may outlive the call.
	Parent    Parent
	Dialect   wire.Dialect
	Operation wire.Operation
	// Params is a2a-go's request type for the operation.
	Params any
	// Fail marks the call's trace as failed though a result is returned. Call it
	// only from within Answer or Stream.
	Fail func(error)
	// Memory is the call's part of the budget. Its Request covers the decoded
	// Params, and its Loaded is for what the agent reads to answer.
	Memory *limit.Account
}
