//go:build linux

// Package bench measures Portico beside bare proxies. Run it with `task bench`;
// docs/performance.md gives the method and the current figures.
package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	"portico/e2e/harness"
)

var (
	rounds    = flag.Int("rounds", 5, "how often each contender is measured")
	roundTime = flag.Duration("round-time", 3*time.Second, "how long one measurement takes")
	only      = flag.String("only", "", "measure only the contenders whose names match this pattern")
)

// Each contender has one core to itself. The load and the upstream share the other.
var onProxyCore = []string{"taskset", "--cpu-list", "0"}

func TestMain(m *testing.M) { harness.Main(m) }

// prepare builds Portico, then moves this process and all that it starts to the load's core.
func prepare(b *testing.B) {
	b.Helper()
	for _, program := range []string{"taskset", "wrk", "nginx", "caddy"} {
		if _, err := exec.LookPath(program); err != nil {
			b.Fatalf("%s is missing: apt-get install wrk nginx caddy util-linux", program)
		}
	}
	harness.Binary(b)
	pin := exec.CommandContext(b.Context(), "taskset", "--all-tasks", "--pid", "--cpu-list", "1", strconv.Itoa(os.Getpid()))
	harness.Check(b, pin.Run())
}

// A contender is one way to reach the upstream.
type contender struct {
	name, url, token, version, body string
	// catalogID names the agent at the MCP and chat doors.
	catalogID string
	overGRPC  bool
	// process is nil for the upstream itself.
	process *harness.Process
	// putsOff is how long the process may idle before it does what a load left undone.
	putsOff time.Duration
	// calls counts the replies that wrk received, and cpu what they cost the process.
	calls int
	cpu   time.Duration
}

// interleave measures each contender in turn, round after round, so that a
// noisy moment hits them all alike. It returns the median of each figure.
func interleave(contenders []*contender, measure func(*contender) []float64) map[string][]float64 {
	samples := map[string][][]float64{}
	for round := range *rounds {
		for turn := range contenders {
			c := contenders[(round+turn)%len(contenders)]
			samples[c.name] = append(samples[c.name], measure(c))
		}
	}
	medians := map[string][]float64{}
	for name, taken := range samples {
		for figure := range taken[0] {
			var values []float64
			for _, sample := range taken {
				values = append(values, sample[figure])
			}
			medians[name] = append(medians[name], quantile(values, 0.5))
		}
	}
	return medians
}

func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	return values[int(q*float64(len(values)))]
}

func row(name, format string, args ...any) {
	fmt.Printf("%-34s "+format+"\n", append([]any{name}, args...)...)
}
