package manifest

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"portico/gateway/access"
	"portico/gateway/registry"
)

const parallelFetches = 8

// Options say how a document is applied.
type Options struct {
	DryRun bool `query:"dryRun" doc:"Do all the work, and roll it back."`
	Prune  bool `query:"prune" doc:"Delete what the document does not list, unless it is personal or in use."`
	// CheckOnly is for a document that is known to be wrong, whose secrets must go nowhere.
	CheckOnly bool `query:"checkOnly" doc:"Only look for mistakes: fetch no card, change nothing, and give no plan."`
}

// job is one apply, with all that it got from the network.
type job struct {
	*Service
	Options
	p   *access.Principal
	doc Document
	// cards are by the path of their agent.
	cards map[string]*pendingCard
}

type pendingCard struct {
	fetch registry.CardFetch
	registry.FetchedCard
	err error
}

// Apply makes the principal's tenant match a document, all or nothing. It reports
// every mistake, each blaming a path such as "folders[0].agents[1].slug".
//
// No transaction may wait on the network. So if cards must be fetched, a first
// pass checks the document, prepares their requests and is rolled back.
func (s *Service) Apply(ctx context.Context, p *access.Principal, doc Document, options Options) (Plan, error) {
	if err := p.RequireAdmin(); err != nil {
		return Plan{}, err
	}
	j := &job{Service: s, Options: options, p: p, doc: doc, cards: map[string]*pendingCard{}}
	if slices.ContainsFunc(doc.Folders, usesDefaultCredentials) {
		s.Credential.Connections.PrefetchDefaultAccount(ctx, p)
	}
	for {
		r := &pass{job: j, steps: []Step{}, listed: map[string]bool{}, unusable: map[string]bool{}}
		if err := s.exclusively(ctx, r.run); err != nil {
			return Plan{}, err
		}
		if options.CheckOnly {
			return Plan{Steps: []Step{}}, nil
		}
		if len(r.toFetch) == 0 {
			return Plan{Steps: r.steps}, nil
		}
		fetchAll(ctx, r.toFetch)
	}
}

func usesDefaultCredentials(folder Folder) bool {
	return slices.ContainsFunc(folder.Connections, func(c Connection) bool { return c.UseDefaultCredentials })
}

func fetchAll(ctx context.Context, cards []*pendingCard) {
	var all errgroup.Group
	all.SetLimit(parallelFetches)
	for _, card := range cards {
		all.Go(func() error {
			card.FetchedCard, card.err = card.fetch(ctx)
			return nil
		})
	}
	_ = all.Wait() // Each failure stays with its card, and the next pass reports it.
}

// pass goes through the document once, in one transaction.
type pass struct {
	*job
	names  catalog
	places []*place
	// listed holds the identities of all that the document lists.
	listed map[string]bool
	// unusable holds the names of refused relays and connections, so that what
	// refers to them is not blamed too.
	unusable map[string]bool
	toFetch  []*pendingCard

	steps    []Step
	mistakes []error
	// failure is an error that is not the document's. It ends the pass.
	failure error
}

// place is a folder of the document, as it is stored.
type place struct {
	access.Folder
	path   string
	wanted Folder
	// held is what it held before the pass.
	held contents
}

func (r *pass) run(ctx context.Context) error {
	// Each stage refers only to what the ones before it have made.
	stages := []func(context.Context){
		r.applyUsers, r.applyApps, r.applyRoles, r.applyFolders, r.applyRelays, r.inEachPlace(r.applyMembers),
		r.inEachPlace(r.applyAssets), r.inEachPlace(r.applyConnections), r.inEachPlace(r.applyAgents), r.applyHostedAgents, r.prune,
	}
	for _, stage := range stages {
		if r.readNames(ctx); r.failure == nil {
			stage(ctx)
		}
		if r.failure != nil {
			return r.failure
		}
	}
	if len(r.mistakes) > 0 {
		return errors.Join(r.mistakes...)
	}
	if r.DryRun || r.CheckOnly || len(r.toFetch) > 0 || !slices.ContainsFunc(r.steps, func(step Step) bool { return step.Action != Keep }) {
		return errUndo
	}
	return nil
}

func (r *pass) readNames(ctx context.Context) {
	if names, err := r.readCatalog(ctx, r.p); r.ok(err) {
		r.names = names
	}
}

func (r *pass) inEachPlace(apply func(context.Context, *place)) func(context.Context) {
	return func(ctx context.Context) {
		for _, in := range r.places {
			apply(ctx, in)
		}
	}
}

// ok notes a failure to read, and reports whether the pass can go on.
func (r *pass) ok(err error) bool {
	if r.failure == nil {
		r.failure = err
	}
	return r.failure == nil
}
