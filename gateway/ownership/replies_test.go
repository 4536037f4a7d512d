package ownership

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"portico/db"
	"portico/db/dbtest"
	"portico/gateway/wire"
)

func onEachEngine(t *testing.T, test func(*testing.T, *fixture)) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) { test(t, fixtureOn(t, store)) })
}

func moved(scope Scope, current string, former ...string) Scope {
	scope.Current, scope.Former = []string{current}, former
	return scope
}

func linked(scope Scope, current string, others ...string) Scope {
	scope.Current, scope.Linked = []string{current}, others
	return scope
}

func sendIn(contextID string) wire.Request {
	return wire.Request{Operation: wire.SendMessage, StartsWork: true, ContextID: contextID}
}

func TestOwnersAtPastDestinations(t *testing.T) {
	onEachEngine(t, func(_ *testing.T, f *fixture) {
		f.note(moved(alice, "a"), "task", "context")
		f.note(moved(alice, "a"), "both", "both")
		f.note(moved(bob, "b"), "both", "both")
		for _, at := range []func(Scope, string, ...string) Scope{moved, linked} {
			f.expect(false, "a stranger", at(bob, "b", "x", "a"), inContext("context"))
			f.expect(true, "the owner", at(alice, "b", "x", "a"), tasks("task"))
		}
		f.expect(false, "two owners, for the first", moved(alice, "b", "a"), tasks("both"))
		f.expect(false, "two owners, for the second", moved(bob, "b", "a"), inContext("both"))
		f.expect(true, "the agent that was there before", linked(bob, "b", "a"), tasks("both"))
		f.expect(false, "that agent, for the newcomer", linked(alice, "b", "a"), tasks("both"))

		f.note(moved(alice, "a"), "again", "")
		f.note(moved(bob, "b", "a"), "again", "")
		f.expect(false, "an id that is repeated after a move", moved(alice, "b", "a"), tasks("again"))
		f.expect(false, "that id at the old destination", linked(alice, "a", "b"), tasks("again"))
	})
}

func TestARepeatedIDIsNobodys(t *testing.T) {
	onEachEngine(t, func(t *testing.T, f *fixture) {
		f.note(alice, "1", "c1")
		f.note(alice, "2", "c2")
		subscription := f.Replies(alice, &wire.Request{Operation: wire.SubscribeToTask, TaskIDs: []string{"1"}})
		for _, sender := range []Scope{bob, alice} {
			replies := f.Replies(sender, new(sendIn("")))
			for range 2 {
				_, err := replies.Pass(t.Context(), wire.Summary{TaskID: "1", ContextID: "c1"}, nil)
				if err != nil || !replies.Repeated {
					t.Errorf("%s got %v; repeated: %v", sender.PrincipalID, err, replies.Repeated)
				}
			}
		}
		if _, err := subscription.Pass(t.Context(), wire.Summary{}, nil); !errors.Is(err, wire.ErrTaskNotFound) {
			t.Errorf("the old owner's subscription gave %v", err)
		}
		if err := f.forgetExpired(t.Context()); err != nil { // On SQLite this folds the journal.
			t.Fatal(err)
		}
		for _, caller := range []Scope{alice, bob, sharing(alice)} {
			f.expect(false, "the task", caller, tasks("1"))
			f.expect(false, "the context", caller, inContext("c1"))
		}
		f.expect(true, "another task", alice, tasks("2"))
	})
}

