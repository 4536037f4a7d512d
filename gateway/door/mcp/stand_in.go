package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"portico/gateway/agent"
	"portico/gateway/catalog"
	"portico/gateway/door"
	"portico/gateway/fault"
	"portico/gateway/wire"
)

// An agent that works in silence, or answers with a message, gives no task id for a client to come back with.
// Portico then gives one that stands in, waits on, and stores the outcome where any replica finds it.
const (
	standInPrefix = "portico-waiting-"
	// standInLifetime bounds the wait for the agent, and then the keeping of its answer.
	standInLifetime = time.Hour
	// beatsPerWait sets the pace at which the waiting replica shows that it lives, and looks for a cancellation.
	beatsPerWait = 15
	lostAfter    = time.Minute
)

var (
	errNoStandIn = fault.New(fault.NotFound,
		"Portico has no answer under this taskId: it is unknown, over an hour old, or was lost in a restart. "+
			"The agent may have done the work. Ask it before you send the message again.")
	errStandInTakesNoMessage = fault.New(fault.Conflict,
		"This taskId takes no message. Call get_task with it, and go on as its result says.")
	errWaitedTooLong = fault.New(fault.AgentUnreachable, "The agent gave no answer within an hour.")
)

// standIn is what is stored under such an id. The agent's own task may have a result too, once it is at rest.
type standIn struct {
	Beat   time.Time       `json:"beat"`
	TaskID a2a.TaskID      `json:"taskId,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
}

func (s standIn) waiting() bool { return s.TaskID == "" && s.Result == nil }

func isStandIn(id a2a.TaskID) bool { return strings.HasPrefix(string(id), standInPrefix) }

func (b *toolbox) standInKeys(entry catalog.Entry, id a2a.TaskID) (state, cancellation door.ThreadKey) {
	return b.KeyOf(entry.Address, "stand-in", string(id)), b.KeyOf(entry.Address, "cancellation", string(id))
}

// inTime gives the result of work or, just after the turn's own wait has passed without one, an id that stands in.
func (b *toolbox) inTime(
	ctx context.Context, entry catalog.Entry, work func(context.Context) *sdk.CallToolResult,
) *sdk.CallToolResult {
	detached, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	done := make(chan *sdk.CallToolResult, 1)
	go func() {
		var result *sdk.CallToolResult
		defer func() { stop(nil); done <- result }()
		defer recoverInto(&result)
		result = work(detached)
	}()
	select {
	case result := <-done:
		return result
	case <-ctx.Done():
		stop(context.Cause(ctx))
		return <-done
	case <-time.After(b.MCPWait + b.MCPWait/beatsPerWait):
	}
	id := a2a.TaskID(standInPrefix + rand.Text())
	key, _ := b.standInKeys(entry, id)
	if err := b.RememberFor(ctx, key, standIn{Beat: time.Now()}, standInLifetime); err != nil {
		defer context.AfterFunc(ctx, func() { stop(context.Cause(ctx)) })()
		return <-done // There is nowhere to leave the answer, and the client may yet wait for it.
	}
	b.Extend()
	go b.waitOn(context.WithoutCancel(ctx), entry, id, done, stop)
	return b.resultOf(entry, door.Reply{State: a2a.TaskStateWorking, TaskID: id})
}

func (b *toolbox) waitOn(
	ctx context.Context, entry catalog.Entry, id a2a.TaskID, done <-chan *sdk.CallToolResult, stop func(error),
) {
	defer b.End()
	defer time.AfterFunc(standInLifetime, func() { stop(errWaitedTooLong) }).Stop()
	beats := time.NewTicker(min(b.MCPWait/beatsPerWait, lostAfter/4))
	defer beats.Stop()
	key, cancellation := b.standInKeys(entry, id)
	for state, canceled := (standIn{}), false; state.waiting(); {
		select {
		case result := <-done:
			if canceled && result.IsError {
				result = b.resultOf(entry, door.Reply{State: a2a.TaskStateCanceled, TaskID: id})
			}
			state = standInFor(result)
		case state.Beat = <-beats.C:
			if asked, _ := b.Recall(ctx, cancellation, new(bool)); asked { // After a failure, the next beat looks again.
				canceled = true
				stop(context.Canceled)
			}
		}
		if err := b.RememberFor(ctx, key, state, standInLifetime); err != nil {
			slog.Warn("The state of a slow MCP call could not be stored", "error", err)
		}
	}
}

func standInFor(result *sdk.CallToolResult) (state standIn) {
	out, _ := result.StructuredContent.(outcome)
	if !isStandIn(out.TaskID) {
		state.TaskID = out.TaskID
	}
	underWay := out.State == wire.StateName(a2a.TaskStateWorking) || out.State == wire.StateName(a2a.TaskStateSubmitted)
	if state.TaskID == "" || !underWay {
		var err error
		if state.Result, err = json.Marshal(result); err != nil {
			return standInFor(failure(err, outcome{}))
		}
	}
	return state
}

// followStandIn answers a tool that names such an id. Without a result, it has put the agent's own id in the turn.
func (b *toolbox) followStandIn(
	ctx context.Context, tool string, entry catalog.Entry, turn *door.Turn,
) (*sdk.CallToolResult, error) {
	if entry.Access != catalog.Allowed {
		return nil, b.Advise(entry, errNoStandIn)
	}
	state, err := b.awaitStandIn(ctx, entry, turn.Thread.TaskID, tool == cancelTool.Name)
	switch {
	case err != nil:
		return nil, err
	case state.TaskID != "" && (tool != getTool.Name || state.Result == nil):
		turn.Thread.TaskID = state.TaskID
		return nil, nil //nolint:nilnil // The turn goes to the agent.
	case tool == b.askTool:
		return nil, errStandInTakesNoMessage
	case state.waiting():
		return b.resultOf(entry, door.Reply{State: a2a.TaskStateWorking, TaskID: turn.Thread.TaskID}), nil
	}
	var result sdk.CallToolResult
	err = json.Unmarshal(state.Result, &result)
	return &result, err
}

// awaitStandIn waits as long as get_task does for a task.
func (b *toolbox) awaitStandIn(
	ctx context.Context, entry catalog.Entry, id a2a.TaskID, cancels bool,
) (state standIn, err error) {
	key, cancellation := b.standInKeys(entry, id)
	until := time.Now().Add(b.MCPWait / readsPerWait)
	err = agent.AwaitTask(ctx, func() (bool, error) {
		found, err := b.Recall(ctx, key, &state)
		switch {
		case err != nil:
		case !found || state.waiting() && time.Since(state.Beat) > lostAfter:
			err = errNoStandIn
		case cancels && state.waiting():
			cancels, err = false, b.RememberFor(ctx, cancellation, true, standInLifetime)
		}
		return state.waiting() && time.Now().Before(until), err
	})
	return state, err
}
