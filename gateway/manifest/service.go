// Package manifest reads a tenant's configuration into one document, and makes a
// tenant match one. It changes things only through the other packages' operations.
package manifest

import (
	"portico/db"
	"portico/gateway/access/directory"
	"portico/gateway/change"
	"portico/gateway/credential"
	"portico/gateway/hosted"
	"portico/gateway/registry"
	"portico/gateway/relay"
)

// Service exports and applies documents, for administrators.
type Service struct {
	DB         *db.DB
	Hub        *change.Hub
	Directory  *directory.Service
	Relay      *relay.Service
	Credential *credential.Service
	Registry   *registry.Service
	Hosted     *hosted.Service
}
