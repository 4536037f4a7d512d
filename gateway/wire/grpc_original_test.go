package wire

import (
	"bytes"
	"net/http"
	"testing"

	a2apb "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// A gRPC peer gets what the steps made of the JSON, and never a field that they could not see.
func TestAnOriginalStandsOnlyForUnchangedJSON(t *testing.T) {
	said := &a2apb.Message{MessageId: "m", Parts: []*a2apb.Part{{Content: &a2apb.Part_Text{Text: "secret"}}}}
	said.ProtoReflect().SetUnknown(protowire.AppendString(protowire.AppendTag(nil, 99, protowire.BytesType), "smuggled"))
	request, _ := proto.Marshal(&a2apb.SendMessageRequest{Tenant: "at/portico", Message: said})
	reply, _ := proto.Marshal(&a2apb.SendMessageResponse{Payload: &a2apb.SendMessageResponse_Message{Message: said}})
	for _, word := range []string{"secret", "hidden"} {
		inPlace := func(json []byte) { copy(json, bytes.Replace(json, []byte("secret"), []byte(word), 1)) }
		check := func(what string, sent []byte, err error) {
			if err != nil || !bytes.Contains(sent, []byte(word)) ||
				bytes.Contains(sent, []byte("smuggled")) || bytes.Contains(sent, []byte("at/portico")) {
				t.Errorf("the %s that says %q is %q: %v", what, word, sent, err)
			}
		}
		r, _ := NewGRPCRequest(GRPCService10+string(SendMessage), http.Header{})
		r.Body, _ = r.FromProtobuf(request, anyRoom)
		inPlace(r.Body)
		out, err := r.Forward("")
		check("request", out.Body, err)

		json, _ := out.GRPC.AppendReply(nil, reply, anyRoom)
		r.NoteReply(out.GRPC, reply, json)
		inPlace(json)
		framed, err := r.ToProtobuf(json)
		check("reply", framed, err)
	}
}
