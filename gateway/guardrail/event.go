package guardrail

import (
	"strings"

	"portico/gateway/wire"
	"portico/gateway/wire/rawjson"
)

// event is what a body says about its place in a stream. Ids are raw JSON.
type event struct {
	callID, taskID, contextID rawjson.Value
	// chunkOf is the artifact that an update is about.
	chunkOf rawjson.Value
	// tagged is set in 0.3 JSON-RPC, where objects say their kind.
	tagged  bool
	appends bool
	// running is whether the state that was read last is that of a task at work.
	running bool
	// failed is set for an error.
	failed bool
	// lastChunk ends an artifact, and endsTurn everything.
	lastChunk, endsTurn bool
}

// protocolMember reads an id or another plain value of the protocol, which is
// never screened. It reports whether the member was one.
func (w *walker) protocolMember(m meaning, in scope, own *passage) bool {
	if m != keyProtocol && (m < keyID || m > keyLastChunk) {
		return false
	}
	if next := w.Peek(); next == '{' || (next == '[' && m != keyProtocol) {
		return false
	}
	value := []byte(w.Value())
	switch {
	case m == keyID && !in.nested:
		w.callID = value
	case (m == keyID || m == keyTaskID) && !in.inner:
		w.taskID = value
	case m == keyContextID && !in.inner:
		w.contextID = value
	case m == keyArtifactID:
		own.artifactID, w.chunkOf = value, value
	case m == keyRole:
		own.role = value
	case m == keyKind:
		w.tagged = true
	case m == keyState && in.source == fromStatus:
		w.running = wire.IsUnderWay(wire.ParseState(strings.Trim(string(value), `"`)))
		w.endsTurn = w.endsTurn || !w.running
	case m == keyAppend:
		w.appends = string(value) == "true"
	case m == keyLastChunk:
		w.lastChunk = string(value) == "true"
	}
	return true
}

func isUser(role []byte) bool {
	name := strings.TrimPrefix(strings.ToLower(strings.Trim(string(role), `"`)), "role_")
	return name == "user" || name == "1"
}
