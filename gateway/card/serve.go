package card

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"portico/gateway/wire"
)

// schemeName is the name of the one security scheme in a served card.
const schemeName = "portico"

// Offer says how Portico presents an agent to callers of one version.
type Offer struct {
	Version wire.Version
	// URL is the agent's URL at Portico.
	URL string
	// Bindings are those that work in this version, best first. There is at least one.
	Bindings []wire.Binding
	// Name and Description are used where the card has none.
	Name, Description string
	// NoPush withdraws the push notification capability.
	NoPush bool
	// Hide lists further URLs on hosts that callers must not learn.
	Hide []string
}

type card03 struct {
	ProtocolVersion string `json:"protocolVersion"`
	identity
	URL                  string                `json:"url"`
	PreferredTransport   wire.Binding          `json:"preferredTransport"`
	AdditionalInterfaces []interface03         `json:"additionalInterfaces"`
	SecuritySchemes      map[string]scheme03   `json:"securitySchemes"`
	Security             []map[string][]string `json:"security"`
	SupportsExtendedCard bool                  `json:"supportsAuthenticatedExtendedCard,omitzero"`
	content
}

type interface03 struct {
	URL       string       `json:"url"`
	Transport wire.Binding `json:"transport"`
}

type scheme03 struct {
	Type   string `json:"type"`
	Scheme string `json:"scheme"`
}

type card10 struct {
	identity
	SupportedInterfaces  []interface10       `json:"supportedInterfaces"`
	SecuritySchemes      map[string]scheme10 `json:"securitySchemes"`
	SecurityRequirements []requirement10     `json:"securityRequirements"`
	content
}

type interface10 struct {
	URL             string       `json:"url"`
	ProtocolBinding wire.Binding `json:"protocolBinding"`
	ProtocolVersion wire.Version `json:"protocolVersion"`
}

type scheme10 struct {
	HTTPAuth httpAuth10 `json:"httpAuthSecurityScheme"`
}

type httpAuth10 struct {
	Scheme string `json:"scheme"`
}

type requirement10 struct {
	Schemes map[string]scopes10 `json:"schemes"`
}

type scopes10 struct {
	List []string `json:"list"`
}

// Serve writes the card that callers get: strictly of the offer's version, with
// every endpoint at Portico, Portico's bearer scheme as its only security, no
// signature, and no address on any of the agent's hosts.
func (c *Card) Serve(offer Offer) ([]byte, error) {
	return serve(c.root(offer.Version), offer, c.documents)
}

// ServeExtended rewrites the agent's extended card, in any dialect's spelling, as
// Serve does its public one. The extended card need not name an endpoint.
func (c *Card) ServeExtended(raw []byte, offer Offer) ([]byte, error) {
	extended, err := readDocument(raw)
	if err != nil {
		return nil, err
	}
	return serve(extended.root, offer, append(slices.Clone(c.documents), extended))
}

func serve(root object, offer Offer, known []document) ([]byte, error) {
	source := newRewriter(root, offer, known)
	if offer.Version == wire.V10 {
		return encode(source.as10())
	}
	return encode(source.as03())
}

func newRewriter(root object, offer Offer, known []document) rewriter {
	hidden := hosts{}
	for _, address := range offer.Hide {
		hidden.add(address)
	}
	for _, doc := range known {
		for _, declared := range declaredInterfaces(doc.root) {
			hidden.add(declared.url)
		}
	}
	return rewriter{root: root, offer: offer, hidden: hidden}
}

func encode(served any) ([]byte, error) {
	encoded, err := json.Marshal(served, json.Deterministic(true))
	if err != nil {
		return nil, fmt.Errorf("write the served card: %w", err)
	}
	return encoded, nil
}

// rewriter turns one published document into a served one.
type rewriter struct {
	root   object
	offer  Offer
	hidden hosts
}

func (r rewriter) as03() card03 {
	served := card03{
		ProtocolVersion:      "0.3.0",
		identity:             r.identity(),
		URL:                  r.offer.URL,
		PreferredTransport:   r.offer.Bindings[0],
		SecuritySchemes:      map[string]scheme03{schemeName: {Type: "http", Scheme: "bearer"}},
		Security:             []map[string][]string{{schemeName: {}}},
		SupportsExtendedCard: readCapabilities(r.root).ExtendedCard,
		content:              r.content(),
	}
	served.Capabilities.StateTransitionHistory = r.root.child("capabilities").flag("stateTransitionHistory")
	for _, binding := range r.offer.Bindings {
		served.AdditionalInterfaces = append(served.AdditionalInterfaces, interface03{r.offer.URL, binding})
	}
	return served
}

func (r rewriter) as10() card10 {
	served := card10{
		identity:             r.identity(),
		SecuritySchemes:      map[string]scheme10{schemeName: {httpAuth10{Scheme: "bearer"}}},
		SecurityRequirements: []requirement10{{Schemes: map[string]scopes10{schemeName: {}}}},
		content:              r.content(),
	}
	served.Capabilities.ExtendedAgentCard = readCapabilities(r.root).ExtendedCard
	for _, binding := range r.offer.Bindings {
		served.SupportedInterfaces = append(served.SupportedInterfaces, interface10{r.offer.URL, binding, wire.V10})
	}
	return served
}

func (r rewriter) identity() identity {
	name := cmp.Or(r.root.text("name"), r.offer.Name)
	return identity{
		Name:        r.hidden.text(name),
		Description: r.hidden.text(cmp.Or(r.root.text("description"), r.offer.Description, name)),
		Version:     r.hidden.text(cmp.Or(r.root.text("version"), "0.0.0")),
	}
}