func TestARepeatShowsInItsContextBeforeItsSenderIsAnswered(t *testing.T) {
	f := newFixture(t)
	f.note(alice, "1", "alice's")
	f.expect(true, "bob's message", bob, sendIn("bob's"))
	for _, c := range []struct {
		operation wire.Operation
		contexts  []string
	}{
		{wire.GetTask, []string{"bob's"}},
		{wire.SubscribeToTask, []string{"alice's", "new"}},
		{wire.SendStreamingMessage, []string{"alice's", "bob's"}},
	} {
		replies := f.Replies(alice, &wire.Request{Operation: c.operation, TaskIDs: []string{"1"}, StartsWork: c.operation.Sends()})
		for i, contextID := range c.contexts {
			_, err := replies.Pass(t.Context(), wire.Summary{TaskID: "1", ContextID: contextID}, nil)
			if isLast := i == len(c.contexts)-1; errors.Is(err, wire.ErrTaskNotFound) != isLast {
				t.Errorf("%s in %s gave %v", c.operation, contextID, err)
			}
		}
	}
	if _, ids, err := f.list(alice, "", listOf(`{"id":"1","context_id":"bob's"}`)); err != nil || len(ids) != 0 {
		t.Errorf("listed %v, %v", ids, err)
	}
	f.expect(true, "bob keeps his context", bob, inContext("bob's"))
}

func listOf(tasks string) Send {
	return func(wire.Outbound) (int, []byte, error) {
		return http.StatusOK, []byte(`{"tasks":[` + tasks + `]}`), nil
	}
}

func TestAnAgentWithOneContextForEveryone(t *testing.T) {
	f := newFixture(t)
	f.note(alice, "a", "default")
	f.note(bob, "b", "default")
	list := listOf(`{"id":"a","contextId":"default"},{"id":"b","contextId":"default"},{"id":"c","contextId":"default"}`)
	for own, scope := range map[string]Scope{"a": alice, "b": bob} {
		if _, ids, err := f.list(scope, "", list); err != nil || !slices.Equal(ids, []string{own}) {
			t.Errorf("%s listed %v, %v", scope.PrincipalID, ids, err)
		}
	}
}

func TestAContextThatIsNobodysCostsNoSecondCommit(t *testing.T) {
	f := newFixture(t)
	f.note(alice, "a", "default")
	f.note(bob, "b", "default")
	commits := 0
	f.committer.store = func(ctx context.Context, rows []db.Ownership, others [][]byte) ([]db.Ownership, error) {
		commits++
		return f.DB.NoteAndFindOwnerships(ctx, rows, others)
	}
	if f.note(alice, "c", "default"); commits != 1 {
		t.Errorf("a send took %d commits", commits)
	}
	f.expect(false, "the context", alice, inContext("default"))
}

// Format 10 left a context that was given twice with its first owner. That looks
// the same as a task id that was given twice, so the task must stay hidden until
// the agent shows which it was.
func TestOldTasksInAContextForEveryoneComeBack(t *testing.T) {
	f := newFixture(t)
	f.note(alice, "a", "default")
	f.note(bob, "old", "")
	list := listOf(`{"id":"a","contextId":"default"},{"id":"old","contextId":"default"}`)
	for _, want := range [][]string{nil, {"old"}} {
		if _, ids, err := f.list(bob, "", list); err != nil || !slices.Equal(ids, want) {
			t.Errorf("listed %v, %v; want %v", ids, err, want)
		}
		f.note(bob, "new", "default")
	}
}

func TestRespellingATaskDoesNotMakeItNew(t *testing.T) {
	f, id := newFixture(t), "0b9c6f0e-51c2-4a57-9f0b-7d0c1d1f6a11"
	f.note(alice, id, "")
	for _, spelled := range [][]string{{strings.ToUpper(id)}, {strings.ReplaceAll(id, "-", "")}, {id + " "}} {
		for _, ids := range []wire.IDs{{Tasks: spelled}, {Bare: spelled}, {Other: spelled}} {
			f.expect(false, fmt.Sprint("a stranger with ", ids), bob, wire.Request{Elsewhere: ids})
			f.expect(true, "its owner", alice, tasks(id))
		}
	}
}

