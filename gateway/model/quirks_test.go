package model_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"portico/gateway/fault"
	"portico/gateway/model"
	"portico/gateway/model/modeltest"
)

func serve(t *testing.T, handle http.HandlerFunc) model.Client {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return clientOf(server.URL)
}

func writeDeltas(w http.ResponseWriter, deltas ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, delta := range deltas {
		_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
	}
	_, _ = fmt.Fprint(w, `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`+"\n\n")
}

func TestChatReadsOnlyTheTextOfAContentList(t *testing.T) {
	got, err := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		writeDeltas(w, `{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]}]}`,
			`{"content":[{"type":"reasoning","text":"Hm."},{"type":"text","text":"Do"},{"type":"text","text":" not"}]}`,
			`{"content":null}`, `{"content":{"type":"text","text":" pay"}}`, `{"content":" it."}`)
	}).Chat(t.Context(), hello)
	if err != nil || got.Text != "Do not pay it." {
		t.Fatalf("%q, %v", got.Text, err)
	}
}

func TestReasoningGoesBackAsItCame(t *testing.T) {
	for want, deltas := range map[string][]string{
		`{"reasoning_content":"I ask."}`: {`{"reasoning_content":"I "}`, `{"reasoning_content":"ask."}`},
		`{"reasoning_content":""}`:       {`{"reasoning_content":""}`},
		`{}`:                             {`{"reasoning_content":null,"reasoning":null,"extra_content":null}`},
		`{"reasoning":"I ask."}`:         {`{"reasoning":"I "}`, `{"reasoning":"ask."}`},
		`{"extra_content":{"k":"s"}}`:    {`{"extra_content":{"k":"s"}}`},
		`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"I ask.","signature":"s"},
			{"type":"reasoning.encrypted","data":"a"},{"type":"reasoning.encrypted","data":"b"}]}`: {
			`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"I ","signature":null}]}`,
			`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"ask."}]}`,
			`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"","signature":"s"}]}`,
			`{"reasoning_details":[{"type":"reasoning.encrypted","data":"a"},{"type":"reasoning.encrypted","data":"b"}]}`,
		},
	} {
		client := serve(t, func(w http.ResponseWriter, _ *http.Request) { writeDeltas(w, deltas...) })
		reply, err := client.Chat(t.Context(), hello)
		if err != nil || reply.Text != "" {
			t.Fatalf("%q, %v", reply.Text, err)
		}
		var said model.Message
		stored, _ := json.Marshal(model.Message{Role: model.RoleAssistant, Text: "x", Reasoning: reply.Reasoning})
		if err := json.Unmarshal(stored, &said); err != nil {
			t.Fatal(err)
		}
		server := modeltest.New(t, modeltest.Say("Hi"))
		if _, err := clientOf(server.URL).Chat(t.Context(), model.Request{Messages: []model.Message{said}}); err != nil {
			t.Fatal(err)
		}
		sent := gjson.Get(server.Requests()[0].Body, "messages.0").Value().(map[string]any)
		delete(sent, "role")
		delete(sent, "content")
		if diff := cmp.Diff(gjson.Parse(want).Value(), any(sent)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestChatChangesWhatAnEndpointRefusesAndRemembersIt(t *testing.T) {
	for name, c := range map[string]struct{ words, path, wanted string }{
		"usage, by name":   {"Unrecognized request argument supplied: stream_options", "stream_options", ""},
		"usage, with none": {"Bad request", "stream_options", ""},
		"effort":           {"To use tools, set reasoning_effort to 'none'.", "reasoning_effort", "none"},
		"reasoning":        {"property 'reasoning' is unsupported", "messages.0.reasoning", ""},
	} {
		server := modeltest.New(t)
		server.Answer(func(request modeltest.Request) modeltest.Reply {
			if gjson.Get(request.Body, c.path).String() != c.wanted {
				return modeltest.Reply{Status: http.StatusBadRequest, Text: c.words}
			}
			return modeltest.Say("Hi")
		})
		client := clientOf(server.URL)
		client.Quirks, client.Parameters = &model.Quirks{}, model.Parameters{"reasoning_effort": []byte(`"high"`)}
		request := model.Request{CountTokens: true, Messages: []model.Message{
			{Role: model.RoleAssistant, Text: "x", Reasoning: model.Reasoning{Text: "Hm."}},
		}}
		for range 2 {
			reply, err := client.Chat(t.Context(), request)
			counted := reply.Usage == model.Usage{InputTokens: 10, OutputTokens: 7}
			if err != nil || counted == (c.path == "stream_options") {
				t.Errorf("%s: %+v, %v", name, reply, err)
			}
		}
		if requests := len(server.Requests()); requests != 3 {
			t.Errorf("%s: two chats took %d requests", name, requests)
		}
	}
}

func TestParametersCannotReplaceWhatPorticoSets(t *testing.T) {
	server := modeltest.New(t, modeltest.Say("Hi"))
	client := clientOf(server.URL)
	client.Parameters = model.Parameters{"seed": []byte("9007199254740993"), "Stream": []byte("false")}
	if err := client.Parameters.Check("parameters"); !fault.Is(err, fault.InvalidInput) {
		t.Errorf("the check gave %v", err)
	}
	_, err := client.Chat(t.Context(), hello)
	if body := server.Requests()[0].Body; err != nil || !strings.HasSuffix(body, `"stream":true,"seed":9007199254740993}`) {
		t.Errorf("%s, %v", body, err)
	}
}

func TestChatHeedsTheHeadersOfARetry(t *testing.T) {
	for _, c := range []struct {
		status        int
		header, value string
		requests      int32
	}{
		{503, "X-Should-Retry", "false", 1},
		{404, "X-Should-Retry", "true", 3},
		{503, "Retry-After", "0.01", 3},
		{503, "Retry-After-Ms", "60000", 1},
		{503, "Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat), 1},
	} {
		var requests atomic.Int32
		_, err := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set(c.header, c.value)
			w.WriteHeader(c.status)
		}).Chat(t.Context(), hello)
		if err == nil || requests.Load() != c.requests {
			t.Errorf("%+v: %d requests, %v", c, requests.Load(), err)
		}
	}
}

func TestChatRetriesALostConnection(t *testing.T) {
	var requests atomic.Int32
	got, err := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); requests.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		writeDeltas(w, `{"content":"Hi"}`)
	}).Chat(t.Context(), hello)
	if err != nil || got.Text != "Hi" {
		t.Fatalf("%q, %v", got.Text, err)
	}
}

func TestAChatThatDoesNotFitIsToldFromOtherRefusals(t *testing.T) {
	for words, tooLong := range map[string]bool{
		"context_length_exceeded":                            true,
		"This model's maximum context length is 8192":        true,
		"the request exceeds the available context size":     true,
		"prompt is too long: 210000 tokens > 200000 maximum": true,
		"The input token count (9) exceeds the maximum":      true,
		"max_tokens is too large":                            false,
		"The prompt was filtered":                            false,
	} {
		server := modeltest.New(t, modeltest.Reply{Status: http.StatusBadRequest, Text: words})
		if _, err := clientOf(server.URL).Chat(t.Context(), hello); model.IsTooLong(err) != tooLong || !model.IsRefusal(err) {
			t.Errorf("%q gave %v", words, err)
		}
	}
}
