package conversation

import (
	"context"
	"encoding/base64"
	"errors"
	"iter"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/db"
	"portico/gateway/hosted"
	"portico/gateway/trace"
)

// followed is the turn numbered conversation.Turn. Its feed is nil unless it runs here.
type followed struct {
	conversation db.Conversation
	feed         *feed
}

// listener hears a turn's text, and each of its own ticks, on the goroutine that awaits the turn.
type listener struct {
	// onText is nil if only the turn's end is wanted.
	onText func(string)
	ticks  <-chan time.Time
	onTick func()
}

func (s *Service) latest(conversation db.Conversation) followed {
	if t := s.turnOf(conversation); t != nil {
		return followed{conversation, t.feed}
	}
	return followed{conversation: conversation}
}

// await gives the listener the turn's text from its start, and returns the task as the turn leaves it.
func (c *call) await(ctx context.Context, turn followed, to listener) (*a2a.Task, error) {
	outcome, err := c.follow(ctx, turn, to)
	if err != nil {
		return nil, err
	}
	if failure := hosted.FailureOf(outcome.Reply); failure != nil {
		c.in.NoteError(failure, trace.AgentError)
	}
	return taskAfter(turn.conversation, outcome), nil
}

func (c *call) follow(ctx context.Context, turn followed, to listener) (db.Turn, error) {
	if turn.feed == nil {
		return c.poll(ctx, turn.conversation, to)
	}
	outcome, err := turn.feed.follow(ctx, to)
	switch {
	case errors.Is(err, errOvertaken):
		return c.outcome(ctx, turn.conversation)
	case err != nil:
		return outcome, err
	}
	return outcome, c.loaded.add(ctx, heldCopies*outcomeSize(outcome))
}

// outcomeSize is what a follower keeps alive, and encodes, of a turn that ran here.
func outcomeSize(outcome db.Turn) int64 {
	size := len(outcome.Reply.Parts[0].Text())
	for _, file := range outcome.Files {
		size += base64.StdEncoding.EncodedLen(len(file.Parts[0].Raw()))
	}
	return int64(size)
}

// poll follows, through the database, a turn that has ended or runs on another replica.
func (c *call) poll(ctx context.Context, turn db.Conversation, to listener) (db.Turn, error) {
	for sent := 0; ; {
		conversation, err := c.conversation(ctx, a2a.TaskID(turn.ID))
		if err != nil {
			return db.Turn{}, err
		}
		if sent, err = c.passDraft(ctx, turn, sent, to); err != nil {
			return db.Turn{}, err
		}
		if conversation.State != a2a.TaskStateWorking || conversation.Turn != turn.Turn {
			return c.outcome(ctx, turn)
		}
		select {
		case <-time.After(draftEvery):
		case <-to.ticks:
			to.onTick()
		case <-ctx.Done():
			return db.Turn{}, context.Cause(ctx)
		}
	}
}

// passDraft gives the listener what the turn has written past the first sent bytes, and returns the new count.
func (c *call) passDraft(ctx context.Context, turn db.Conversation, sent int, to listener) (int, error) {
	if to.onText == nil {
		return sent, nil
	}
	defer c.loaded.release()
	draft, err := c.DB.FindDraft(ctx, turn, sent, c.loaded.times(answerCopies))
	if len(draft) > sent {
		to.onText(draft[sent:])
	}
	return max(sent, len(draft)), err
}

func (c *call) outcome(ctx context.Context, turn db.Conversation) (db.Turn, error) {
	outcome, err := c.DB.FindTurnOutcome(ctx, turn, c.loaded.times(answerCopies))
	return outcome, db.WhenAbsent(err, errNoTask)
}

// events streams a turn: the task, its text as chunks of one artifact, its files, and its end.
func (c *call) events(ctx context.Context, turn followed) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		listening := true
		emit := func(event a2a.Event, err error) {
			if listening = listening && yield(event, err); !listening {
				leave()
			}
		}
		working := turn.conversation
		working.State, working.Reply = a2a.TaskStateWorking, nil
		emit(taskOf(working), nil)

		begun := false
		task, err := c.await(ctx, turn, listener{
			onText: func(piece string) {
				emit(textChunk(working, piece, begun), nil)
				begun = true
			},
			// Text does not put this off, as a guardrail may be holding it back.
			ticks: time.Tick(c.KeepAlive), onTick: func() { emit(nil, nil) },
		})
		if err != nil {
			emit(nil, err)
			return
		}
		if begun {
			last := textChunk(working, "", true)
			last.LastChunk = true
			emit(last, nil)
		}
		for _, artifact := range task.Artifacts {
			if !begun || artifact.ID != replyID(working) {
				emit(&a2a.TaskArtifactUpdateEvent{
					TaskID: task.ID, ContextID: task.ContextID, Artifact: artifact, LastChunk: true,
				}, nil)
			}
		}
		emit(&a2a.TaskStatusUpdateEvent{TaskID: task.ID, ContextID: task.ContextID, Status: task.Status}, nil)
	}
}

func textChunk(conversation db.Conversation, text string, appended bool) *a2a.TaskArtifactUpdateEvent {
	return &a2a.TaskArtifactUpdateEvent{
		TaskID: a2a.TaskID(conversation.ID), ContextID: conversation.ContextID, Append: appended,
		Artifact: replyArtifact(conversation, text),
	}
}
