package wire

import (
	"net/http"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"portico/gateway/fault"
	"portico/gateway/wire/protobuf"
	"portico/gateway/wire/rawjson"
)

// Room is asked for the memory that decoding a message will take, and may refuse.
type Room func(size int, weight protobuf.Weight) error

// weighAbove spares small messages the scan. It is no more than the memory budget leaves uncounted.
const weighAbove = 16 << 10

// weigh reports false for a message with more fields than Portico decodes.
func weigh(data []byte, kind proto.Message, room Room) (bool, error) {
	if len(data) <= weighAbove {
		return true, nil
	}
	weight := protobuf.Weigh(data, kind.ProtoReflect().Descriptor(), MaxTokens)
	if weight.Fields > MaxTokens {
		return false, nil
	}
	return true, room(len(data), weight)
}

// FromProtobuf gives the body that [Request.ReadBody] takes for a gRPC caller's message. Its
// tenant has named the agent, and is left out.
func (r *Request) FromProtobuf(data []byte, room Room) ([]byte, error) {
	message := blank(grpcMethods10[r.Operation].request)
	if fits, err := weigh(data, message, room); err != nil {
		return nil, err
	} else if !fits {
		return nil, fault.New(fault.TooLarge,
			"The request has more than %d fields, which is more than Portico decodes. Send large data as a file.", MaxTokens)
	}
	if protobuf.Read(data, message) != nil {
		return nil, Errorf(CodeParse, "The message is not a valid %s of A2A 1.0, or is nested too deeply.",
			message.ProtoReflect().Descriptor().Name())
	}
	message.ProtoReflect().Clear(tenantField(message))
	body := append(make([]byte, 0, len(data)+256), `{"jsonrpc":"2.0","id":`+grpcID+`,"method":"`...)
	body, err := protobuf.AppendJSON(append(append(body, r.Operation...), `","params":`...), message)
	if err != nil {
		return nil, Errorf(CodeInvalidParams,
			"The message has a value that A2A cannot carry: NaN, an infinity, a Value of no kind, or a time out of range.")
	}
	body, r.originals = append(body, '}'), new(originals)
	r.originals.request.keep(data, body)
	return body, nil
}

// ToProtobuf gives a reply or an event, as it was rendered for a gRPC caller, as a message
// with its prefix. That is nil if it holds no result, as an error does not.
func (r *Request) ToProtobuf(payload []byte) ([]byte, error) {
	message := blank(grpcMethods10[r.Operation].reply)
	if r.originals != nil && r.originals.reply.readInto(message, payload) {
		return protobuf.Frame(message)
	}
	result := resultOf(GRPC10, payload)
	if result == nil {
		return nil, nil
	}
	if err := (decoder{}).checkReplyTokens(result); err != nil {
		return nil, err
	}
	if err := protobuf.ReadJSON(result, message); err != nil {
		return nil, fault.New(fault.AgentBadResponse, "The agent's reply has a value that gRPC cannot carry, such as "+
			"a repeated key or text that is not Unicode. Call the agent over JSON-RPC.").Because(err)
	}
	return protobuf.Frame(message)
}

// forwardGRPC writes a request of grpc-1.0 from its JSON.
func (r *Request) forwardGRPC(tenant string) (Outbound, error) {
	call := GRPCCall{GRPC10, r.Operation}
	message, err := r.grpcMessage(call)
	if err != nil {
		return Outbound{}, err
	}
	message.ProtoReflect().Set(tenantField(message), protoreflect.ValueOfString(tenant))
	return call.outbound(message)
}

func (r *Request) grpcMessage(call GRPCCall) (proto.Message, error) {
	if message := blank(call.method().request); r.originals != nil && r.originals.request.readInto(message, r.Body) {
		return message, nil
	}
	params := rawjson.Value(r.Body).Get("params")
	if params == nil {
		params = rawjson.Value("{}")
	}
	return call.readRequest(params)
}

func (c GRPCCall) readRequest(text []byte) (proto.Message, error) {
	if err := (decoder{}).checkRequestTokens(text); err != nil {
		return nil, err
	}
	message := blank(c.method().request)
	if protobuf.ReadJSON(text, message) != nil {
		return nil, Errorf(CodeInvalidParams, "This agent speaks gRPC, which cannot carry a value of the request, "+
			"such as a repeated key, a number out of range or text that is not Unicode.")
	}
	return message, nil
}

func (c GRPCCall) outbound(message proto.Message) (Outbound, error) {
	body, err := protobuf.Frame(message)
	return Outbound{Method: http.MethodPost, Path: c.path(), ContentType: protobuf.ContentType, Body: body, GRPC: c}, err
}

// AppendReply appends the JSON, on one line, of a message with which an agent answered the call.
func (c GRPCCall) AppendReply(to, data []byte, room Room) ([]byte, error) {
	message := blank(c.method().reply)
	if fits, err := weigh(data, message, room); err != nil {
		return nil, err
	} else if !fits {
		return nil, fault.New(fault.AgentBadResponse, "The agent's reply has more than %d fields, "+
			"which is more than Portico decodes. Have it return large data as a file.", MaxTokens)
	}
	if err := protobuf.Read(data, message); err != nil {
		return nil, badReply(err)
	}
	before, after := `{"jsonrpc":"2.0","id":`+grpcID+`,"result":`, "}"
	if c.Dialect == GRPC03 {
		before, after = "", ""
		changeFiles03(message.ProtoReflect(), unwrapFile03)
	}
	to, err := protobuf.AppendJSON(append(to, before...), message)
	if err != nil {
		return nil, badReply(err)
	}
	return append(to, after...), nil
}
