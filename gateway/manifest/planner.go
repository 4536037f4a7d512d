package manifest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
)

// planner works a document into a [db.Draft], in which each entry's checks see the entries before it.
type planner struct {
	*job
	names  catalog
	tenant tenantWide
	places []*place
	listed map[key]bool
	// prunable are the stored folders that pruning may touch.
	prunable []access.Folder
	// undiscovered are the places in the document of the issuers that must still answer.
	undiscovered []int
	// waiting are the agents whose cards must be fetched.
	waiting []*remoteAgent
	hosted  hostedAgents
	// unplanned entries were refused, or wait for a card. What refers to one is not blamed for that.
	unplanned map[key]bool
	// emptied deletes the folders and roles that the draft leaves empty.
	emptied []func(context.Context) error

	// review gathers what each step would break.
	review change.Review

	steps    []Step
	mistakes []error
	// failure is an error that is not the document's.
	failure error
}

func newPlanner(j *job) *planner {
	return &planner{job: j, steps: []Step{}, listed: map[key]bool{}, unplanned: map[key]bool{}}
}

// plan checks the whole document, and plans all that waits for no card.
func (r *planner) plan(ctx context.Context) (err error) {
	ctx = change.WithReview(ctx, &r.review)
	if r.names, err = r.readCatalog(ctx, r.p); err != nil {
		return err
	}
	if r.p.Admin {
		if r.tenant, err = r.readTenantWide(ctx, r.p); err != nil {
			return err
		}
		r.planTenant(ctx)
	} else {
		r.refuseTenantWide()
		r.planFolders(ctx)
	}
	if err := r.boundPruning(); err != nil {
		return err
	}
	for _, stage := range []func(context.Context, *place){r.planMembers, r.planConnections, r.planAssets, r.planAgents} {
		for _, in := range r.places {
			stage(ctx, in)
		}
	}
	r.planTenantGuardrails(ctx)
	for _, in := range r.places {
		r.planFolderGuardrails(ctx, in)
	}
	r.listHostedAgents()
	return r.finish(ctx)
}

// planTenant has each stage refer only to the ones before it.
func (r *planner) planTenant(ctx context.Context) {
	r.planPolicy(ctx)
	r.planUsers(ctx)
	r.planApps(ctx)
	r.planRoles(ctx)
	r.planIssuers(ctx)
	r.planFolders(ctx)
	r.planRelays(ctx)
	r.planChannels(ctx)
}

// planWaiting plans the agents whose cards have been fetched, and what has them as tools.
func (r *planner) planWaiting(ctx context.Context) error {
	ctx = change.WithReview(ctx, &r.review)
	for _, agent := range r.waiting {
		r.planAgent(ctx, agent)
	}
	r.waiting = nil
	return r.finish(ctx)
}

func (r *planner) finish(ctx context.Context) error {
	r.planHostedAgents(ctx)
	if len(r.waiting) == 0 {
		for _, in := range r.places {
			r.planGrants(ctx, in)
		}
	}
	if r.Prune && len(r.waiting) == 0 && len(r.mistakes) == 0 {
		r.prune(ctx)
	}
	return cmp.Or(r.failure, errors.Join(r.mistakes...))
}

// entry is one thing of the document, of type Wanted, with the operation that plans it.
type entry[Stored, Wanted any] struct {
	path   string
	step   Step
	wanted Wanted
	// stored is nil if the thing does not exist.
	stored   *Stored
	describe func(Stored) Wanted
	plan     func() (change.Plan[Stored], error)
	// effects, if set, describes what follows from the thing's settings.
	effects func(Stored) any
	// excused are the fields that refer to an unplanned entry. With any, the rest is only checked.
	excused map[string]bool
}

// settle puts an entry in the draft and its step in the plan. It gives the thing
// as it then is: nil if it is new and was refused.
func settle[Stored, Wanted any](ctx context.Context, r *planner, e entry[Stored, Wanted]) *Stored {
	if r.failure != nil || e.stored != nil && len(differing(e.describe(*e.stored), e.wanted)) == 0 {
		return e.stored
	}
	plan, err := e.plan()
	e.step.Warnings = r.review.Take()
	if err != nil || len(e.excused) > 0 {
		r.blameUnless(e.path, err, func(refusal *fault.Error) bool { return e.excused[refusal.Field] })
		return e.stored
	}
	r.ok(plan.Store(ctx, r.Hub, r.p.Actor()))
	if e.step.Action = Create; e.stored != nil {
		// Only the plan knows which spellings mean the same.
		e.step.Action, e.step.Note, e.step.Fields = Update, "", differing(e.describe(*e.stored), e.describe(plan.Result))
		e.step.Fields = slices.DeleteFunc(e.step.Fields, func(field string) bool { return field == "cardUrlHash" })
		if plan.SecretChanged {
			e.step.Fields = append(e.step.Fields, "secret")
		}
	}
	if e.stored == nil || len(e.step.Fields) > 0 {
		e.step.Changes = e.changesTo(plan.Result)
		r.steps = append(r.steps, e.step)
	}
	return &plan.Result
}

func (e entry[Stored, Wanted]) changesTo(result Stored) (changes []ValueChange) {
	if e.stored != nil {
		changes = changesBetween(e.describe(*e.stored), e.describe(result))
	} else if e.describe != nil {
		changes = settingsOf(e.describe(result), e.wanted)
	}
	if e.effects != nil {
		changes = append(changes, changesBetween(e.effects(orZero(e.stored)), e.effects(result))...)
	}
	return changes
}

// byName turns the API's names for references into the document's.
var byName = strings.NewReplacer("connectionId", "connection", "userConnectionTemplateId", "userConnectionTemplate",
	"relayId", "relay", "tokenRelayId", "tokenRelay", "folderKeys", "folders")

// blame records the refusals of an operation as mistakes under a path.
func (r *planner) blame(path string, err error) {
	r.blameUnless(path, err, func(*fault.Error) bool { return false })
}

func (r *planner) blameUnless(path string, err error, excused func(*fault.Error) bool) {
	for _, refusal := range fault.All(err) {
		if refusal.Reason == fault.Internal || refusal.Reason == fault.StorageUnavailable {
			r.ok(err)
		} else if !excused(refusal) {
			r.mistake(strings.TrimSuffix(path+"."+byName.Replace(refusal.Field), "."), "%s", byName.Replace(refusal.Message))
		}
	}
}

func (r *planner) mistake(path, format string, args ...any) {
	r.mistakes = append(r.mistakes, fault.Invalid(path, format, args...))
}

// ok notes a failure, and reports whether planning can go on.
func (r *planner) ok(err error) bool {
	r.failure = cmp.Or(r.failure, err)
	return r.failure == nil
}

// list notes that the document has a thing, and refuses it the second time.
func (r *planner) list(path string, k key) bool {
	if r.listed[k] && k.name != "" {
		r.mistake(path, "This %s is listed twice. Letter case makes no difference. Remove or rename one.", k.kind)
		return false
	}
	r.listed[k] = true
	return true
}
