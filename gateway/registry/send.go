package registry

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"portico/gateway/access"
	"portico/gateway/credential"
	"portico/gateway/egress"
	"portico/gateway/fault"
	"portico/gateway/wire"
)

// askTimeout bounds one card request or probe, its token and its body included.
const askTimeout = 20 * time.Second

// asker sends the registry's own requests to agents, with the credentials that a
// call by its principal would have. With none it acts for the health check.
type asker struct {
	*Service
	principal *access.Principal
	// detached, if set, gives the credentials in place of what is stored.
	detached func(context.Context) (credential.Credentials, error)
}

func (s *Service) as(p *access.Principal) asker { return asker{Service: s, principal: p} }

// answer is an agent's reply, read whole.
type answer struct {
	status int
	body   []byte
	// secrets were sent with the request, and the body may repeat them.
	secrets []string
}

// credentialError marks a request that failed over its credentials: they could
// not be had, or the agent refused them.
type credentialError struct {
	error
	refused bool
}

func (e credentialError) Unwrap() error { return e.error }

func (a asker) resolve(ctx context.Context, target *credential.Target) (creds credential.Credentials, err error) {
	switch {
	case a.detached != nil:
		creds, err = a.detached(ctx)
	case a.principal == nil:
		creds, err = a.Credential.ResolveBackground(ctx, target)
	default:
		creds, err = a.Credential.Resolve(ctx, a.principal, target)
	}
	if err != nil {
		return creds, credentialError{error: err}
	}
	return creds, nil
}

// ask sends one read to one of the agent's URLs. A 401 or 403 is a credentialError.
func (a asker) ask(ctx context.Context, r record, address *url.URL, version wire.Version, out wire.Outbound) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, r.patience())
	defer cancel()
	target := r.target(address)
	creds, err := a.resolve(ctx, target)
	if err != nil {
		return answer{}, err
	}
	req, err := http.NewRequestWithContext(egress.AsRead(ctx), out.Method, out.URL(address).String(), bytes.NewReader(out.Body))
	if err != nil {
		return answer{}, egress.Explain(err)
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set(wire.VersionHeader, string(version))
	if out.ContentType != "" {
		req.Header.Set("Content-Type", out.ContentType)
	}
	creds.Apply(req)
	reply, err := a.Egress.Do(req, creds.Route)
	if err != nil {
		return answer{}, egress.Explain(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode == http.StatusUnauthorized || reply.StatusCode == http.StatusForbidden {
		return answer{}, credentialError{a.refusal(ctx, target, creds, reply.StatusCode), true}
	}
	body, err := a.readBody(reply)
	return answer{status: reply.StatusCode, body: body, secrets: creds.Secrets}, err
}

func (r record) patience() time.Duration {
	if limit := time.Duration(r.settings.TimeoutSeconds) * time.Second; limit > 0 {
		return min(limit, askTimeout)
	}
	return askTimeout
}

func (a asker) refusal(ctx context.Context, target *credential.Target, creds credential.Credentials, status int) error {
	if status == http.StatusUnauthorized {
		if err := a.Credential.Rejected(ctx, a.principal, target, creds); err != nil {
			return err
		}
	}
	advice := "Check the connection, and what its account may do."
	switch creds.Source {
	case credential.SourceNone:
		advice = "No credentials were sent: add a header or a connection."
	case credential.SourceHeaders:
		advice = "Check the headers' names and values."
	}
	return fault.New(fault.AgentBadResponse, "The agent answered %d %s. %s", status, http.StatusText(status), advice)
}

func (a asker) readBody(reply *http.Response) ([]byte, error) {
	var body io.Reader = reply.Body
	if strings.EqualFold(reply.Header.Get("Content-Encoding"), "gzip") {
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return nil, fault.New(fault.AgentBadResponse, "The agent's answer is labelled gzip, but is not.")
		}
		body = unzipped
	}
	content, err := io.ReadAll(io.LimitReader(body, a.maxCardSize+1))
	switch {
	case err != nil:
		return nil, egress.Explain(err)
	case int64(len(content)) > a.maxCardSize:
		return nil, fault.New(fault.AgentBadResponse, "%s", sentence(a.errCardTooLarge()))
	}
	return content, nil
}

// explain words a failure for someone who manages the agent, and so may see addresses.
func explain(err error) string {
	known := fault.From(err)
	if _, foreign := errors.AsType[*ForeignEndpointError](err); foreign || known.Reason == fault.Internal || known.Reason == fault.StorageUnavailable {
		return known.Message
	}
	return known.Error()
}

// sentence words a Go error for a page.
func sentence(err error) string {
	first, size := utf8.DecodeRuneInString(err.Error())
	return string(unicode.ToUpper(first)) + err.Error()[size:] + "."
}
