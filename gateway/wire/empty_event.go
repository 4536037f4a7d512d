package wire

import (
	"bytes"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"portico/gateway/fault"
	"portico/gateway/wire/rawjson"
)

// KeepAlive is a comment that keeps proxies from closing a quiet stream.
const KeepAlive = ": keep-alive\n\n"

// DecodeStreamEvent is [DecodeEvent] for an event of a stream, where one that says nothing is nil.
func DecodeStreamEvent(d Dialect, data []byte) (a2a.Event, error) {
	return decoder{dialect: d}.streamEvent(data)
}

func (d decoder) streamEvent(data []byte) (a2a.Event, error) {
	event, err := d.decodeEvent(data)
	if fault.Is(err, fault.AgentBadResponse) && IsEmptyEvent(data) {
		return nil, nil
	}
	return event, err
}

// IsEmptyEvent reports whether an event's data says nothing: {}, a message without
// parts, or the [DONE] that some agents take over from model servers.
func IsEmptyEvent(data []byte) bool {
	data = bytes.TrimSpace(rawjson.WithoutMark(data))
	return IsFiller(data) || rawjson.Value(data).Valid() && isBlank(data, 0)
}

// IsFiller reports whether an event is one of the empty ones that are not JSON.
func IsFiller(data []byte) bool {
	data = bytes.TrimSpace(rawjson.WithoutMark(data))
	return len(data) == 0 || string(data) == "[DONE]"
}

// labels are the folded keys that only place an event.
var labels = []string{
	"jsonrpc", "id", "kind", "role", "messageid", "taskid", "contextid", "final", "append", "lastchunk",
}

// maxBlankDepth reaches a part of a status message. Each level reads its text again.
const maxBlankDepth = 8

func isBlank(value rawjson.Value, depth int) bool {
	switch kind := value.Kind(); {
	case depth > maxBlankDepth:
		return false
	case kind == '{':
		for name, member := range value.Members() {
			if !slices.Contains(labels, string(rawjson.FoldKey(nil, []byte(name)))) && !isBlank(member, depth+1) {
				return false
			}
		}
	case kind == '[':
		for item := range value.Items() {
			if !isBlank(item, depth+1) {
				return false
			}
		}
	default:
		return kind == 'n' || string(value) == `""`
	}
	return true
}
