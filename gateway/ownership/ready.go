package ownership

import (
	"context"

	"portico/gateway/wire"
)

// Ready refuses a message that would start a private task while the database is
// known to take no writes: the agent would do the work, and its reply be withheld.
func (s *Service) Ready(ctx context.Context, scope Scope, request *wire.Request) error {
	if scope.Shared || !request.Operation.Sends() || request.TaskID() != "" {
		return nil
	}
	return unavailable(s.DB.CheckWritable(ctx), notContacted)
}
