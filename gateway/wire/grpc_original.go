package wire

import (
	"crypto/sha256"

	"google.golang.org/protobuf/proto"

	"portico/gateway/wire/protobuf"
)

// originals are a gRPC caller's message and its agent's latest one.
type originals struct{ request, reply original }

// An original is a small message as it came. If no step changes the JSON that was
// made of it, it is read again in place of that JSON, which takes a fifth of the time.
type original struct {
	data       []byte
	jsonDigest [sha256.Size]byte
}

func (o *original) keep(data, json []byte) {
	if *o = (original{}); len(data) <= weighAbove {
		*o = original{data, sha256.Sum256(json)}
	}
}

// readInto reports false if this JSON is not what the message became. It drops unknown fields again.
func (o *original) readInto(message proto.Message, json []byte) bool {
	data := o.data
	o.data = nil
	return data != nil && o.jsonDigest == sha256.Sum256(json) && protobuf.Read(data, message) == nil
}

// NoteReply tells the request which JSON [GRPCCall.AppendReply] made of an agent's message.
func (r *Request) NoteReply(call GRPCCall, data, json []byte) {
	if r.originals != nil && call == (GRPCCall{GRPC10, r.Operation}) {
		r.originals.reply.keep(data, json)
	}
}

// DropBody lets go of the request as it came.
func (r *Request) DropBody() {
	if r.Body = nil; r.originals != nil {
		r.originals.request.data = nil
	}
}
