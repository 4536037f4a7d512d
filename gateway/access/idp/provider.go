// Package idp speaks OpenID Connect to an identity provider: it discovers the
// provider, checks its JWTs and signs people in with it.
package idp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

const (
	requestTimeout = 10 * time.Second
	maxReplyBytes  = 1 << 20
	// rediscoverAfter bounds how long a key that the provider withdrew is trusted.
	rediscoverAfter = 5 * time.Minute
)

// Provider is one issuer. It is discovered on first use, so an outage of the
// provider never stops Portico from starting.
type Provider struct {
	issuer string
	// client redeems sign-in codes. metadata fetches discovery and keys, which
	// anyone can set off with a forged token, so it is rate limited.
	client, metadata *http.Client
	now              func() time.Time

	discovery    singleflight.Group
	mu           sync.Mutex
	discovered   *oidc.Provider
	discoveredAt time.Time
}

// New returns the provider with the given issuer URL, reached through client.
func New(issuer string, client *http.Client) *Provider {
	return &Provider{
		issuer:   issuer,
		client:   bounded(client, rate.NewLimiter(rate.Inf, 0)),
		metadata: bounded(client, rate.NewLimiter(rate.Every(time.Second), 10)),
		now:      time.Now,
	}
}

// Check reports whether the provider publishes a discovery document under its issuer URL.
func (p *Provider) Check(ctx context.Context) error {
	_, err := p.discover(ctx)
	return err
}

func (p *Provider) discover(ctx context.Context) (*oidc.Provider, error) {
	p.mu.Lock()
	known, fresh := p.discovered, p.now().Sub(p.discoveredAt) < rediscoverAfter
	p.mu.Unlock()
	if fresh {
		return known, nil
	}
	_, err, _ := p.discovery.Do("", func() (any, error) {
		return nil, p.rediscover(context.WithoutCancel(ctx))
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.discovered == nil {
		return nil, fmt.Errorf("discover %s: %w", p.issuer, err)
	}
	return p.discovered, nil
}

// rediscover keeps what is known through an outage, and tries again in a minute.
func (p *Provider) rediscover(ctx context.Context) error {
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, p.metadata), p.issuer)
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case err == nil:
		p.discovered, p.discoveredAt = found, p.now()
	case p.discovered != nil:
		p.discoveredAt = p.now().Add(time.Minute - rediscoverAfter)
	}
	return err
}

func bounded(client *http.Client, limiter *rate.Limiter) *http.Client {
	return &http.Client{
		Transport:     boundedTransport{next: client.Transport, limiter: limiter},
		CheckRedirect: client.CheckRedirect,
		Timeout:       requestTimeout,
	}
}

// boundedTransport limits how often a provider is asked, and how much it may answer.
type boundedTransport struct {
	next    http.RoundTripper
	limiter *rate.Limiter
}

func (t boundedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if !t.limiter.Allow() {
		return nil, errors.New("the provider was asked too often in the last few seconds")
	}
	reply, err := t.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	reply.Body = http.MaxBytesReader(nil, reply.Body, maxReplyBytes)
	return reply, nil
}
