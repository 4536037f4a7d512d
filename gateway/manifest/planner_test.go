package manifest

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"portico/db"
	"portico/db/dbtest"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/fault"
)

func testPlanner(t *testing.T) *planner {
	store := dbtest.SQLite(t)
	return newPlanner(&job{Service: &Service{DB: store, Hub: change.NewHub(store)}, p: &access.Principal{Admin: true}})
}

func TestSettle(t *testing.T) {
	stored, other := Member{User: "ada", Role: "member"}, Member{User: "ada", Role: "auditor"}
	type plan = change.Plan[Member]
	badRole, badName := fault.Invalid("role", "No."), fault.Invalid("name", "No.")
	for name, c := range map[string]struct {
		stored  *Member
		wanted  Member
		plan    plan
		err     error
		excused map[string]bool
		// want has the steps, the paths of the mistakes, the writes, and whether planning failed.
		want string
	}{
		"new":              {wanted: other, plan: plan{Result: other}, want: "[create[]] [] 1 false"},
		"as stored":        {stored: &stored, wanted: stored, err: badRole, want: "[] [] 0 false"},
		"spelled its way":  {stored: &stored, wanted: other, plan: plan{Result: stored, Unchanged: true}, want: "[] [] 0 false"},
		"changed":          {stored: &stored, wanted: other, plan: plan{Result: other}, want: "[update[role]] [] 1 false"},
		"a new secret":     {stored: &stored, wanted: other, plan: plan{Result: stored, SecretChanged: true}, want: "[update[secret]] [] 1 false"},
		"refused":          {wanted: other, err: errors.Join(badRole, badName), want: "[] [m.role m.name] 0 false"},
		"partly excused":   {wanted: other, err: errors.Join(badRole, badName), excused: map[string]bool{"role": true}, want: "[] [m.name] 0 false"},
		"only checked":     {wanted: other, plan: plan{Result: other}, excused: map[string]bool{"role": true}, want: "[] [] 0 false"},
		"database is down": {wanted: other, err: db.ErrUnavailable, want: "[] [] 0 true"},
	} {
		r, writes := testPlanner(t), 0
		c.plan.Write = func(context.Context) error { writes++; return nil }
		settle(t.Context(), r, entry[Member, Member]{
			path: "m", wanted: c.wanted, stored: c.stored, excused: c.excused,
			describe: func(m Member) Member { return m }, plan: func() (plan, error) { return c.plan, c.err },
		})
		steps := each.Map(r.steps, func(s Step) string { return fmt.Sprintf("%s%s", s.Action, s.Fields) })
		paths := each.Map(r.mistakes, func(err error) string { return fault.From(err).Field })
		if got := fmt.Sprint(steps, paths, writes, r.failure != nil); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestPruningKeepsWhatAKeptThingUses(t *testing.T) {
	r := testPlanner(t)
	err := r.DB.Draft(t.Context(), new(db.Draft), func(ctx context.Context) error {
		r.ok(r.DB.Create(ctx, db.Folder{ID: "f", Name: "Finance"}))
		left := func(name, note string, uses ...db.Used) leftover {
			self := db.Dependent{Kind: db.KindAgent, ID: name, FolderID: "f", Name: name}
			r.ok(r.DB.SetUses(ctx, self, uses...))
			return leftover{Step{Name: name, Note: note}, db.Used{ID: name}, func(ctx context.Context) error {
				return r.DB.SetUses(ctx, self)
			}}
		}
		r.discard(ctx, []leftover{
			left("key", ""), left("spare key", ""),
			left("billing", "it is personal", db.Used{ID: "key"}), left("spare", "", db.Used{ID: "spare key"}),
		})
		return r.failure
	})
	got := fmt.Sprintf("%q", each.Map(r.steps, func(s Step) string { return fmt.Sprint(s.Action, " ", s.Name, ":", s.Note) }))
	const want = `["delete spare:" "delete spare key:" ` +
		`"keep key:the agent \"billing\" in \"Finance\" uses it" "keep billing:it is personal"]`
	if err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}
