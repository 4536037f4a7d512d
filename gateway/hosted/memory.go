package hosted

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/db"
)

// memory is what a conversation carries from turn to turn, besides its messages.
type memory struct {
	// Variables holds those that have been written; the rest have their defaults.
	Variables Variables `json:"variables,omitempty"`
	// Threads are keyed by [Tool.target].
	Threads map[string]thread `json:"threads,omitempty"`
	Window  window            `json:"window,omitzero"`
	// OutlivesTask says that the latest turn is a task of its own, whose end is not the conversation's.
	OutlivesTask bool `json:"outlivesTask,omitempty"`
}

// thread is where the next call of a tool continues.
type thread struct {
	ContextID string `json:"contextId,omitempty"`
	// TaskID is a task that waits for input.
	TaskID a2a.TaskID `json:"taskId,omitempty"`
	// Seen holds digests of that task's artifacts that were already passed on.
	Seen []string `json:"seen,omitempty"`
	// Session holds the conversation headers that the agent answered with.
	Session http.Header `json:"session,omitempty"`
}

func memoryOf(conversation db.Conversation) (memory, error) {
	remembered := memory{Threads: map[string]thread{}}
	if err := json.Unmarshal([]byte(conversation.Memory), &remembered); err != nil {
		return remembered, fmt.Errorf("read conversation %s: %w", conversation.ID, err)
	}
	return remembered, nil
}

// stateAfter is the state in which a turn leaves its task: the given one, unless the task is the whole conversation.
func (m *memory) stateAfter(turn a2a.TaskState) a2a.TaskState {
	if m.OutlivesTask {
		return turn
	}
	return a2a.TaskStateInputRequired
}

// write changes variables, unless they would no longer fit.
func (m *memory) write(changes Variables) error {
	changed := m.Variables.with(changes)
	if !changed.fit() {
		return a2a.NewError(a2a.ErrInvalidParams, fmt.Sprintf("A conversation's variables may take %d KiB in all. Use shorter values.", maxVariableBytes>>10))
	}
	m.Variables = changed
	return nil
}

// recall loads the conversation's memory, and writes the variables that came with the message.
func (t *turn) recall(conversation db.Conversation) (err error) {
	if t.memory, err = memoryOf(conversation); err != nil {
		return err
	}
	t.memory.OutlivesTask = t.agent.TaskPerTurn
	return t.memory.write(t.arrived)
}

func (t *turn) variables() Variables { return t.agent.Variables.with(t.memory.Variables) }
