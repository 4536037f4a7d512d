package harness

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// JSON is a request body, written as a client would write it.
type JSON = map[string]any

// HTTP follows no redirect, uses no proxy and decodes nothing by itself.
var HTTP = &http.Client{
	Transport:     &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64, ExpectContinueTimeout: Patience},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Timeout:       2 * Patience,
}

// Client calls the API and agents with one token.
type Client struct {
	T                     testing.TB
	Origin, Tenant, Token string
	// ID is the principal's, for a client made by App.
	ID string
}

// With returns the client for use in a subtest.
func (c Client) With(t testing.TB) *Client {
	c.T = t
	return &c
}

// Reply is a whole HTTP response.
type Reply struct {
	t      testing.TB
	Status int
	Header http.Header
	Body   string
}

// Request builds a request. A target that starts with / is a path of the API. A
// body is a string as it is, or a value as JSON. Headers are names and values in turn.
func (c *Client) Request(method, target string, body any, headers ...string) *http.Request {
	c.T.Helper()
	if strings.HasPrefix(target, "/") {
		target = c.Origin + "/default/" + c.Tenant + "/api/v1" + target
	}
	text, isText := body.(string)
	if body != nil && !isText {
		encoded, err := json.Marshal(body)
		Check(c.T, err)
		text = string(encoded)
	}
	request, err := http.NewRequestWithContext(c.T.Context(), method, target, strings.NewReader(text))
	Check(c.T, err)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return request
}

// Do sends what Request builds, and reads the whole reply.
func (c *Client) Do(method, target string, body any, headers ...string) Reply {
	c.T.Helper()
	response, err := HTTP.Do(c.Request(method, target, body, headers...))
	Check(c.T, err)
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	Check(c.T, err)
	return Reply{t: c.T, Status: response.StatusCode, Header: response.Header, Body: string(read)}
}

// Get is Do with GET.
func (c *Client) Get(target string, headers ...string) Reply {
	c.T.Helper()
	return c.Do(http.MethodGet, target, nil, headers...)
}

// Post is Do with POST.
func (c *Client) Post(target string, body any, headers ...string) Reply {
	c.T.Helper()
	return c.Do(http.MethodPost, target, body, headers...)
}

// Create posts a body and expects 201.
func (c *Client) Create(path string, body any) Reply {
	c.T.Helper()
	return c.Post(path, body).Expect(http.StatusCreated)
}

// Expect stops the test unless the reply has the status.
func (r Reply) Expect(status int) Reply {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("status %d, want %d: %.2000s", r.Status, status, r.Body)
	}
	return r
}

// OK stops the test unless the status is 2xx.
func (r Reply) OK() Reply {
	r.t.Helper()
	if r.Status/100 != 2 {
		r.t.Fatalf("status %d, want 2xx: %.2000s", r.Status, r.Body)
	}
	return r
}

// Refused stops the test unless Portico itself refused, for that reason.
func (r Reply) Refused(status int, reason string) Reply {
	r.t.Helper()
	if got := r.Header.Get("X-Portico-Error"); r.Status != status || got != reason {
		r.t.Fatalf("got %d %q, want %d %s: %.2000s", r.Status, got, status, reason, r.Body)
	}
	return r
}

// Has fails the test unless the body holds each text.
func (r Reply) Has(texts ...string) Reply {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Body, text) {
			r.t.Errorf("%q is missing from: %.2000s", text, r.Body)
		}
	}
	return r
}

// Lacks fails the test if the body holds any of the texts.
func (r Reply) Lacks(texts ...string) Reply {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.Body, text) {
			r.t.Errorf("%q must not be in: %.2000s", text, r.Body)
		}
	}
	return r
}

// Is fails the test unless the value at a gjson path, as text, is want.
func (r Reply) Is(path, want string) Reply {
	r.t.Helper()
	if got := r.Text(path); got != want {
		r.t.Errorf("%s is %q, want %q, in: %.2000s", path, got, want, r.Body)
	}
	return r
}

// At reads the JSON body at a gjson path.
func (r Reply) At(path string) gjson.Result { return gjson.Get(r.Body, path) }

// Text is At as text.
func (r Reply) Text(path string) string { return r.At(path).String() }
