package guardrail

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/credential"
	"portico/gateway/egress"
	"portico/gateway/fault"
	"portico/gateway/status"
)

// Service ties rules to the folders and connections that they use.
type Service struct {
	Access     *access.Service
	Status     *status.Board
	Credential *credential.Service
}

// Compile prepares the rules of an agent in a folder, after those of its tenant and its folder.
// With no rules it returns nil.
func (s *Service) Compile(ctx context.Context, folder *access.Folder, rules []Rule) (*Set, error) {
	inherited, err := s.Inherited(ctx, folder)
	if err != nil {
		return nil, err
	}
	return s.compileLayers(append(inherited, Layer{Rules: rules, From: folder})...)
}

func (s *Service) compileLayers(layers ...Layer) (*Set, error) {
	set, err := compile(s.Access.Site.PublicURL, s.client, layers...)
	if set != nil {
		s.watchJudges(set)
	}
	return set, err
}

func (s *Service) client(ctx context.Context, rule *activeRule, address *url.URL) (*http.Client, error) {
	to := rule.checker()
	return s.Credential.Client(ctx, rule.from, to.connectionID, address, to.relayID)
}

// Check is [Validate] for a principal who saves rules in a folder. It also checks
// each use of a connection or a relay that the stored rules do not already make.
func (s *Service) Check(ctx context.Context, p *access.Principal, folder *access.Folder, rules, stored []Rule) ([]Rule, error) {
	rules, err := Validate(rules)
	if err != nil {
		return nil, err
	}
	var mistakes []error
	for i, rule := range rules {
		to := rule.checker()
		if to.address != "" && !slices.ContainsFunc(stored, func(old Rule) bool { return old.checker() == to }) {
			mistakes = append(mistakes, s.checkRoute(ctx, p, folder, i, to))
		}
	}
	return rules, errors.Join(mistakes...)
}

func (s *Service) checkRoute(
	ctx context.Context, p *access.Principal, folder *access.Folder, index int, to checker,
) error {
	address, err := url.Parse(to.address)
	if err != nil {
		return err
	}
	if err := s.Credential.Relay.Check(ctx, folder, to.relayID); err != nil {
		return fault.From(err).At(Field(index, to.prefix+"relayId"))
	}
	return s.Credential.CheckAttach(ctx, p, folder, Field(index, to.prefix+"connectionId"), to.connectionID,
		credential.Destination{Origin: egress.Origin(address), RelayID: to.relayID})
}

// Uses lists the connections and relays that rules depend on, for db.SetUses.
func Uses(rules []Rule) (uses []db.Used) {
	for _, rule := range rules {
		to := rule.checker()
		if to.connectionID != "" {
			uses = append(uses, db.Used{Kind: db.KindConnection, ID: to.connectionID})
		}
		if to.relayID != "" {
			uses = append(uses, db.Used{Kind: db.KindRelay, ID: to.relayID})
		}
	}
	return uses
}