func TestOrphans(t *testing.T) {
	onEachEngine(t, func(t *testing.T, f *fixture) {
		f.contexts = map[string]string{"orphan": "alice's", "late": "alice's", "outside": "unseen"}
		f.expect(true, "her message", alice, sendIn("alice's"))
		f.expect(false, "a caller with no context", bob, tasks("orphan"))
		if f.probes != 0 {
			t.Error("the agent was asked for a caller who can have no orphan")
		}
		f.expect(true, "his message", bob, sendIn("bob's"))
		f.expect(false, "a stranger", bob, wire.Request{TaskIDs: []string{"orphan"}, ContextID: "bob's"})
		f.expect(false, "a stranger who chooses its id", bob, wire.Request{Elsewhere: wire.IDs{Tasks: []string{"orphan"}}})
		f.expect(false, "a stranger's bare id", bob, wire.Request{Elsewhere: wire.IDs{Bare: []string{"orphan"}}})
		f.expect(false, "a task in no one's context", alice, tasks("outside"))
		f.expect(false, "a task that does not exist", alice, tasks("none"))
		f.expect(true, "the context's owner", alice, tasks("orphan"))
		asked := f.probes
		f.expect(true, "the owner again", alice, tasks("orphan"))
		if f.expect(false, "a stranger again", bob, tasks("orphan")); f.probes != asked {
			t.Error("the agent was asked about a task that has an owner")
		}
		f.clock = f.clock.Add(100 * day)
		f.expect(false, "a task in a context that has been idle for the retention", alice, tasks("late"))
	})
}

func TestRepliesOfExtraMethods(t *testing.T) {
	f := newFixture(t)
	hidden := uuid.NewString()
	f.note(alice, "a", "ca")
	f.note(bob, "b", "cb")
	f.note(bob, hidden, "")
	task := func(id, contextID string) string {
		return fmt.Sprintf(`{"id":%q,"contextId":%q,"status":{"state":"working"}}`, id, contextID)
	}
	own, others, orphan, unseen := task("a", "ca"), task("b", "cb"), task("o", "ca"), task("u", "cu")
	for result, want := range map[string]string{
		`[` + others + ` , ` + unseen + `,` + own + `,` + others + `,` + orphan + `]`: `[` + own + `,` + orphan + `]`,
		`{"page":{"items":[ ` + others + ` ]},"next":"n"}`:                            `{"page":{"items":[]},"next":"n"}`,
		`{"sessions":[{"id":"cb"},{"id":"ca"},{"id":"cu"}]}`:                          `{"sessions":[{"id":"ca"}]}`,
		`[{"task_id":"b"},{"id":"b","title":"x"},{"id":"u","status":"working"}]`:      `[]`,
		`{"taskIds":["b","a"],"refs":["` + hidden + `"]}`:                             `{"taskIds":["a"],"refs":[]}`,
		`[{"id":"model","status":"ready"}, 2, "text"]`:                                `[{"id":"model","status":"ready"}, 2, "text"]`,
		others:                       "",
		`{"last":{"threadId":"cb"}}`: "",
		`{"new":{"thread_id":"ct"}}`: `{"new":{"thread_id":"ct"}}`,
	} {
		frame := func(result string) string { return `{"jsonrpc":"2.0","id":"b","result":` + result + `}` }
		summary, _ := wire.Inspect("", []byte(frame(result)))
		replies := f.Replies(alice, &wire.Request{Method: "tasks/find"})
		got, err := replies.Pass(t.Context(), summary, []byte(frame(result)))
		if want == "" && !errors.Is(err, wire.ErrTaskNotFound) || want != "" && string(got) != frame(want) {
			t.Errorf("%s gave %s, %v", result, got, err)
		}
	}
	f.expect(false, "a conversation that a reply gave", bob, inContext("ct"))
	f.expect(true, "a task that was withheld from another", bob, tasks("b"))
}

// BenchmarkMoves checks a task at an agent that has moved.
func BenchmarkMoves(b *testing.B) {
	for _, count := range []int{0, 1, 10, 100} {
		b.Run(fmt.Sprint(count, " moves"), func(b *testing.B) {
			f, scope := newFixture(b), alice
			for i := range count {
				scope.Former = append(scope.Former, fmt.Sprint("https://agent.example:", i))
			}
			f.note(scope, "task", "")
			for b.Loop() {
				f.expect(true, "the owner", scope, tasks("task"))
			}
		})
	}
}
