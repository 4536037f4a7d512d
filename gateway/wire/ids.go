package wire

import (
	"strings"

	"github.com/google/uuid"

	"portico/gateway/wire/rawjson"
)

// IDs are ids that stand where A2A defines none, but where an agent may mean one.
type IDs struct {
	// Tasks and Conversations are known by the names that they stand under.
	Tasks, Conversations []string
	// Bare ids are an extra method's "id", which may be a task's or anything else's.
	Bare []string
	// Other values name a task or a conversation only if they happen to equal one.
	Other []string
}

// idRole is what a key says about the values below it.
type idRole uint8

const (
	// plainRole counts only UUIDs, which equal no id by chance.
	plainRole idRole = iota
	ignoredRole
	otherRole
	bareRole
	taskRole
	conversationRole
	// The key "task" or "session" may hold an id, free text, or an object with an "id".
	taskHolderRole
	conversationHolderRole
)

// conversationWords are what agent frameworks call a conversation.
var conversationWords = []string{"context", "session", "conversation", "thread", "chat"}

// roleOf takes a folded key in the singular.
func roleOf(name string) idRole {
	switch name {
	case "id":
		return otherRole
	case "task":
		return taskHolderRole
	case "part", "metadata", "messageid", "artifactid":
		return ignoredRole
	}
	if strings.HasSuffix(name, "taskid") {
		return taskRole
	}
	subject, isID := strings.CutSuffix(name, "id")
	for _, word := range conversationWords {
		switch {
		case name == word:
			return conversationHolderRole
		case isID && strings.HasSuffix(subject, word):
			return conversationRole
		}
	}
	return plainRole
}

// maxIDLength keeps prose from being looked up as an id.
const maxIDLength = 256

func (ids *IDs) add(role idRole, id string) {
	switch {
	case id == "":
	case role == taskRole:
		ids.Tasks = append(ids.Tasks, id)
	case role == conversationRole:
		ids.Conversations = append(ids.Conversations, id)
	case role == bareRole:
		ids.Bare = append(ids.Bare, id)
	case len(id) > maxIDLength:
	case role != plainRole || uuid.Validate(id) == nil:
		ids.Other = append(ids.Other, id)
	}
}

// Len counts the ids of every kind.
func (ids *IDs) Len() int {
	return len(ids.Tasks) + len(ids.Conversations) + len(ids.Bare) + len(ids.Other)
}

// idText reads a string or a number as an agent that compares ids as text would.
func idText(value rawjson.Value) (text string) {
	switch value.Kind() {
	case '"':
		text, _ = unquote(value) // What is not valid Unicode becomes U+FFFD, as in most parsers.
	case '0':
		text = value.String()
	}
	return text
}

// singularKey folds a quoted key, and drops a final s.
func singularKey(quoted []byte) string {
	name, _ := unquote(quoted)
	return strings.TrimSuffix(string(rawjson.FoldKey(nil, []byte(name))), "s")
}
