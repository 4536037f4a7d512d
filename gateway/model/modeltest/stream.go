package modeltest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const fragmentRunes = 5

type object = map[string]any

// stream writes the chunks of one completion.
type stream struct {
	w       http.ResponseWriter
	serial  int
	request Request
}

// play reports whether the client stayed through the reply's hold.
func (s stream) play(ctx context.Context, reply Reply) bool {
	s.w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	s.delta(object{"role": "assistant", "content": "", "refusal": nil}, nil)
	for _, word := range strings.SplitAfter(reply.Reasoning, " ") {
		if word != "" {
			s.delta(object{"reasoning_content": word}, nil)
		}
	}
	pieces := reply.Pieces
	if reply.Text != "" {
		pieces = strings.SplitAfter(reply.Text, " ")
	}
	first := min(1, len(pieces))
	s.text(pieces[:first])
	if reply.Hold != nil {
		select {
		case <-reply.Hold:
		case <-ctx.Done():
			return false
		}
	}
	s.text(pieces[first:])
	s.calls(reply.Calls)
	s.finish(reply)
	return true
}

func (s stream) text(pieces []string) {
	for _, piece := range pieces {
		s.delta(object{"content": piece}, nil)
	}
}

func (s stream) calls(calls []Call) {
	fragments, rounds := make([][][]rune, len(calls)), 0
	for index, call := range calls {
		s.delta(object{"tool_calls": []object{{
			"index": index, "id": fmt.Sprintf("call_%d_%d", s.serial, index), "type": "function",
			"function": object{"name": call.Name, "arguments": ""},
		}}}, nil)
		fragments[index] = slices.Collect(slices.Chunk([]rune(call.Arguments), fragmentRunes))
		rounds = max(rounds, len(fragments[index]))
	}
	for round := range rounds {
		for index, rest := range fragments {
			if round < len(rest) {
				s.delta(object{"tool_calls": []object{{"index": index, "function": object{"arguments": string(rest[round])}}}}, nil)
			}
		}
	}
}

func (s stream) finish(reply Reply) {
	switch {
	case reply.Break:
		panic(http.ErrAbortHandler)
	case reply.Truncate:
		return
	case len(reply.Calls) > 0:
		s.delta(object{}, "tool_calls")
	default:
		s.delta(object{}, cmp.Or(reply.Finish, "stop"))
	}
	if s.request.StreamOptions.IncludeUsage { // Each message that came costs ten tokens, and the reply seven.
		prompt := 10 * len(s.request.Messages)
		usage := object{"prompt_tokens": prompt, "completion_tokens": 7, "total_tokens": prompt + 7}
		chunk, _ := json.Marshal(object{
			"id": fmt.Sprintf("chatcmpl-%d", s.serial), "object": "chat.completion.chunk", "created": 1700000000,
			"model": s.request.Model, "choices": []object{}, "usage": usage,
		})
		s.send(chunk)
	}
	s.send([]byte("[DONE]"))
}

func (s stream) delta(delta object, finishReason any) {
	chunk, _ := json.Marshal(object{
		"id": fmt.Sprintf("chatcmpl-%d", s.serial), "object": "chat.completion.chunk", "created": 1700000000, "model": s.request.Model,
		"choices": []object{{"index": 0, "delta": delta, "logprobs": nil, "finish_reason": finishReason}},
	})
	s.send(chunk)
}

func (s stream) send(data []byte) {
	_, _ = fmt.Fprintf(s.w, "data: %s\n\n", data)
	_ = http.NewResponseController(s.w).Flush()
}
