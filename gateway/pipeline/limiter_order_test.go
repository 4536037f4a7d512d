package pipeline

import (
	"testing"
	"time"

	"portico/gateway/limit"
)

func TestCallsOutOfOrderEarnNoExtraTokens(t *testing.T) {
	key := bucketKey{Agent: "agent", Caller: "caller", Limit: limit.Rate{PerMinute: 60, Burst: 10}}
	l, now, admitted := newLimiter(1), time.Now(), 0
	for i := range 100 {
		if l.admit(key, now.Add(-time.Duration(i%2)*time.Second)) == nil {
			admitted++
		}
	}
	if admitted != 10 {
		t.Errorf("%d calls were admitted, want the burst of 10", admitted)
	}
}
