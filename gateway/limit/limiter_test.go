package limit

import (
	"testing"
	"time"

	"portico/gateway/fault"
)

func TestReplicasShareARateLimit(t *testing.T) {
	limit := Rate{PerMinute: 60, Burst: 10}
	replicas, now, admitted := []*Limiter{NewLimiter(1), NewLimiter(1)}, time.Now(), 0
	for range 10 * time.Minute / shareEvery {
		now = now.Add(shareEvery)
		for _, replica := range replicas {
			for replica.Admit("agent", "caller", limit, now) == nil {
				admitted++
			}
		}
		first, second := replicas[0].untold("first"), replicas[1].untold("second")
		replicas[0].learn(second, now)
		replicas[1].learn(first, now)
	}
	if admitted < 600 || admitted > 600+2*10 {
		t.Errorf("%d calls in ten minutes, want 600 and at most a burst a replica", admitted)
	}
	if refusal := fault.From(replicas[0].Admit("agent", "caller", limit, now)); refusal.Reason != fault.RateLimited || refusal.RetryAfter <= 0 {
		t.Errorf("got %+v", refusal)
	}
}

func TestADeadReplicasStreamsAreForgotten(t *testing.T) {
	here, there, now := NewLimiter(1), NewLimiter(1), time.Now()
	if err := there.OpenStream("caller"); err != nil {
		t.Fatal(err)
	}
	here.learn(there.untold("there"), now)
	if here.OpenStream("caller") == nil || here.OpenStream("other") != nil {
		t.Error("the cap must count the caller's streams elsewhere, and no one else's")
	}
	here.tidy(now.Add(forgetAfter + time.Second))
	if err := here.OpenStream("caller"); err != nil {
		t.Error(err)
	}
}

func TestCallsOutOfOrderEarnNoExtraTokens(t *testing.T) {
	limit := Rate{PerMinute: 60, Burst: 10}
	l, now, admitted := NewLimiter(1), time.Now(), 0
	for i := range 100 {
		if l.Admit("agent", "caller", limit, now.Add(-time.Duration(i%2)*time.Second)) == nil {
			admitted++
		}
	}
	if admitted != 10 {
		t.Errorf("%d calls were admitted, want the burst of 10", admitted)
	}
}
