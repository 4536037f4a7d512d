package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"portico/cmd/portico/terminal"
	"portico/handlers/api"
)

const (
	// apiTimeout leaves an apply time to fetch the cards of many agents.
	apiTimeout = 10 * time.Minute
	maxRefusal = 8 << 20
)

// Client talks to one tenant of one installation.
type Client struct {
	// TenantURL is what the API and the agents are under.
	TenantURL string
	// HTTP sends the token, and only below TenantURL. It has no time limit, so that it can stream.
	// A status other than 2xx is an error, which [Cause] explains.
	HTTP *http.Client
}

// New makes a client that uses a sign-in.
func New(signIn SignIn) (*Client, error) {
	web, err := signIn.Anonymous()
	if err != nil {
		return nil, err
	}
	tenantURL := signIn.URL + "/" + url.PathEscape(signIn.Org) + "/" + url.PathEscape(signIn.Tenant)
	web.Transport, web.Timeout = signedIn{next: web.Transport, below: tenantURL + "/", token: signIn.Token}, 0
	return &Client{TenantURL: tenantURL, HTTP: web}, nil
}

// Send makes one request of the API, and prints its warnings. A refusal is an [*api.Problem].
func (c *Client) Send(
	ctx context.Context, method, path string, body []byte, header http.Header,
) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.TenantURL+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	maps.Copy(request.Header, header)
	limited := *c.HTTP
	limited.Timeout = apiTimeout
	response, err := limited.Do(request)
	if err != nil {
		return nil, Cause(err)
	}
	for _, quoted := range response.Header.Values("X-Portico-Warning") {
		warning, _ := strconv.Unquote(quoted)
		terminal.Note("warning: %s", cmp.Or(warning, quoted))
	}
	return response, nil
}

// Do is [Client.Send] that decodes the answer, unless that is nil.
func (c *Client) Do(ctx context.Context, method, path string, body []byte, answer any) error {
	response, err := c.Send(ctx, method, path, body, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if answer == nil {
		return nil
	}
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return fmt.Errorf("the answer from Portico broke off: %w", err)
	}
	if json.Unmarshal(text, answer) != nil {
		return notFromPortico(response)
	}
	return nil
}

// Cause takes the wrapping off an error of [Client.HTTP].
func Cause(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

type signedIn struct {
	next         http.RoundTripper
	below, token string
}

func (s signedIn) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.HasPrefix(request.URL.String(), s.below) {
		return nil, fmt.Errorf("the token is for %s, so nothing was sent to %s", s.below, request.URL.Redacted())
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := s.next.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("no answer from Portico at %s; check --url: %w", request.URL.Host, err)
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer response.Body.Close()
	return nil, refusalIn(response)
}

// refusalIn reads an error of the API or, in any dialect, of an agent's URL.
func refusalIn(response *http.Response) error {
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal))
	var problem api.Problem
	var ofAgent struct {
		Message string
		Error   struct{ Message string }
	}
	// A body has one of the two shapes at most.
	_, _ = json.Unmarshal(text, &problem), json.Unmarshal(text, &ofAgent)
	problem.Status, problem.Detail = response.StatusCode, cmp.Or(problem.Detail, ofAgent.Error.Message, ofAgent.Message)
	if problem.Detail == "" && response.Header.Get("X-Portico-Call-Id") != "" {
		problem.Detail = "the agent answered " + response.Status
	}
	if problem.Detail == "" {
		return notFromPortico(response)
	}
	return &problem
}

func notFromPortico(response *http.Response) error {
	return fmt.Errorf("the answer (%s) is not from Portico's API; check --url, --org and --tenant", response.Status)
}
