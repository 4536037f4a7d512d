package guardrail

import (
	"bytes"
	"cmp"
	"slices"
)

// withheldText stands for a blocked text in a task.
const withheldText = "[WITHHELD]"

// Occasion is why an agent replies. It tells what a task has kept from what the agent says now.
type Occasion uint8

const (
	// FirstTurn is a message that names no task.
	FirstTurn Occasion = iota
	// LaterTurn is a message to a task.
	LaterTurn
	// Reading is any other call, such as get, list, cancel or subscribe.
	Reading
)

// item is something in a task that can be withheld by itself: a message, an artifact or a value.
type item struct {
	start, end int
	source     source
	role       []byte
	// task numbers its task in the body, from one.
	task    int
	running bool
	// kept holds the ids and other plain members of a message or an artifact, and partsKey its key for parts.
	kept     [][]byte
	partsKey []byte
}

func (i *item) isValue() bool { return i.source == fromMessage }

// blank is what stands in the item's place.
func (i *item) blank(tagged bool) []byte {
	if i.isValue() {
		return []byte("{}")
	}
	part := `{"text":"` + withheldText + `"}`
	if tagged {
		part = `{"kind":"text",` + part[1:]
	}
	members := slices.Clip(i.kept)
	if i.partsKey != nil {
		members = append(members, slices.Concat(i.partsKey, []byte(":["+part+"]")))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

// entry is the items that are withheld together: one, or a speaker's messages in a row.
type entry []*item

// storedEntries lists what the body's tasks hold from before this call.
func (d *document) storedEntries(occasion Occasion) (stored []entry) {
	items := slices.DeleteFunc(slices.Clone(d.items), func(i *item) bool { return i.task == 0 })
	// The status comes directly after the history, which it may continue.
	order := []source{fromMessage, fromArtifact, fromHistory, fromStatus}
	slices.SortStableFunc(items, func(a, b *item) int {
		return cmp.Or(cmp.Compare(a.task, b.task), cmp.Compare(slices.Index(order, a.source), slices.Index(order, b.source)))
	})
	for _, i := range items {
		if n := len(stored) - 1; n >= 0 && i.source == fromHistory && stored[n][0].source == fromHistory &&
			stored[n][0].task == i.task && bytes.Equal(stored[n][0].role, i.role) {
			stored[n] = append(stored[n], i)
		} else {
			stored = append(stored, entry{i})
		}
	}
	if occasion == Reading {
		return stored
	}
	return beforeThisTurn(stored, occasion)
}

// beforeThisTurn leaves out the answer to the caller's last message.
func beforeThisTurn(entries []entry, occasion Occasion) (earlier []entry) {
	asked, questions := len(entries), 0
	for n, e := range entries {
		if e[0].source == fromHistory && isUser(e[0].role) {
			asked, questions = n, questions+len(e)
		}
	}
	later, answered := occasion == LaterTurn || questions > 1, false
	for n, e := range slices.Backward(entries) {
		var answers bool
		switch first := e[0]; {
		case later && first.running:
		case first.source == fromHistory:
			answers = n > asked || (questions == 0 && !later)
		case first.source == fromArtifact:
			// Nothing says in which turn an artifact was made, so the last answers if nothing else does.
			answers = !later || !answered
		default:
			answers = !later || first.source == fromStatus
		}
		if answered = answered || answers; !answers {
			earlier = append(earlier, e)
		}
	}
	slices.Reverse(earlier)
	return earlier
}

// bodyOf writes a body that holds only some entries, each in its place in its task.
func (d *document) bodyOf(entries []entry) []byte {
	wrappers := map[source][2]string{
		fromMessage: {`,"metadata":`, ""}, fromHistory: {`,"history":[`, "]"},
		fromArtifact: {`,"artifacts":[`, "]"}, fromStatus: {`,"status":{"message":`, "}"},
	}
	const opening = `{"id":"","status":{}`
	body := []byte(`{"tasks":[` + opening)
	for n, e := range entries {
		if n > 0 && entries[n-1][0].task != e[0].task {
			body = append(body, "},"+opening...)
		}
		for _, i := range e {
			body = append(append(append(body, wrappers[i.source][0]...), d.raw[i.start:i.end]...), wrappers[i.source][1]...)
		}
	}
	return append(body, "}]}"...)
}
