package agent

import (
	"context"
	"iter"
	"time"

	"portico/gateway/access"
	"portico/gateway/guardrail"
	"portico/gateway/wire"
)

// Agent is ready to be called. It is shared between calls: never change it.
type Agent struct {
	ID, Name string
	Policy   Policy
	// Screen holds the policy's guardrails, compiled. It is nil if there are none.
	Screen   *guardrail.Set
	Inactive bool
	// Changed is when it was last saved, which dates its card.
	Changed time.Time
	// Needs is what a caller must hold in the agent's folder. Its card takes only being there.
	Needs access.Permissions
	// Dialects are those that it speaks itself.
	Dialects []wire.Dialect
	// AnyDialect says that it is served in the others too.
	AnyDialect bool
	// NoPush, if set, answers every request for push notifications.
	NoPush  error
	Backend Backend
}

// Backend is what differs between the kinds of agent. Errors are a *fault.Error,
// a *wire.Error or one of a2a-go's.
type Backend interface {
	// Card gives the card for A2A-Version exactly as the caller stated it.
	Card(stated wire.Version) ([]byte, error)
	// Admit refuses a request that has been read, or decides how it will be sent.
	// The request has not been screened yet.
	Admit(context.Context, *Call) (Exchange, error)
}

// Exchange is one admitted request and its reply.
type Exchange interface {
	// Send gives the whole reply as one frame, or each piece of a stream. An error ends it.
	Send(context.Context) iter.Seq2[*Frame, error]
	// Commit makes an inspected frame the caller's. It hides what the caller may not
	// see, and returns once the ids that the frame gives are on disk.
	Commit(context.Context, *Frame) error
	// Render puts a screened frame in the caller's dialect.
	Render(*Frame) error
}
