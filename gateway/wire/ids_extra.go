package wire

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"portico/gateway/wire/rawjson"
)

// idReader finds the ids anywhere in an extra method's parameters or result. It
// reads every spelling and every repeat of a key, so no parser can see another.
type idReader struct {
	*rawjson.Scanner
	found IDs
	// limit bounds count, the ids read so far.
	count, limit int
	hasMessage   bool
	// aboutTasks lets a status in plain text mark a task. Orders and jobs are "completed" too.
	aboutTasks bool
	// splitsLists gathers the ids of each outermost list's elements in items.
	splitsLists bool
	items       []ExtraItem
}

// readMember reads the member of the JSON-RPC envelope that has the given name, in a role unless it is a list.
func (r *idReader) readMember(wanted string, role idRole) error {
	if r.Peek() != '{' {
		r.Value()
		return r.Close()
	}
	for name := range r.Members() {
		switch {
		case singularKey(name) != wanted:
			r.Value()
		case r.Peek() == '[':
			r.read(otherRole)
		default:
			r.read(role)
		}
	}
	return r.Close()
}

func (r *idReader) add(role idRole, id string) {
	if r.count <= r.limit {
		before := r.found.Len()
		r.found.add(role, id)
		r.count += r.found.Len() - before
	}
}

func (r *idReader) read(role idRole) {
	switch kind := r.Peek(); {
	case role == ignoredRole:
		r.Value()
	case kind == '{':
		r.readObject(role)
	case kind == '[':
		r.readList(role)
	default:
		r.add(role, idText(r.Value()))
	}
}

var statusKey = singularKey([]byte(`"status"`))

// readObject takes the role of the key that the object stands under.
func (r *idReader) readObject(role idRole) {
	var ownID string
	for quoted := range r.Members() {
		name, kind := singularKey(quoted), r.Peek()
		r.hasMessage = r.hasMessage || name == "message"
		switch isScalar := kind != '{' && kind != '['; {
		case name == "id" && isScalar && ownID == "":
			ownID = idText(r.Value()) // A status that follows may show it to be a task's.
		case name == "id":
			r.read(roleOfOwnID(role))
		case name == statusKey:
			if r.readsAsTaskStatus() {
				role = taskHolderRole
			}
		case (name == "name" || name == "parent") && isScalar:
			r.addResource(role, idText(r.Value()))
		default:
			r.read(roleOf(name))
		}
	}
	r.add(roleOfOwnID(role), ownID)
}

func roleOfOwnID(holder idRole) idRole {
	switch holder {
	case taskHolderRole, taskRole:
		return taskRole
	case conversationHolderRole, conversationRole:
		return conversationRole
	case bareRole:
		return bareRole
	default:
		return otherRole
	}
}

// readsAsTaskStatus consumes a status, and reports whether it is one that A2A gives a task.
func (r *idReader) readsAsTaskStatus() (isTask bool) {
	if r.Peek() != '{' {
		isText := r.Peek() == '"'
		return states[idText(r.Value())] != "" && isText && r.aboutTasks
	}
	for quoted := range r.Members() {
		name := singularKey(quoted)
		isTask = isTask || name == "state"
		r.read(roleOf(name))
	}
	return isTask
}

func (r *idReader) addResource(holder idRole, name string) {
	switch {
	case strings.HasPrefix(name, "tasks/"):
		r.add(taskRole, taskOfResource(name))
	case holder == bareRole:
		r.add(otherRole, name)
	default:
		r.add(plainRole, name)
	}
}

func (r *idReader) readList(role idRole) {
	outside, splits := r.found, r.splitsLists
	r.splitsLists = false
	for r.Token(); r.More(); {
		if !splits {
			r.read(role)
			continue
		}
		start := r.Offset()
		if r.found = (IDs{}); r.Peek() == '{' || role == plainRole {
			r.read(role)
		} else {
			r.read(otherRole) // An id alone shows nothing of its task.
		}
		if r.found.Len() > 0 {
			r.items = append(r.items, ExtraItem{IDs: r.found, start: start, end: r.Offset()})
		}
	}
	if r.splitsLists = splits; splits {
		r.found = outside
	}
}

// startingMethod matches the names of methods that answer with new work, such as
// tasks/sendSubscribe. Parameters cannot tell: a caller may add a message to any call.
var startingMethod = regexp.MustCompile(
	`(^|[/.:])((?i:send|create|start|submit|invoke|execute)([A-Z_-][^/.:]*)?|(?i:run|ask|chat|stream))$`)

func (r *Request) isAbout(word string) bool { return strings.Contains(strings.ToLower(r.Method), word) }

// readExtraIDs finds the ids in the parameters of a method that A2A does not define.
// conversations are those that count in any request, such as the ones in metadata.
func (r *Request) readExtraIDs(conversations []string) error {
	reader := idReader{Scanner: rawjson.NewScanner(r.Body), limit: maxNamed, aboutTasks: r.isAbout("task")}
	_ = reader.readMember("param", bareRole) // The body has been read once already.
	if reader.count > maxNamed {
		return Errorf(CodeInvalidRequest, "A call may name %d ids at most. Split it.", maxNamed)
	}
	r.Elsewhere, r.StartsWork = reader.found, startingMethod.MatchString(r.Method)
	ids := &r.Elsewhere
	ids.Conversations = appendID(ids.Conversations, conversations...)
	if reader.hasMessage || reader.aboutTasks || slices.ContainsFunc(conversationWords, r.isAbout) {
		ids.Tasks, ids.Conversations, ids.Bare = append(ids.Tasks, ids.Bare...), append(ids.Conversations, ids.Bare...), nil
	}
	return nil
}

// ExtraReply is what a reply or an event of an extra method names.
type ExtraReply struct {
	// IDs stand outside any list.
	IDs
	// Items are the elements of its outermost lists that name an id.
	Items []ExtraItem
	body  []byte
}

// ExtraItem is one element of a list in an [ExtraReply].
type ExtraItem struct {
	IDs
	// start is where the element before it ends, so any comma belongs to this one.
	start, end int
}

// ReadExtraReply finds the ids in a result. What is not JSON names none.
func (r *Request) ReadExtraReply(body []byte) (ExtraReply, error) {
	body = rawjson.WithoutMark(body)
	reader := idReader{Scanner: rawjson.NewScanner(body), limit: maxListed, splitsLists: true, aboutTasks: r.isAbout("task")}
	err := reader.readMember("result", plainRole)
	switch {
	case reader.count > maxListed:
		return ExtraReply{}, badReply(fmt.Errorf("it names more than %d ids", maxListed))
	case err != nil && reader.count > 0:
		return ExtraReply{}, badReply(fmt.Errorf("it is not valid JSON%s", whereInvalid(err)))
	}
	return ExtraReply{IDs: reader.found, Items: reader.items, body: body}, nil
}

// Without gives the reply less some of its items, which must be in their order.
func (r ExtraReply) Without(items []ExtraItem) []byte {
	const space = " \t\r\n"
	kept, from := make([]byte, 0, len(r.body)), 0
	keep := func(text []byte) {
		if bytes.HasSuffix(kept, []byte("[")) {
			text = bytes.TrimPrefix(bytes.TrimLeft(text, space), []byte(","))
		}
		kept = append(kept, text...)
	}
	for _, item := range items {
		keep(r.body[from:item.start])
		from = item.end
	}
	keep(r.body[from:])
	return kept
}
