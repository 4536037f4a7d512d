package agent

import (
	"context"

	"portico/gateway/limit"
	"portico/gateway/wire"
)

// rewritingCopies is what screening or decoding a body takes of the memory budget, beside the body.
const rewritingCopies = 3

// The refusals of a call that does not fit in the memory budget.
var (
	ErrNoRoomForRequest = limit.Overloaded("The agent was not contacted: try again shortly.")
	ErrNoRoomForReply   = limit.Overloaded("The agent was contacted, and its reply was dropped.")
)

// Reserve charges the budget for the copies that screening and decoding make of the request.
func (c *Call) Reserve(screens bool) error {
	size := rewritingSize(c.Request.Body, tokenCounter(c.Decodes, c.Translates), screens)
	if c.Memory.Rewriting.Grow(size, &c.Memory.Request) != nil {
		c.DropRequest()
		return ErrNoRoomForRequest
	}
	return nil
}

// Decode gives the request as a2a-go's type, for a backend that keeps it. It takes the body's place.
func (c *Call) Decode() (any, error) {
	if c.Memory.Request.Grow(rewritingSize(c.Request.Body, wire.CountTokens, false)) != nil {
		return nil, ErrNoRoomForRequest
	}
	defer c.Rewritten()
	return c.Request.Decode()
}

// Rewritten lets go of the request as it came, as the agent may take minutes to
// answer. Its charge now stands for what was made of it.
func (c *Call) Rewritten() {
	c.Request.DropBody()
	c.Memory.Rewriting.Release()
}

// DropRequest frees the request, which a stream would otherwise hold for hours.
func (c *Call) DropRequest() {
	c.Rewritten()
	c.Memory.Request.Release()
}

// Charge counts a frame that was made in this process. One that is read is counted as it arrives.
func (f *Frame) Charge(ctx context.Context) error {
	return await(ctx, &f.call.Memory.Reply, int64(len(f.Raw)))
}

// Reserve charges the budget for the copies that screening and rendering make of the frame.
func (f *Frame) Reserve(ctx context.Context, screens bool) error {
	return await(ctx, &f.call.Memory.Rewriting, rewritingSize(f.Data, tokenCounter(false, f.Foreign), screens))
}

// Rewritten counts the size bytes that were made of the frame as a body, if there is
// room for one, so that a slow caller does not keep the room that other replies wait for.
func (f *Frame) Rewritten(size int) {
	added, body, copies := int64(size), &f.call.Memory.Reply, &f.call.Memory.Rewriting
	if !f.Streamed { // A stream's reader still holds the event as it came.
		added -= body.Size()
	}
	if copies.Shrink(added); copies.Size() > 0 && body.Grow(body.Size()+copies.Size()) == nil {
		copies.Release()
	}
}

// Release frees the frame's bytes and their charge. A stream's next piece may then take its place.
func (f *Frame) Release() {
	f.Event = wire.Event{}
	f.call.Memory.Reply.Release()
	f.call.Memory.Rewriting.Release()
}

func await(ctx context.Context, share *limit.Share, size int64) error {
	if share.Await(ctx, size) != nil {
		return ErrNoRoomForReply
	}
	return nil
}

// tokenCounter is nil for a body that is not decoded.
func tokenCounter(decodes, translates bool) func([]byte) int {
	switch {
	case decodes:
		return wire.CountTokens
	case translates:
		return wire.CountBridgedTokens
	}
	return nil
}

func rewritingSize(body []byte, countTokens func([]byte) int, screens bool) int64 {
	if len(body) <= limit.SmallBody || countTokens == nil && !screens {
		return 0
	}
	size := rewritingCopies * int64(len(body))
	if countTokens == nil {
		return size
	}
	if tokens := countTokens(body); tokens <= wire.MaxTokens { // More are refused, not decoded.
		size += limit.DecodedToken * int64(tokens)
	}
	return size
}
