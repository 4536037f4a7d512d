package pipeline

import (
	"cmp"
	"maps"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aevent"

	"portico/gateway/agent"
)

var errBrokenAnswer = agent.BadResponse("The agent's streamed answer broke off, or is out of order.")

// folded is one answer, made of the events of a stream.
type folded struct {
	task *a2a.Task
	// message joins all the messages, as Microsoft Agent Framework sends one for each token.
	message *a2a.Message
	// endsInMessage says that the task has not changed since a message said something.
	endsInMessage bool
}

func (f *folded) add(result any) (err error) {
	switch event := result.(type) {
	case *a2a.Message:
		f.addMessage(event)
	case *a2a.Task:
		f.task, f.endsInMessage = event, false
	case a2a.Event:
		ids := event.TaskInfo()
		task := cmp.Or(f.task, &a2a.Task{ID: ids.TaskID, ContextID: ids.ContextID})
		if f.task, err = a2aevent.ApplyShallowUpdate(task, event); err != nil {
			return errBrokenAnswer.Because(err)
		}
		f.endsInMessage = false
	default:
		return agent.BadResponse("The agent answered with neither a task nor a message.")
	}
	return nil
}

func (f *folded) addMessage(next *a2a.Message) {
	f.endsInMessage = f.endsInMessage || len(next.Parts) > 0
	if f.message == nil {
		f.message = next
		return
	}
	f.message.Parts = append(f.message.Parts, next.Parts...)
	f.message.ContextID = cmp.Or(f.message.ContextID, next.ContextID)
	if f.message.Metadata == nil {
		f.message.Metadata = map[string]any{}
	}
	maps.Copy(f.message.Metadata, next.Metadata)
}

// whole gives a task its messages as an artifact, unless they end a stream that left it unfinished.
func (f *folded) whole() (a2a.SendMessageResult, error) {
	switch {
	case f.task == nil && f.message == nil:
		return nil, errBrokenAnswer
	case f.message == nil:
		return f.task, nil
	case f.task == nil, f.endsInMessage && isUnderWay(f.task.Status.State):
		return f.message, nil
	}
	f.task.Artifacts = append(f.task.Artifacts, &a2a.Artifact{
		ID: a2a.ArtifactID(f.message.ID), Parts: f.message.Parts, Metadata: f.message.Metadata,
	})
	return f.task, nil
}

func isUnderWay(state a2a.TaskState) bool {
	return state == a2a.TaskStateSubmitted || state == a2a.TaskStateWorking
}
