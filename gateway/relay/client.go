package relay

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"

	"portico/gateway/egress"
	"portico/gateway/fault"
	"portico/gateway/input"
	"portico/gateway/relay/tunnel"
	"portico/gateway/wait"
)

const (
	handshakeTimeout = 15 * time.Second
	// clientDrainTimeout is the default of `portico serve --drain-timeout`.
	clientDrainTimeout = 25 * time.Second
)

var errTokenRefused = errors.New("the token was refused: it is mistyped, or its relay was rotated or deleted. " +
	"An administrator gets a new one in Portico's console, under Relays")

// ClientOptions are the flags of `portico relay`.
type ClientOptions struct {
	URL    string   `name:"url" placeholder:"URL" help:"Portico's public URL."`
	Token  string   `name:"token" placeholder:"TOKEN" help:"The relay's token. The variable keeps it out of the process list."`
	Allow  []string `name:"allow" placeholder:"HOST:PORT" help:"A host and port, or a CIDR, that Portico may reach. Repeatable; at least one."`
	CAFile string   `name:"ca-file" placeholder:"FILE" help:"PEM file of further authorities to trust for Portico's certificate."`
}

// Client is the end of a relay that runs inside the private network.
type Client struct {
	url       *url.URL
	header    http.Header
	transport *http.Transport
	allowed   tunnel.AllowList
	calls     tunnel.Gate
}

// NewClient checks the options, reporting all mistakes together.
func NewClient(options ClientOptions, version string) (*Client, error) {
	base, urlErr := parseBaseURL("--url", options.URL)
	allowed, allowErr := tunnel.ParseAllowList(options.Allow)
	roots, rootsErr := egress.LoadRoots(options.CAFile)
	token := strings.Trim(options.Token, " \t\r\n\ufeff")
	var tokenErr error
	if token == "" {
		tokenErr = errors.New("--token: give the token that Portico showed when the relay was created")
	}
	if err := errors.Join(urlErr, tokenErr, allowErr, rootsErr); err != nil {
		return nil, err
	}
	hostname, _ := os.Hostname() // it only labels this client in the console
	return &Client{
		url:     base,
		allowed: allowed,
		header: http.Header{
			"Authorization": {"Bearer " + token},
			versionHeader:   {version},
			hostnameHeader:  {hostname},
			allowHeader:     {strings.Join(allowed.Entries(), " ")},
		},
		transport: &http.Transport{
			Proxy:             http.ProxyFromEnvironment,
			TLSClientConfig:   &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots},
			DisableKeepAlives: true,
		},
	}, nil
}

func parseBaseURL(flag, text string) (*url.URL, error) {
	base, err := input.ParseURL(text)
	if err != nil {
		return nil, fmt.Errorf("%s %w: write it like https://portico.example.com", flag, err)
	}
	return base, nil
}

// Run keeps a link to Portico until the context ends, and then lets running calls
// finish. Its only error is a refused token, which trying again would not mend.
func (c *Client) Run(ctx context.Context) error {
	if host := c.url.Hostname(); c.url.Scheme == "http" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		slog.Warn("--url is not https, so the token and calls to http agents cross the network unencrypted")
	}
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServing()
	if err := c.stayConnected(ctx, serving); err != nil {
		return err
	}
	slog.Info("Stopping: running calls may finish", "timeout", clientDrainTimeout)
	draining, cancel := context.WithTimeout(serving, clientDrainTimeout)
	defer cancel()
	c.calls.Shut(draining)
	return nil
}

// stayConnected makes a new link when the last one is lost, or its replica begins to drain.
func (c *Client) stayConnected(ctx, serving context.Context) error {
	var last *tunnel.Link
	// The pauses are spread, so that the clients of a restarted Portico do not all return at once.
	pauses := backoff.ExponentialBackOff{
		InitialInterval: 200 * time.Millisecond, MaxInterval: 8 * time.Second, Multiplier: 2, RandomizationFactor: 0.25,
	}
	for ctx.Err() == nil {
		link, err := c.connect(ctx)
		if errors.Is(err, errTokenRefused) {
			return err
		}
		if err == nil {
			began := time.Now()
			last, err = link, c.serve(ctx, serving, link)
			if time.Since(began) > time.Second {
				pauses.Reset()
			}
		}
		if ctx.Err() != nil {
			break
		}
		delay := pauses.NextBackOff()
		if last != nil && !last.Ended() {
			pauses.Reset() // The draining link may end at any moment.
			delay = pauses.NextBackOff()
			slog.Debug("Looking for another replica", "error", err)
		} else {
			slog.Warn("Not connected to Portico", "error", err, "retryIn", delay.Round(time.Millisecond))
		}
		wait.Sleep(ctx, delay)
	}
	return nil //nolint:nilerr // the link ended because the client was told to stop
}

func (c *Client) connect(ctx context.Context) (*tunnel.Link, error) {
	handshake, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	link, err := tunnel.Connect(handshake, c.transport, c.url.JoinPath(connectPath).String(), c.header)
	if err != nil {
		return nil, explainHandshake(err)
	}
	slog.Info("Connected to Portico", "url", c.url.Redacted())
	return link, nil
}

// serve returns when the link is lost or either end drains. A draining link goes on serving.
func (c *Client) serve(ctx, serving context.Context, link *tunnel.Link) error {
	go func() {
		defer context.AfterFunc(ctx, link.AnnounceDrain)()
		link.Serve(serving, &c.calls, c.dial)
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-link.Done():
		return tunnel.ErrLinkLost
	case <-link.Draining().Done():
		slog.Info("This replica is stopping; connecting to another")
		return errDraining
	}
}

func (c *Client) dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := c.allowed.Dial(ctx, address)
	if err != nil {
		slog.Warn("Made no connection", "destination", address, "error", err)
	}
	return conn, err
}

func explainHandshake(err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%w; for a private authority, pass --ca-file", err)
	}
	rejection, rejected := errors.AsType[*tunnel.Rejection](err)
	switch {
	case !rejected:
		return err
	case rejection.Header.Get(reasonHeader) == string(fault.Unauthenticated):
		return errTokenRefused
	case rejection.Status >= http.StatusInternalServerError:
		return err
	default:
		return fmt.Errorf("%w; check that --url is Portico's public URL, and that any proxy in front of it passes WebSockets", err)
	}
}
