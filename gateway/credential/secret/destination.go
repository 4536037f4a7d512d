// Package secret is what every kind of credential shares: where a secret may go,
// how it is put in a request, and how it is hidden when a reply repeats it.
package secret

import (
	"net/url"

	"portico/gateway/access"
	"portico/gateway/egress"
)

// Destination is what a secret is bound to. Two networks may use one address,
// so the relay is part of it.
type Destination struct {
	// Origin is a scheme, host and port, as egress.Origin writes them.
	Origin  string `json:"origin"`
	RelayID string `json:"relayId,omitempty"`
}

// OriginOf reads a URL that has been checked. It is empty for one that cannot be read.
func OriginOf(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return ""
	}
	return egress.Origin(u)
}

// RouteFrom is the way that a folder's requests take: through the relay, if any.
func RouteFrom(folder *access.Folder, relayID, caPEM string) egress.Route {
	route := egress.Route{RelayID: relayID, CAPEM: caPEM, PublicOnly: folder.PublicOnly}
	if relayID != "" { // Direct connections stay shared between folders.
		route.RelayFolderID = folder.ID
	}
	return route
}
