package registry

import (
	"context"
	"errors"

	"portico/db"
	"portico/gateway/card"
	"portico/gateway/credential"
	"portico/gateway/fault"
	"portico/gateway/input"
	"portico/gateway/registry/health"
	"portico/gateway/status"
)

const maxDrift = 64 << 10

// monitor has an agent's status under the settings that decide whether it can be reached.
func (s *Service) monitor(r record) *status.Monitor { return s.monitorAt(r, "", r.calledEndpoints()) }

func (s *Service) monitorAt(r record, target string, endpoints []card.Endpoint) *status.Monitor {
	row := r.row
	version := s.Status.Digest(
		endpoints, row.RelayID, r.settings.CAPEM, r.settings.TimeoutSeconds,
		append([]credential.Header{}, r.headers...), row.ConnectionID, row.TemplateID)
	return s.Status.Watch(status.Subject{
		Kind: status.Agent, ID: row.ID, Part: target, Version: version, RelayID: row.RelayID,
	})
}

// CheckSoon has an agent checked for someone who saved it and is about to look at it.
// Pasting or building a card makes no request.
func (s *Service) CheckSoon(saved Agent) {
	if saved.CardSource == SourceURL {
		s.checker.Soon(db.AgentPlace{FolderID: saved.key.folderID, Slug: saved.key.slug})
	}
}

func (s *Service) openRow(ctx context.Context, row db.Agent) (record, error) {
	folder, err := s.Access.FolderByID(ctx, row.FolderID)
	if err != nil {
		return record{}, err
	}
	return s.open(folder, row)
}

// probeStored is the first half of a health check.
func (s *Service) probeStored(ctx context.Context, row db.Agent) ([]health.Finding, error) {
	r, err := s.openRow(ctx, row)
	if err != nil {
		return nil, err
	}
	whole, targets := s.probeAgent(ctx, r, status.ByProbe)
	return append(targets, whole), nil
}

// compareCard is the second half. A moved endpoint shows in both: down at the old address, and drifted.
func (s *Service) compareCard(ctx context.Context, row db.Agent) error {
	r, err := s.openRow(ctx, row)
	if err != nil {
		return err
	}
	if row.CardSource != SourceURL {
		return s.examineSignature(ctx, r, r.card)
	}
	published, err := s.as(nil).fetch(ctx, r, row.CardURL)
	if err != nil {
		return nil //nolint:nilerr // With no card to compare, what was last found stands.
	}
	if err := s.examineSignature(ctx, r, published); err != nil {
		return err
	}
	drift := input.Shorten(card.Diff(r.card, published), maxDrift)
	return s.DB.SetAgentDrift(ctx, db.AgentDrift{AgentID: row.ID, Revision: row.Revision, Since: db.Now(), Drift: drift})
}

// probeAsNobody uses only the folder's assets and the default connection.
func (s *Service) probeAsNobody(ctx context.Context, r record, at card.Endpoint, by status.Source) status.Evidence {
	prober := s.as(nil)
	prober.probing = by
	_, err := prober.probe(ctx, r, at)
	if wantsCaller(err) {
		return status.Evidence{By: by, Detail: "Reachable. It takes each caller's own token, which a health check lacks."}
	}
	if failure, ok := errors.AsType[credentialError](err); ok && failure.refused {
		if r.row.ConnectionID == "" && s.Credential.CallersBringOwn(ctx, r.target(checkedURL(at.URL))) {
			return status.Evidence{By: by, Detail: "Reachable. It has only personal connections, which a health check does not use."}
		}
		return status.Evidence{By: by, Failure: fault.Unauthenticated, Detail: plainText(explain(err))}
	}
	return evidenceOf(by, err)
}

func evidenceOf(by status.Source, err error) status.Evidence {
	if err == nil {
		return status.Evidence{By: by}
	}
	return status.Evidence{By: by, Failure: fault.From(err).Reason, Detail: plainText(explain(err))}
}

// report gives a finished trial as evidence, if it tried the agent as it is stored.
func (t *trialRun) report(ctx context.Context) {
	stored := t.draft.stored
	if !stored.saved() || t.draft.source.needsFetching() || t.monitor(t.agent) != t.monitor(stored) {
		return
	}
	evidence := evidenceOf(status.ByTest, t.failure)
	if t.LacksCredentials() || t.failedAt(StepCard) || len(stored.settings.Targets) > 0 {
		// Neither the tester's own credentials nor the card's URL tell whether the agent answers calls,
		// and a trial stops at the first target that fails.
		whole, targets := t.probeAgent(ctx, stored, status.ByTest)
		evidence = whole.Evidence
		health.Report(ctx, targets)
	}
	if ctx.Err() == nil {
		t.monitor(stored).ReportNow(ctx, evidence)
	}
}
