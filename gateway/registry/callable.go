package registry

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"portico/gateway/access"
	"portico/gateway/card"
	"portico/gateway/credential"
	"portico/gateway/fault"
	"portico/gateway/guardrail"
	"portico/gateway/wire"
)

// Callable is an agent with everything that a call needs worked out. It is
// shared between calls: never change it.
type Callable struct {
	ID, Slug, Name, Description string
	// URL is the agent's URL at Portico.
	URL    string
	Folder *access.Folder
	Active bool
	// Settings has its header names in the canonical form that indexes an [http.Header].
	Settings
	// Screen holds the compiled guardrails. It is nil if there are none.
	Screen *guardrail.Set
	// Published is the stored card, with the agent's own addresses.
	Published *card.Card
	// Endpoints has one endpoint for each of Dialects, in the same order.
	Endpoints []*Endpoint
	Dialects  []wire.Dialect
	History   History

	hidden         []string
	card03, card10 func() ([]byte, error)
}

// Endpoint is where calls in one dialect are sent.
type Endpoint struct {
	Dialect wire.Dialect
	URL     *url.URL
	// Tenant is the interface's tenant, which callers never see.
	Tenant      string
	Destination credential.Destination
	Target      *credential.Target
}

type agentKey struct{ folderID, slug string }

// Lookup finds an agent for a call, from memory. It checks no permission, and
// gives [access.ErrNotFound] if there is no such agent.
func (s *Service) Lookup(ctx context.Context, folder *access.Folder, slug string) (*Callable, error) {
	return s.callables.Get(ctx, agentKey{folder.ID, slug})
}

func (s *Service) loadCallable(ctx context.Context, key agentKey) (*Callable, error) {
	folder, err := s.Access.FolderByID(ctx, key.folderID)
	if err != nil {
		return nil, err
	}
	tenant, err := s.Access.TenantByID(ctx, folder.TenantID)
	if err != nil {
		return nil, err
	}
	r, err := s.find(ctx, folder, key.slug)
	if err != nil {
		return nil, err
	}
	screen, err := s.Guardrail.Compile(folder, r.settings.Guardrails)
	if err != nil {
		return nil, fmt.Errorf("compile the guardrails of %q: %w", key.slug, err)
	}
	moves, err := s.moves.Get(ctx, folder.TenantID)
	if err != nil {
		return nil, err
	}
	callable := newCallable(r, s.Access.Site.RemoteAgentURL(tenant.Name, folder.Key, key.slug), screen)
	callable.History = moves.historyOf(r)
	return callable, nil
}

func newCallable(r record, publicURL string, screen *guardrail.Set) *Callable {
	c := &Callable{
		ID: r.row.ID, Slug: r.row.Slug, Name: r.row.Name, Description: r.row.Description, URL: publicURL, Folder: r.folder,
		Active: r.row.Active, Settings: r.settings, Screen: screen, Published: r.card, Dialects: r.dialects(),
	}
	c.ForwardHeaders, c.ConversationHeaders = canonical(c.ForwardHeaders), canonical(c.ConversationHeaders)
	for _, endpoint := range r.endpoints {
		address := checkedURL(endpoint.URL)
		c.Endpoints = append(c.Endpoints, &Endpoint{
			Dialect: endpoint.Dialect, URL: address, Tenant: endpoint.Tenant, Destination: r.destination(endpoint.URL), Target: r.target(address),
		})
		c.hidden = append(c.hidden, endpoint.URL)
	}
	c.card03 = sync.OnceValues(func() ([]byte, error) { return c.serve(wire.V03) })
	c.card10 = sync.OnceValues(func() ([]byte, error) { return c.serve(wire.V10) })
	return c
}

func canonical(names []string) []string {
	var keys []string
	for _, name := range names {
		if key := http.CanonicalHeaderKey(name); !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Choose picks the endpoint for a request, and reports whether the call must be
// translated. A refusal is a [*wire.Error] that says what to send instead.
func (c *Callable) Choose(request *wire.Request) (endpoint *Endpoint, translate bool, err error) {
	dialect, translate, err := request.Choose(c.Dialects, c.Bridge)
	if err != nil {
		return nil, false, err
	}
	return c.Endpoints[slices.Index(c.Dialects, dialect)], translate, nil
}

// Bindings lists those in which callers of a version are served, the best
// first. It is empty if the version is not served.
func (c *Callable) Bindings(version wire.Version) []wire.Binding {
	var bindings []wire.Binding
	for _, dialect := range c.Dialects {
		if dialect.Version() == version {
			bindings = append(bindings, dialect.Binding())
		}
	}
	for _, binding := range []wire.Binding{wire.JSONRPC, wire.REST} {
		if c.Bridge && !slices.Contains(bindings, binding) {
			bindings = append(bindings, binding)
		}
	}
	// a2a-go reads only the main interface of a 0.3 card whose interfaces share a
	// URL, and every 0.3 client speaks JSON-RPC.
	if version == wire.V03 && len(bindings) > 1 {
		return []wire.Binding{wire.JSONRPC, wire.REST}
	}
	return bindings
}

// Card gives the card that callers of a version are served. If the version is
// not served, the error is a [*wire.Error] that says what to ask for.
func (c *Callable) Card(version wire.Version) ([]byte, error) {
	if version == wire.V10 {
		return c.card10()
	}
	return c.card03()
}

// ExtendedCard rewrites the agent's extended card as Card does its public one.
func (c *Callable) ExtendedCard(version wire.Version, published []byte) ([]byte, error) {
	offer, err := c.offer(version)
	if err != nil {
		return nil, err
	}
	served, err := c.Published.ServeExtended(published, offer)
	if err != nil {
		return nil, fault.New(fault.AgentBadResponse, "The agent's extended card cannot be read.").Because(err)
	}
	return served, nil
}

func (c *Callable) serve(version wire.Version) ([]byte, error) {
	offer, err := c.offer(version)
	if err != nil {
		return nil, err
	}
	return c.Published.Serve(offer)
}

func (c *Callable) offer(version wire.Version) (card.Offer, error) {
	bindings := c.Bindings(version)
	if len(bindings) == 0 {
		other := c.Dialects[0].Version()
		return card.Offer{}, wire.Errorf(wire.CodeVersionNotSupported,
			`This agent has no endpoint for A2A version %s. Send the header "A2A-Version: %[2]s", or add ?A2A-Version=%[2]s to the card's URL. `+
				"Or turn on the agent's bridge, which translates between the versions.", version, other)
	}
	return card.Offer{
		Version: version, URL: c.URL, Bindings: bindings, Name: c.Name, Description: c.Description,
		NoPush: c.Screen.WithholdsReplies(), Hide: c.hidden,
	}, nil
}
