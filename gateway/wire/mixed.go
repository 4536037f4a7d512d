package wire

import "portico/gateway/wire/rawjson"

// jsonrpcMixed is what Pydantic AI's fasta2a speaks: 0.3's methods and enumerations,
// with 1.0's parts and wrappers. No card names it, so it is only ever an answer's form.
const jsonrpcMixed Dialect = "jsonrpc-mixed"

// isMixed tells fasta2a's calls from true 0.3 ones, whose parts have a kind. A get has
// no parts, but fasta2a alone sends it with a null id.
func (r *Request) isMixed(found *params) bool {
	switch {
	case r.statesVersion || r.Spoken != JSONRPC03:
		return false
	case r.Operation == GetTask:
		return string(r.ID) == "null"
	case !r.Operation.Sends() || !found.hasBarePart || found.hasTaggedPart:
		return false
	}
	message := rawjson.Value(r.Body).Get("params", "message")
	return message.Get("kind") == nil && message.Get("role").String() == "user"
}

// answerWriter writes results as the caller reads them.
func (r *Request) answerWriter() writer {
	if r.Mixed {
		return writer{jsonrpcMixed}
	}
	return writer{r.Spoken}
}

// readParts notes whether the parts say their kind, as they did with "type" before 0.2.
func (e *envelopeReader) readParts() {
	if e.found.hasParts = e.Peek() == '['; !e.found.hasParts || e.Depth()+2 > e.maxDepth {
		e.skip()
		return
	}
	for e.Token(); e.More(); {
		if e.Peek() != '{' {
			e.skip()
			continue
		}
		for name := range e.Members() {
			switch string(name) {
			case `"kind"`, `"type"`, `"file"`:
				e.found.hasTaggedPart = true
			case `"text"`, `"raw"`, `"url"`, `"data"`:
				e.found.hasBarePart = true
			}
			e.skip()
		}
	}
}
