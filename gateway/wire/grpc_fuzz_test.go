package wire

import (
	"bytes"
	"encoding/json"
	"net/http"
	"testing"

	a2apb "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"portico/gateway/wire/protobuf"
)

func anyRoom(int, protobuf.Weight) error { return nil }

func addProtobuf(f *testing.F, message proto.Message, text string) {
	if err := protobuf.ReadJSON([]byte(text), message); err != nil {
		f.Fatal(err)
	}
	encoded, _ := proto.Marshal(message)
	f.Add(encoded)
}

// A gRPC agent gets the message that a gRPC caller sent, though it was JSON in between.
func FuzzGRPCRequest(f *testing.F) {
	addProtobuf(f, new(a2apb.SendMessageRequest), `{"tenant":"t","configuration":{"historyLength":0},"message":{
		"taskId":"k","contextId":"c","role":"ROLE_USER","parts":[{"text":"a"},{"raw":"AAE="},{"data":{"b":[1.5,null]}}]}}`)
	f.Fuzz(func(t *testing.T, data []byte) {
		r, _ := NewGRPCRequest(GRPCService10+string(SendMessage), http.Header{})
		var err error
		if r.Body, err = r.FromProtobuf(data, anyRoom); err != nil {
			return
		}
		r.originals = nil
		var sent, got a2apb.SendMessageRequest
		_ = protobuf.Read(data, &sent)
		out, err := r.forwardGRPC(sent.GetTenant())
		// They are compared as JSON, in which a null has only one value.
		if err != nil || protobuf.Read(out.Body[5:], &got) != nil || protojson.Format(&sent) != protojson.Format(&got) {
			t.Fatalf("%v became %s, and then %v: %v", &sent, r.Body, &got, err)
		}
	})
}

// An agent's event is one line of JSON in either version, and reaches a gRPC caller unchanged.
func FuzzGRPCReply(f *testing.F) {
	addProtobuf(f, new(a2apb.StreamResponse), `{"task":{"id":"t","artifacts":[{"parts":[{"raw":"AAE="},{"text":"a\nb"}]}],
		"status":{"state":"TASK_STATE_WORKING","timestamp":"2026-01-02T03:04:05.6Z"},"metadata":{"a":{"b":null}}}}`)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, dialect := range []Dialect{GRPC03, GRPC10} {
			text, err := GRPCCall{dialect, SendStreamingMessage}.AppendReply(nil, data, anyRoom)
			if err == nil && (!json.Valid(text) || bytes.ContainsAny(text, "\r\n")) {
				t.Fatalf("%s gives %q", dialect, text)
			}
			if err != nil || dialect == GRPC03 {
				continue
			}
			r, _ := NewGRPCRequest(GRPCService10+string(SendStreamingMessage), http.Header{})
			var sent, got a2apb.StreamResponse
			_ = protobuf.Read(data, &sent)
			framed, err := r.ToProtobuf(text)
			if err != nil || protobuf.Read(framed[5:], &got) != nil || !proto.Equal(&sent, &got) {
				t.Fatalf("%v became %s, and then %v: %v", &sent, text, &got, err)
			}
		}
	})
}
