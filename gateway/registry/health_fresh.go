package registry

import (
	"context"
	"errors"
	"log/slog"

	"portico/db"
)

// maxUnchecked bounds the agents that wait for a check after being saved.
const maxUnchecked = 1024

// CheckSoon has an agent checked for someone who saved it and is about to look at it.
// Pasting or building a card makes no request. If too many are waiting, the next round gets to it.
func (s *Service) CheckSoon(saved Agent) {
	if s.healthInterval == 0 || saved.CardSource != SourceURL {
		return
	}
	select {
	case s.unchecked <- saved.key:
	default:
	}
}

// checkSaved checks agents as they are saved, until ctx ends.
func (s *Service) checkSaved(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case key := <-s.unchecked:
			if err := s.checkIfActive(ctx, key); err != nil && ctx.Err() == nil {
				slog.Warn("An agent's health was not checked", "agent", key.slug, "error", err)
			}
		}
	}
}

// checkIfActive reads the agent again, as it may have changed while it waited.
func (s *Service) checkIfActive(ctx context.Context, key agentKey) error {
	row, err := s.DB.FindAgent(ctx, key.folderID, key.slug)
	if errors.Is(err, db.ErrNotFound) {
		return nil
	} else if err != nil || !row.Active {
		return err
	}
	return s.check(ctx, row)
}
