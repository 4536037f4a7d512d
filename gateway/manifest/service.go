// Package manifest reads a tenant's configuration into one document, and makes a
// tenant match one. It changes things only through the other packages' operations.
package manifest

import (
	"context"
	"errors"

	"portico/db"
	"portico/gateway/access"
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
	Access     *access.Service
	Directory  *directory.Service
	Relay      *relay.Service
	Credential *credential.Service
	Registry   *registry.Service
	Hosted     *hosted.Service
}

// errUndo rolls back work that did not fail, but must leave no trace.
var errUndo = errors.New("undo")

// exclusively runs work in one transaction, while no other change can happen.
func (s *Service) exclusively(ctx context.Context, work func(context.Context) error) error {
	if err := s.Hub.Together(ctx, work); !errors.Is(err, errUndo) {
		return err
	}
	return nil
}
