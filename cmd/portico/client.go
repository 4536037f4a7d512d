package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"portico/gateway/egress"
	"portico/gateway/input"
	"portico/handlers/api"
)

const clientTimeout = time.Minute

// clientFlags say which Portico a client command talks to.
type clientFlags struct {
	URL    string `default:"http://127.0.0.1:8080" help:"Portico's public URL."`
	Token  string `help:"A token with the admin scope. Signing in needs none."`
	Org    string `default:"default" help:"The organization."`
	Tenant string `default:"default" help:"The tenant."`
	CAFile string `name:"ca-file" type:"path" placeholder:"FILE" help:"PEM certificates to trust besides the system's."`
}

// endpoint returns the URL of a path on the server.
func (f clientFlags) endpoint(path string) string {
	return strings.TrimRight(input.Trim(f.URL), "/") + path
}

// httpClient checks the flags and returns a client that follows no redirect.
func (f clientFlags) httpClient() (*http.Client, error) {
	if _, err := input.ParseURL(f.URL); err != nil {
		return nil, fmt.Errorf("--url %w; give Portico's public URL, such as https://portico.example.com", err)
	}
	roots, err := egress.LoadRoots(f.CAFile)
	if err != nil {
		return nil, err
	}
	return &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       clientTimeout,
	}, nil
}

// apiTimeout leaves an apply time to fetch the cards of many agents.
const apiTimeout = 10 * time.Minute

// callAPI sends one request to the tenant's admin API. A refusal is an [*api.Problem].
func (f clientFlags) callAPI(ctx context.Context, method, path string, body []byte, answer any) error {
	client, err := f.httpClient()
	if err != nil {
		return err
	}
	client.Timeout = apiTimeout
	token := strings.TrimSpace(f.Token)
	if token == "" {
		return errors.New("give an administrator's token with --token or PORTICO_TOKEN; portico auth prints one")
	}
	tenant := "/" + url.PathEscape(strings.TrimSpace(f.Org)) + "/" + url.PathEscape(strings.TrimSpace(f.Tenant))
	request, err := http.NewRequestWithContext(ctx, method, f.endpoint(tenant+"/api/v1"+path), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("no answer from Portico; check --url: %w", err)
	}
	defer response.Body.Close()
	return readAnswer(response, answer)
}

func readAnswer(response *http.Response, answer any) error {
	decoder := json.NewDecoder(response.Body)
	var problem api.Problem
	switch {
	case response.StatusCode == http.StatusOK && decoder.Decode(answer) == nil:
		return nil
	case response.StatusCode != http.StatusOK && decoder.Decode(&problem) == nil && problem.Detail != "":
		return &problem
	}
	return fmt.Errorf("the answer (%s) is not from Portico's API; check --url, --org and --tenant", response.Status)
}
