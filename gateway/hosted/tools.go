package hosted

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/fault"
	"portico/gateway/model"
	"portico/gateway/wire"
)

// maxFileBytes bounds the files that tools return in one turn, as they are encoded.
const maxFileBytes = 24 << 20

// minResultBytes of a tool's result reach the model, however small the history budget.
const minResultBytes = 32 << 10

// functions offers the agent's tools to the model. One whose agent is gone stays
// on offer, so that its call fails with the reason.
func (t *turn) functions(ctx context.Context) []model.Tool {
	var functions []model.Tool
	for _, tool := range t.agent.Tools {
		description := "This agent is not available now."
		if peer, err := t.peerOf(ctx, t.agent.folder.TenantID, tool); err == nil {
			description = peer.description
		}
		functions = append(functions, model.Tool{Name: tool.Name, Description: description, Arguments: []model.Argument{{
			Name: "message", Description: "What to say to this agent. It does not see the conversation, so include all that it needs.",
		}}})
	}
	return functions
}

// runTools answers each call, with its result or its error. Built-in tools run
// first, so that the agents are sent the variables that those set.
func (t *turn) runTools(ctx context.Context, calls []model.ToolCall) transcript {
	results := make(transcript, len(calls))
	answer := func(i int, text string, err error) {
		if err != nil {
			text = "Error: " + wire.AsError(err).Message
		}
		results[i] = model.Message{Role: model.RoleTool, ToolCallID: calls[i].ID, Text: clip(text, max(t.HistoryBytes/2, minResultBytes))}
	}
	delegations := make([]*delegation, len(calls))
	for i, call := range calls {
		var text string
		var err error
		if callsAnAgent(call) {
			delegations[i], err = t.prepare(ctx, call)
		} else {
			text, err = t.runBuiltIn(call)
		}
		answer(i, text, err)
	}
	t.delegateAll(ctx, slices.DeleteFunc(slices.Clone(delegations), func(d *delegation) bool { return d == nil }))
	for i, done := range delegations {
		if done != nil {
			text, err := t.absorb(ctx, done)
			answer(i, text, err)
		}
	}
	return results
}

func (t *turn) prepare(ctx context.Context, call model.ToolCall) (*delegation, error) {
	at := slices.IndexFunc(t.agent.Tools, func(tool Tool) bool {
		return model.FunctionName(tool.Name) == model.FunctionName(call.Name)
	})
	if at < 0 {
		return nil, fault.New(fault.NotFound, "There is no tool named %.80q.", call.Name)
	}
	var arguments struct{ Message string }
	if json.Unmarshal([]byte(call.Arguments), &arguments) != nil || strings.TrimSpace(arguments.Message) == "" {
		return nil, fault.New(fault.InvalidInput, `The arguments must be a JSON object whose "message" is text.`)
	}
	if !t.chain.spend() {
		return nil, fault.New(fault.LoopDetected, "This turn has used its %d tool calls. Answer with what you have.", maxToolCalls)
	}
	peer, err := t.peerOf(ctx, t.agent.folder.TenantID, t.agent.Tools[at])
	if err == nil && peer.hosted != nil {
		err = t.chain.admit(peer.hosted)
	}
	if err != nil {
		return nil, err
	}
	return &delegation{call: t.call, tool: t.agent.Tools[at], peer: peer, text: arguments.Message, conversationID: t.conversation.ContextID}, nil
}

// delegateAll runs the calls side by side, but for those that continue one context, which run in order.
func (t *turn) delegateAll(ctx context.Context, delegations []*delegation) {
	variables := t.variables()
	var running sync.WaitGroup
	for i, d := range delegations {
		d.done = make(chan struct{})
		previous := d.follows(delegations[:i])
		if previous == nil {
			d.thread = t.memory.Threads[d.tool.target()]
		}
		running.Go(func() {
			defer close(d.done)
			defer recoverInto(&d.err)
			if previous != nil && d.stateful() {
				<-previous.done
				d.thread = previous.thread
			}
			d.result, d.err = d.run(ctx, variables)
		})
	}
	running.Wait()
	for _, d := range delegations {
		delete(t.memory.Threads, d.tool.target())
	}
	for _, d := range delegations {
		if d.stateful() || d.thread.TaskID != "" {
			t.memory.Threads[d.tool.target()] = d.thread
		}
	}
}

// follows finds the last earlier call of the same tool, or of another that has the same context.
func (d *delegation) follows(earlier []*delegation) *delegation {
	for _, other := range slices.Backward(earlier) {
		if other.tool.Name == d.tool.Name || d.sharesContext() && other.peer.id == d.peer.id {
			return other
		}
	}
	return nil
}

// absorb takes a finished call's variables and files into the conversation, and gives its text for the model.
func (t *turn) absorb(ctx context.Context, d *delegation) (string, error) {
	if d.err != nil {
		return "", d.err
	}
	changes := Variables{}
	for remote, local := range d.tool.OutputVariables {
		if value, sent := d.result.context.Variables[remote]; sent {
			changes[local] = value
		}
	}
	notes := []string{d.result.text}
	if err := t.memory.write(changes); err != nil {
		notes = append(notes, "[The agent's variables were too large to keep.]")
	}
	for _, file := range d.result.files {
		notes = append(notes, t.keepFile(ctx, file))
	}
	return paragraphs(notes...), nil
}

func (t *turn) keepFile(ctx context.Context, file *a2a.Part) string {
	artifact := &a2a.Artifact{ID: a2a.NewArtifactID(), Name: file.Filename, Parts: a2a.ContentParts{file}}
	size := len(encode(artifact))
	if t.fileBytes+size > maxFileBytes {
		return "[The file " + encode(fileName(file)) + " is too large to pass on to the user.]"
	}
	if t.held.add(ctx, heldCopies*int64(size)) != nil {
		return "[The file " + encode(fileName(file)) + " could not be passed on to the user, as Portico is overloaded.]"
	}
	t.files, t.fileBytes = append(t.files, artifact), t.fileBytes+size
	content, _ := textOf(file) // The user gets the file even if the model cannot read it.
	return paragraphs("[The file "+encode(fileName(file))+" is attached to your reply.]", content)
}
