package pipeline

import (
	"testing"
	"time"

	"portico/gateway/fault"
	"portico/gateway/limit"
)

func TestReplicasShareARateLimit(t *testing.T) {
	key := bucketKey{Agent: "agent", Caller: "caller", Limit: limit.Rate{PerMinute: 60, Burst: 10}}
	replicas, now, admitted := []*limiter{newLimiter(1), newLimiter(1)}, time.Now(), 0
	for range 10 * time.Minute / shareEvery {
		now = now.Add(shareEvery)
		for _, replica := range replicas {
			for replica.admit(key, now) == nil {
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
	if refusal := fault.From(replicas[0].admit(key, now)); refusal.Reason != fault.RateLimited || refusal.RetryAfter <= 0 {
		t.Errorf("got %+v", refusal)
	}
}

func TestADeadReplicasStreamsAreForgotten(t *testing.T) {
	here, there, now := newLimiter(1), newLimiter(1), time.Now()
	if err := there.openStream("caller"); err != nil {
		t.Fatal(err)
	}
	here.learn(there.untold("there"), now)
	if here.openStream("caller") == nil || here.openStream("other") != nil {
		t.Error("the cap must count the caller's streams elsewhere, and no one else's")
	}
	here.tidy(now.Add(forgetAfter + time.Second))
	if err := here.openStream("caller"); err != nil {
		t.Error(err)
	}
}
