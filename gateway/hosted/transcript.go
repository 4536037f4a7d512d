package hosted

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"portico/gateway/model"
)

// An image weighs what a model charges for one, about a thousand tokens; a large
// one weighs more, so that the budget also bounds the size of a request.
const (
	minImageWeight     = 4000
	imageBytesToWeight = 100
)

// transcript is one turn as the model sees it: the caller's message, rounds of
// tool calls with their results, and the answer.
type transcript []model.Message

// kept is the form in which later turns see this one. It always fits the budget,
// or one long turn would push out all before it, and itself. The images of an
// unanswered turn are left out: if the model refused them, it would do so for ever.
func (t transcript) kept(budget int) transcript {
	kept := slices.Clone(t)
	if !t.answered() || kept[:1].imageWeight() > budget/2 {
		if len(kept[0].Images) > 0 {
			kept[0].Images, kept[0].Text = nil, paragraphs(kept[0].Text, "[An image was attached.]")
		}
	}
	if !t.answered() {
		kept = append(kept, model.Message{Role: model.RoleAssistant, Text: "[This turn was cut off before an answer.]"})
	}
	if kept.weight() > budget {
		kept = transcript{kept[0], kept[len(kept)-1]}
	}
	if kept.weight() > budget {
		kept[0].Text, kept[1].Text = clip(kept[0].Text, budget/5), clip(kept[1].Text, budget/5)
	}
	return kept
}

func (t transcript) answered() bool {
	last := t[len(t)-1]
	return last.Role == model.RoleAssistant && len(last.ToolCalls) == 0
}

func (t transcript) weight() int {
	weight := t.imageWeight()
	for _, message := range t {
		weight += len(message.Text)
		for _, call := range message.ToolCalls {
			weight += len(call.Name) + len(call.Arguments)
		}
	}
	return weight
}

func (t transcript) imageWeight() int {
	weight := 0
	for _, image := range t[0].Images {
		weight += max(minImageWeight, len(image.Data)/imageBytesToWeight)
	}
	return weight
}

// earlier loads the newest whole turns before this one that fit the history budget.
func (t *turn) earlier(ctx context.Context) ([]model.Message, error) {
	stored, err := t.DB.ListTranscripts(ctx, t.conversation, t.HistoryBytes, t.held.times(heldCopies))
	if err != nil {
		return nil, err
	}
	var messages []model.Message
	for _, turn := range stored {
		var one transcript
		if err := json.Unmarshal([]byte(turn.Transcript), &one); err != nil {
			return nil, fmt.Errorf("read a turn of conversation %s: %w", t.conversation.ID, err)
		}
		messages = append(messages, one...)
	}
	return messages, nil
}
