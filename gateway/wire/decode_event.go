package wire

import (
	"cmp"
	"errors"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// decoder reads the bodies of one dialect.
type decoder struct {
	dialect Dialect
	// verbatim leaves data parts and metadata as bytes, which only a [writer] can use.
	verbatim bool
}

// converter turns loose values into a2a-go's types. It keeps its first error,
// so that a whole tree is checked once.
type converter struct {
	decoder
	// sender is the role of a message that states none.
	sender a2a.MessageRole
	err    error
}

func (c *converter) fail(problem string) {
	if c.err == nil {
		c.err = errors.New(problem)
	}
}

// event goes by an object's members, since 0.3 agents leave out its kind.
func (c *converter) event(o *looseObject) a2a.Event {
	if inner := cmp.Or(o.Result, o.Task, o.Message, o.Msg, o.StatusUpdate, o.ArtifactUpdate); inner != nil {
		return c.event(inner)
	}
	switch {
	case o.Artifact != nil:
		return &a2a.TaskArtifactUpdateEvent{
			TaskID: a2a.TaskID(o.TaskID), ContextID: o.ContextID, Artifact: c.artifact(o.Artifact),
			Append: o.Append, LastChunk: o.LastChunk, Metadata: c.metadata(o.Metadata),
		}
	case o.Status != nil && o.ID != "":
		return c.task(o)
	case o.Status != nil && o.TaskID != "":
		return &a2a.TaskStatusUpdateEvent{
			TaskID: a2a.TaskID(o.TaskID), ContextID: o.ContextID, Status: c.status(o.Status),
			Metadata: c.metadata(o.Metadata),
		}
	case o.MessageID != "" || o.Parts != nil || o.Content != nil:
		return c.wholeMessage(o)
	}
	c.fail("it is no message, task or update")
	return nil
}

func (c *converter) task(o *looseObject) *a2a.Task {
	task := &a2a.Task{ID: a2a.TaskID(o.ID), ContextID: o.ContextID, Metadata: c.metadata(o.Metadata)}
	if o.Status != nil {
		task.Status = c.status(o.Status)
	}
	for i := range o.Artifacts {
		task.Artifacts = append(task.Artifacts, c.artifact(&o.Artifacts[i]))
	}
	for i := range o.History {
		task.History = append(task.History, c.message(&o.History[i]))
	}
	return task
}

func (c *converter) status(s *looseStatus) a2a.TaskStatus {
	status := a2a.TaskStatus{State: ParseState(string(s.State)), Timestamp: parseTime(s.Timestamp)}
	if message := cmp.Or(s.Message, s.Update); message != nil {
		status.Message = c.message(message)
	}
	return status
}

// parseTime takes a time without a zone, which Python agents send, for UTC.
func parseTime(text string) *time.Time {
	if text == "" {
		return nil
	}
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05"} {
		if parsed, err := time.Parse(layout, text); err == nil {
			return new(parsed.UTC())
		}
	}
	return nil
}

func (c *converter) artifact(a *looseArtifact) *a2a.Artifact {
	return &a2a.Artifact{
		ID: a2a.ArtifactID(a.ArtifactID), Name: a.Name, Description: a.Description,
		Parts: c.parts(a.Parts), Extensions: a.Extensions, Metadata: c.metadata(a.Metadata),
	}
}

var roles = map[scalar]a2a.MessageRole{
	"user": a2a.MessageRoleUser, "ROLE_USER": a2a.MessageRoleUser, "1": a2a.MessageRoleUser,
	"agent": a2a.MessageRoleAgent, "ROLE_AGENT": a2a.MessageRoleAgent, "2": a2a.MessageRoleAgent,
}

func (c *converter) message(o *looseObject) *a2a.Message {
	message := &a2a.Message{
		ID: o.MessageID, TaskID: a2a.TaskID(o.TaskID), ContextID: o.ContextID, Role: cmp.Or(roles[o.Role], c.sender),
		Parts: c.parts(append(o.Parts, o.Content...)), Extensions: o.Extensions, Metadata: c.metadata(o.Metadata),
	}
	for _, id := range o.ReferenceTaskIDs {
		message.ReferenceTasks = append(message.ReferenceTasks, a2a.TaskID(id))
	}
	return message
}

// wholeMessage reads a message that is a whole request or reply, and so must
// say something.
func (c *converter) wholeMessage(o *looseObject) *a2a.Message {
	message := c.message(o)
	if len(message.Parts) == 0 && (c.sender == a2a.MessageRoleUser || len(message.Metadata) == 0) {
		c.fail("the message has no parts")
	}
	return message
}
