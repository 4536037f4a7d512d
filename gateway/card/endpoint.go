package card

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"portico/gateway/input"
	"portico/gateway/wire"
)

// Endpoint is one address at which an agent speaks one dialect.
type Endpoint struct {
	// URL is absolute, and spelled exactly as the card spells it.
	URL     string       `json:"url"`
	Dialect wire.Dialect `json:"dialect"`
	// Tenant is the routing value that a 1.0 interface wants in every request.
	Tenant string `json:"tenant,omitempty"`
}

// declared is an interface as a card states it, usable or not.
type declared struct {
	place, url, binding, version, tenant string
}

func declaredInterfaces(root object) []declared {
	var all []declared
	for i, entry := range root.children("supportedInterfaces") {
		all = append(all, declared{
			place:   fmt.Sprintf("supportedInterfaces[%d]", i),
			url:     entry.text("url"),
			binding: bindingName(entry),
			version: cmp.Or(entry.text("protocolVersion"), root.text("protocolVersion"), string(wire.V10)),
			tenant:  entry.text("tenant"),
		})
	}
	// Only 0.3 has these two fields, whatever protocolVersion claims.
	if root.get("url") != nil {
		all = append(all, declared{place: "url", url: root.text("url"), binding: root.text("preferredTransport"), version: string(wire.V03)})
	}
	for i, entry := range root.children("additionalInterfaces") {
		all = append(all, declared{
			place:   fmt.Sprintf("additionalInterfaces[%d]", i),
			url:     entry.text("url"),
			binding: bindingName(entry),
			version: string(wire.V03),
		})
	}
	return all
}

func bindingName(entry object) string {
	return cmp.Or(entry.text("protocolBinding"), entry.text("transport"))
}

func usableEndpoints(root object) ([]Endpoint, error) {
	var endpoints []Endpoint
	var firstRefusal error
	for _, candidate := range declaredInterfaces(root) {
		endpoint, err := candidate.endpoint()
		if err != nil {
			firstRefusal = cmp.Or(firstRefusal, err)
			continue
		}
		endpoints = append(endpoints, endpoint)
	}
	switch {
	case len(endpoints) > 0:
		return distinct(endpoints), nil
	case firstRefusal != nil:
		return nil, fmt.Errorf("the card has no JSON-RPC or HTTP+JSON endpoint that Portico can call: %w", firstRefusal)
	default:
		return nil, errors.New("the card names no endpoint: it needs an absolute http(s) URL in url, additionalInterfaces or supportedInterfaces")
	}
}

func (d declared) endpoint() (Endpoint, error) {
	binding, ok := readBinding(d.binding)
	if !ok {
		return Endpoint{}, fmt.Errorf("%s uses the binding %.40q", d.place, d.binding)
	}
	version, ok := readVersion(d.version)
	if !ok {
		return Endpoint{}, fmt.Errorf("%s uses protocol version %.40q, not 0.3 or 1.0", d.place, d.version)
	}
	if _, err := input.ParseURL(d.url); err != nil {
		return Endpoint{}, fmt.Errorf("the address in %s %w", d.place, err)
	}
	endpoint := Endpoint{URL: input.Trim(d.url), Dialect: wire.DialectOf(binding, version)}
	if version == wire.V10 {
		endpoint.Tenant = d.tenant
	}
	return endpoint, nil
}

func readBinding(name string) (wire.Binding, bool) {
	switch strings.TrimPrefix(fold(name), "transportprotocol") {
	case "", "jsonrpc", "jsonrpc2", "jsonrpc20":
		return wire.JSONRPC, true
	case "httpjson", "rest":
		return wire.REST, true
	}
	return "", false
}

func readVersion(text string) (wire.Version, bool) {
	major, rest, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(text), "v"), ".")
	minor, _, _ := strings.Cut(strings.ReplaceAll(rest, "-", "."), ".")
	switch {
	case major == "0" && (minor == "2" || minor == "3"):
		return wire.V03, true
	case major == "1" && (minor == "" || minor == "0"):
		return wire.V10, true
	}
	return "", false
}

// distinct keeps the first endpoint of each dialect: calls use no other.
func distinct(endpoints []Endpoint) []Endpoint {
	var kept []Endpoint
	for _, endpoint := range endpoints {
		if !slices.ContainsFunc(kept, func(k Endpoint) bool { return k.Dialect == endpoint.Dialect }) {
			kept = append(kept, endpoint)
		}
	}
	return kept
}
