package openai

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"portico/gateway/door"
	"portico/gateway/pipeline"
)

const (
	conversationHeader = "X-Portico-Conversation"
	asideHeader        = "X-Portico-Task"
)

// place is what is remembered of a conversation between its turns. It has digests, and no text.
type place struct {
	door.Thread
	// System stands for the instructions that the agent was last given.
	System string `json:"system"`

	// The rest is kept only for a named conversation. Any other is found by its whole history.
	// Opening and Answer stand for the first message and the last of the history, which has Length of them.
	Opening string `json:"opening,omitempty"`
	Answer  string `json:"answer,omitempty"`
	Length  int    `json:"length,omitempty"`
	// Resends says that the client sent earlier turns with the last one.
	Resends bool `json:"resends,omitempty"`
}

// conversation ties a request's history to an A2A context.
type conversation struct {
	*door.Visit
	history
	to pipeline.Address
	// name is empty unless the client gave one.
	name string
	// aside is a request about the conversation, such as for its title, which must not enter it.
	aside bool

	// place is zero for a new context, which has missed all the earlier turns.
	place  place
	missed []message
	// taken is the key under which the place was found by its history, and no longer is.
	taken door.ThreadKey
}

func newConversation(visit *door.Visit, to pipeline.Address, h history, header http.Header) *conversation {
	return &conversation{
		Visit: visit, history: h, to: to, missed: h.earlier,
		name:  filledIn(header.Get(conversationHeader)),
		aside: filledIn(header.Get(asideHeader)) != "" || h.asksForTitle(),
	}
}

// filledIn drops what clients send for a placeholder that they have no value for. As a name, it would merge chats.
func filledIn(value string) string {
	blanks := []string{"new", "none", "null", "undefined"}
	if strings.HasPrefix(value, "{{") || slices.Contains(blanks, strings.ToLower(value)) {
		return ""
	}
	return value
}

// asksForTitle knows the stock prompts of Open WebUI and LibreChat, for clients that are not set to mark them.
func (h history) asksForTitle() bool {
	text := strings.TrimSpace(h.fresh[0].text)
	return len(h.earlier) == 0 && len(h.fresh) == 1 &&
		(strings.HasPrefix(text, "### Task:") && strings.Contains(text, "<chat_history>") ||
			strings.Contains(text, "5-word-or-less title"))
}

// resume finds where the conversation stands.
func (c *conversation) resume(ctx context.Context) error {
	if c.aside {
		return nil
	}
	if c.name != "" {
		var named place
		if found, err := c.Recall(ctx, c.nameKey(), &named); found || err != nil {
			if missed, follows := c.since(named); follows {
				c.place, c.missed = named, missed
			}
			return err
		}
	}
	if len(c.earlier) == 0 {
		return nil
	}
	// A history continues its context once. Whoever sends it again has edited or regenerated what followed.
	key := c.historyKey(c.earlier)
	found, err := c.Take(ctx, key, &c.place)
	if found {
		c.taken, c.missed = key, nil
	}
	return err
}

// since gives the turns after a named conversation's last answer. A history that has gone back to before
// that answer does not follow from it; one that only lacks its beginning, or was never sent, does.
func (h history) since(named place) (missed []message, follows bool) {
	if len(h.earlier) == 0 {
		return nil, !named.Resends
	}
	if len(h.earlier) < named.Length && digestOf(h.earlier[0]) == named.Opening {
		return nil, false
	}
	for i, m := range slices.Backward(h.earlier) {
		if m.fromAgent && digestOf(m) == named.Answer {
			return h.earlier[i+1:], true
		}
	}
	return nil, false
}

// restart gives up what the agent no longer takes, and reports whether that leaves something else to try.
func (c *conversation) restart(taskIsGone bool) bool {
	switch {
	case c.place.TaskID == "" && c.place.ContextID == "":
		return false
	case c.place.TaskID != "" && len(c.earlier) == 0 && !taskIsGone: // The context is all that there is of the past.
		c.place.TaskID, c.place.Seen = "", nil
	default:
		c.place, c.missed, c.taken = place{}, c.earlier, ""
	}
	return true
}

// newSystem is empty if the agent has had these instructions.
func (c *conversation) newSystem() string {
	if digestOf(message{text: c.system}) == c.place.System {
		return ""
	}
	return c.system
}

// advance remembers where the conversation goes on after this answer.
func (c *conversation) advance(ctx context.Context, next door.Thread, answer string) {
	if c.aside || next.ContextID == "" && next.TaskID == "" && len(next.Session) == 0 {
		return // Without any of these the agent remembers nothing, and is given the earlier turns each time.
	}
	all := slices.Concat(c.earlier, c.fresh, []message{{fromAgent: true, text: answer}})
	reached := place{Thread: next, System: digestOf(message{text: c.system})}
	if c.name == "" {
		c.Remember(ctx, c.historyKey(all), reached)
		return
	}
	reached.Opening, reached.Answer = digestOf(all[0]), digestOf(all[len(all)-1])
	reached.Length, reached.Resends = len(all), len(c.earlier) > 0
	c.Remember(ctx, c.nameKey(), reached)
}

// putBack lets the same history continue after a message that the agent never took.
func (c *conversation) putBack(ctx context.Context) {
	if c.taken != "" {
		c.Remember(ctx, c.taken, c.place)
	}
}

func (c *conversation) nameKey() door.ThreadKey { return c.KeyOf(c.to, "name", c.name) }

// historyKey leaves out the instructions, in which clients put the time of day.
func (c *conversation) historyKey(messages []message) door.ThreadKey {
	return c.KeyOf(c.to, "history", c.DB.Fingerprint(digestOf(messages...)))
}
