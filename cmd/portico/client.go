package main

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"time"

	"portico/gateway/egress"
	"portico/gateway/input"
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
