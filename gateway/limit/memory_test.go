package limit

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const megabyte = 1 << 20

// inBubble gives a test a budget whose quarter is a megabyte, and a clock that skips waits.
func inBubble(t *testing.T, test func(*testing.T, *Memory)) {
	synctest.Test(t, func(t *testing.T) { test(t, NewMemory(4*megabyte)) })
}

func expect(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestOneHolderGetsAQuarterOfTheBudget(t *testing.T) {
	m := NewMemory(4 * megabyte)
	var accounts []*Account
	for _, c := range []struct {
		caller, agent string
		want          error
	}{
		{"a", "1", nil}, {"a", "2", ErrNoRoom}, {"b", "1", ErrNoRoom},
		{"b", "2", nil}, {"c", "3", nil}, {"d", "4", ErrNoRoom},
	} {
		account := new(m.Account(c.caller, c.agent))
		_, err := account.Request.Read(t.Context(), strings.NewReader(strings.Repeat("x", megabyte)), -1, megabyte)
		expect(t, c.caller+" to "+c.agent, err, c.want)
		accounts = append(accounts, account)
	}
	detached := accounts[0].Request.Detach()
	for _, account := range accounts {
		account.BeginDelivery(nil)
		account.EndDelivery()
		account.Release()
	}
	if m.held.total != megabyte || len(m.held.by) != 1 {
		t.Errorf("a detached share holds %v", m.held)
	}
	if detached.Release(); m.held.total != 0 || m.held.bodies != 0 || len(m.held.by)+len(m.deliveries) != 0 {
		t.Errorf("still held: %v", m.held)
	}
}

func TestARefusedBodyMakesRoomForTheOthersAtOnce(t *testing.T) {
	m := NewMemory(4 * megabyte)
	var bodies []*Meter
	for range 2 { // Together they fill their caller's quarter.
		body := new(m.Account("caller", "agent")).Request.Meter(t.Context(), strings.NewReader("the rest"))
		body.pending = megabyte / 2
		_, err := body.Read(make([]byte, 1))
		expect(t, "the first half", err, nil)
		bodies = append(bodies, body)
	}
	for i, want := range []error{ErrNoRoom, nil} {
		_, err := io.ReadAll(bodies[i])
		expect(t, "the rest", err, want)
	}
}

func TestBodiesAlwaysLeaveRoomToRewriteOne(t *testing.T) {
	m := NewMemory(4 * megabyte)
	account := func(i int) *Account { return new(m.Account("caller"+strconv.Itoa(i), "agent"+strconv.Itoa(i))) }
	for i := range 20 {
		_ = account(i).Request.Grow(megabyte / 2)
	}
	for i, want := range []error{nil, ErrNoRoom} {
		expect(t, "rewriting", account(i).Rewriting.Grow(megabyte), want)
	}
}

// stalledWrite ends its call when it is interrupted.
type stalledWrite struct {
	account     Account
	interrupted bool
}

func (w *stalledWrite) Interrupt() {
	w.interrupted = true
	go func() {
		w.account.EndDelivery()
		w.account.Release()
	}()
}

func stall(t *testing.T, m *Memory, caller string) *stalledWrite {
	w := &stalledWrite{account: m.Account(caller, "agent")}
	expect(t, caller+"'s reply", w.account.Reply.Grow(megabyte), nil)
	w.account.BeginDelivery(w)
	return w
}

func TestAnUnreadReplyCountsAgainstItsCallerAlone(t *testing.T) {
	inBubble(t, func(t *testing.T, m *Memory) {
		slow := stall(t, m, "slow")
		expect(t, "another's request", new(m.Account("third", "agent")).Request.Grow(megabyte), nil)
		expect(t, "another's reply", new(m.Account("other", "agent")).Reply.Grow(megabyte), nil)
		expect(t, "its own", new(m.Account("slow", "second")).Reply.Await(t.Context(), megabyte), ErrNoRoom)
		if slow.interrupted {
			t.Error("a caller's reply was interrupted for its own next one")
		}
	})
}

func TestOnlyAsManySlowReadersAreCutOffAsAReplyNeeds(t *testing.T) {
	inBubble(t, func(t *testing.T, m *Memory) {
		slow := []*stalledWrite{stall(t, m, "a"), stall(t, m, "b"), stall(t, m, "c")}
		expect(t, "the reply", new(m.Account("other", "agent")).Reply.Await(t.Context(), megabyte), nil)
		interrupted := 0
		for _, write := range slow {
			if write.interrupted {
				interrupted++
			}
		}
		if interrupted != 1 {
			t.Errorf("%d were interrupted", interrupted)
		}
	})
}

// readInSteps grows a reply as one of unknown length does, and frees it at its end.
func readInSteps(t *testing.T, reply *Share, size int64) error {
	defer reply.Release()
	for read := int64(0); read <= size; read += megabyte / 16 {
		if err := reply.Await(t.Context(), read, reply); err != nil {
			return err
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

func TestRepliesThatFillTheirAgentsQuarterTogetherTakeTurns(t *testing.T) {
	inBubble(t, func(t *testing.T, m *Memory) {
		var replies sync.WaitGroup
		for caller := range 8 {
			replies.Go(func() {
				reply := &new(m.Account(strconv.Itoa(caller), "agent")).Reply
				expect(t, "a reply", readInSteps(t, reply, megabyte*3/4), nil)
			})
		}
		for range 1000 {
			time.Sleep(time.Millisecond)
			m.mu.Lock()
			if m.held.total > 2*megabyte {
				t.Errorf("one agent holds %d bytes", m.held.total)
			}
			m.mu.Unlock()
		}
		replies.Wait()
	})
}

func TestOfOneCallersRepliesThatWaitForEachOtherOneGivesWay(t *testing.T) {
	inBubble(t, func(t *testing.T, m *Memory) {
		began, results := time.Now(), make(chan error)
		for range 2 {
			go func() { results <- readInSteps(t, &new(m.Account("caller", "agent")).Reply, megabyte*3/4) }()
		}
		expect(t, "the first to end", <-results, ErrNoRoom)
		expect(t, "the other", <-results, nil)
		if time.Since(began) > time.Second {
			t.Error("they waited for each other")
		}
	})
}

func TestAReplyBehindAnUnreadOneCountsAgainstItsCallerAlone(t *testing.T) {
	inBubble(t, func(t *testing.T, m *Memory) {
		unread := new(m.Account("slow", "agent"))
		expect(t, "the unread reply", unread.Reply.Grow(megabyte/4), nil)
		unread.BeginDelivery(nil)
		behind := make(chan error)
		go func() { behind <- readInSteps(t, &new(m.Account("slow", "agent")).Reply, megabyte) }()
		time.Sleep(time.Second)
		expect(t, "another's reply", new(m.Account("other", "agent")).Reply.Grow(megabyte/2), nil)
		expect(t, "the one behind", <-behind, ErrNoRoom)
	})
}
