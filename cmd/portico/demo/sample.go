package demo

import (
	"context"
	"crypto/subtle"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

const (
	keyHeader = "X-Api-Key"
	// wordPause makes streaming visible.
	wordPause = 30 * time.Millisecond
)

// sample is a small agent on a2a-go that streams an answer, word by word.
type sample struct {
	slug, name, description, example string
	version                          a2a.ProtocolVersion
	answer                           func(text string) string
}

var samples = []sample{
	{
		slug: "echo", name: "Echo", version: a2av0.Version,
		description: "Repeats the text that it is sent.", example: "Hello, Portico",
		answer: func(text string) string { return "You said: " + text },
	},
	{
		slug: "shout", name: "Shout", version: a2a.Version,
		description: "Repeats the text that it is sent, in capitals.", example: "Turn it up",
		answer: strings.ToUpper,
	},
}

// handler serves the agent at origin.
func (s sample) handler(origin string) http.Handler {
	card := &a2a.AgentCard{
		Name: s.name, Description: s.description, Version: "1.0.0",
		SupportedInterfaces: []*a2a.AgentInterface{
			{URL: origin + "/a2a", ProtocolBinding: a2a.TransportProtocolJSONRPC, ProtocolVersion: s.version},
		},
		Capabilities:       a2a.AgentCapabilities{Streaming: true},
		DefaultInputModes:  []string{"text/plain"},
		DefaultOutputModes: []string{"text/plain"},
		Skills: []a2a.AgentSkill{
			{ID: s.slug, Name: s.name, Description: s.description, Tags: []string{"sample"}, Examples: []string{s.example}},
		},
	}
	tasks, mux := a2asrv.NewHandler(a2asrv.AgentExecutorFunc(s.execute)), http.NewServeMux()
	if s.version == a2a.Version {
		mux.Handle("/a2a", a2asrv.NewJSONRPCHandler(tasks))
		mux.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(card))
	} else {
		mux.Handle("/a2a", a2av0.NewJSONRPCHandler(tasks))
		mux.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewAgentCardHandler(a2av0.NewStaticAgentCardProducer(card)))
	}
	return mux
}

func (s sample) execute(_ context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		if !yield(a2a.NewSubmittedTask(task, task.Message), nil) || !yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateWorking, nil), nil) {
			return
		}
		var text strings.Builder
		for _, part := range task.Message.Parts {
			text.WriteString(part.Text())
		}
		// A long text ends in one piece, so that it does not take minutes.
		words, artifact := strings.SplitAfterN(s.answer(text.String()), " ", 40), a2a.NewArtifactID()
		for i, word := range words {
			time.Sleep(wordPause)
			chunk := a2a.NewArtifactUpdateEvent(task, artifact, a2a.NewTextPart(word))
			chunk.Append, chunk.LastChunk = i > 0, i == len(words)-1
			if !yield(chunk, nil) {
				return
			}
		}
		yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateCompleted, nil), nil)
	}
}

func requireKey(key string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get(keyHeader)), []byte(key)) != 1 {
			http.Error(w, "missing or wrong "+keyHeader, http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
