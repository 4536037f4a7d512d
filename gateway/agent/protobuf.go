package agent

import (
	"context"

	"portico/gateway/fault"
	"portico/gateway/limit"
	"portico/gateway/wire"
	"portico/gateway/wire/protobuf"
)

// escapeSize is the JSON of one control character.
const escapeSize = 6

func transcodingSize(size int, weight protobuf.Weight) int64 {
	return rewritingCopies*int64(size+escapeSize*weight.Escapes) + limit.DecodedToken*int64(weight.Fields)
}

// RequestAsJSON turns a gRPC caller's message into the body that takes its place, within the memory budget.
func (c *Call) RequestAsJSON(message []byte) ([]byte, error) {
	defer c.Memory.Rewriting.Release()
	body, err := c.Request.FromProtobuf(message, func(size int, weight protobuf.Weight) error {
		if c.Memory.Rewriting.Grow(transcodingSize(size, weight), &c.Memory.Request) != nil {
			return ErrNoRoomForRequest
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(body) > int(c.MaxBody):
		return nil, fault.New(fault.TooLarge,
			"The request is larger than %s once it is written as JSON. Send large files by URL.", c.MaxBody)
	case c.Memory.Request.Grow(int64(len(body))) != nil:
		return nil, ErrNoRoomForRequest
	}
	return body, nil
}

// AppendReplyAsJSON does the same for a gRPC agent's message.
func (c *Call) AppendReplyAsJSON(ctx context.Context, to []byte, call wire.GRPCCall, message []byte) ([]byte, error) {
	start := len(to)
	to, err := call.AppendReply(to, message, func(size int, weight protobuf.Weight) error {
		return await(ctx, &c.Memory.Rewriting, transcodingSize(size, weight))
	})
	if c.Memory.Rewriting.Release(); err != nil {
		return nil, err
	}
	c.Request.NoteReply(call, message, to[start:])
	return to, await(ctx, &c.Memory.Reply, 2*int64(len(to))) // It is held while its reader copies it.
}

// AsProtobuf gives one of the frame's payloads as [wire.Request.ToProtobuf] does, within the memory budget.
func (f *Frame) AsProtobuf(ctx context.Context, payload []byte) ([]byte, error) {
	if err := await(ctx, &f.call.Memory.Rewriting, rewritingSize(payload, wire.CountTokens, false)); err != nil {
		return nil, err
	}
	message, err := f.call.Request.ToProtobuf(payload)
	f.Rewritten(len(f.Raw) + len(message))
	return message, err
}

// Fail ends the call of a frame that its door cannot carry, and tells the trace why.
func (f *Frame) Fail(err error) {
	f.call.NoteError(err, OutcomeOf(err))
	f.call.Cancel(err)
}
