package signin

import "testing"

func TestAttemptsAreCountedByNetwork(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"192.0.2.1", "192.0.2.2", false},
		{"192.0.2.1", "::ffff:192.0.2.1", true},
		{"2001:db8::1", "2001:db8::ffff:2", true},
		{"2001:db8::1", "2001:db8:0:1::1", false},
	} {
		if same := attemptsFrom(c.a) == attemptsFrom(c.b); same != c.same {
			t.Errorf("%s and %s: same = %v", c.a, c.b, same)
		}
	}
}
