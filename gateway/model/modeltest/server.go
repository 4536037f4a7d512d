// Package modeltest is a scripted chat endpoint for tests. It streams as
// OpenAI's does, and like it refuses a chat whose tool calls and results do
// not pair up.
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Reply is what the server does with one request.
type Reply struct {
	// Text is streamed a word at a time, unless Pieces gives the cuts.
	Text   string
	Pieces []string
	// Reasoning is streamed first, as reasoning_content.
	Reasoning string
	// Calls are streamed together, their arguments in interleaved fragments.
	Calls []Call
	// Status, if set, answers with that HTTP error and Text as its message.
	Status     int
	RetryAfter string
	// Hold, if set, pauses after the first piece of text until it is closed.
	Hold <-chan struct{}
	// Break drops the connection before the reply's end; Truncate ends the body there tidily.
	Break, Truncate bool
	// Finish, if set, is the finish_reason of a reply of text.
	Finish string
}

// Call is a tool call in a [Reply].
type Call struct{ Name, Arguments string }

// Say is a reply of text.
func Say(text string) Reply { return Reply{Text: text} }

// Ask is a call of a tool that takes one argument, message.
func Ask(tool, message string) Call {
	arguments, _ := json.Marshal(map[string]string{"message": message})
	return Call{Name: tool, Arguments: string(arguments)}
}

// Use is a reply of tool calls.
func Use(calls ...Call) Reply { return Reply{Calls: calls} }

// Server is a chat endpoint on loopback.
type Server struct {
	// URL is the base URL, which ends in /v1.
	URL string

	mu        sync.Mutex
	script    []Reply
	answer    func(Request) Reply
	requests  []Request
	abandoned int
}

// New starts a server that gives these replies in order, and stops with the test.
func New(t testing.TB, script ...Reply) *Server {
	s := &Server{script: script, answer: func(Request) Reply {
		return Reply{Status: http.StatusInternalServerError, Text: "the script has no reply left"}
	}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL + "/v1"
	return s
}

// Script adds replies to those still to be given.
func (s *Server) Script(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, replies...)
}

// Answer sets what decides the reply once the script has run out.
func (s *Server) Answer(answer func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer = answer
}

// Requests returns what the server has received, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Abandoned counts the held replies whose client went away.
func (s *Server) Abandoned() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.abandoned
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/v1/chat/completions") {
		refuse(w, http.StatusNotFound, "Invalid URL")
		return
	}
	body, _ := io.ReadAll(r.Body)
	request := Request{Header: r.Header, Query: r.URL.RawQuery, Body: string(body)}
	if err := request.parse(); err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	reply, serial := s.next(request)
	if reply.Status != 0 {
		if reply.RetryAfter != "" {
			w.Header().Set("Retry-After", reply.RetryAfter)
		}
		refuse(w, reply.Status, reply.Text)
		return
	}
	if !(stream{w, serial, request}).play(r.Context(), reply) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.abandoned++
	}
}

func (s *Server) next(request Request) (reply Reply, serial int) {
	s.mu.Lock()
	s.requests = append(s.requests, request)
	serial, answer := len(s.requests), s.answer
	if len(s.script) == 0 {
		s.mu.Unlock()
		return answer(request), serial
	}
	defer s.mu.Unlock()
	reply, s.script = s.script[0], s.script[1:]
	return reply, serial
}

func refuse(w http.ResponseWriter, status int, message string) {
	quoted, _ := json.Marshal(message)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"error":{"message":%s,"type":"invalid_request_error","param":null,"code":null}}`, quoted)
}
