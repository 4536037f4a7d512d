//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"portico/db/dbtest"
	"portico/e2e/harness"
)

func BenchmarkThroughput(b *testing.B) {
	prepare(b)
	upstream := startUpstream(b)
	sqlite, postgres := startPortico(b, upstream.url, ""), startPortico(b, upstream.url, dbtest.NewPostgres(b).NewDatabase(b))
	bridged := sqlite.agent("bridge", sharedTasks, harness.JSON{"bridge": true})
	bridged.version, bridged.body = "1.0", request10
	contenders := []*contender{
		startCaddy(b, upstream.url), startNginx(b, upstream.url),
		sqlite.agent("shared tasks", sharedTasks), sqlite.agent("private tasks"),
		sqlite.agent("relay", sharedTasks, sqlite.relay()), bridged, sqlite.agent("guardrails", sharedTasks, allGuardrails()),
		postgres.agent("PostgreSQL, shared tasks", sharedTasks), postgres.agent("PostgreSQL, private tasks"),
	}
	if _, err := exec.LookPath("traefik"); err == nil {
		contenders = append(contenders, startTraefik(b, upstream.url))
	}
	contenders = chosen(contenders)
	rates := callRates(b, contenders)
	for _, c := range contenders {
		row(c.name, "%7.0f calls/s  %.2f × Caddy  %.2f × shared tasks  %3.0f µs of CPU a call",
			rates[c.name], rates[c.name]/rates["Caddy"], rates[c.name]/rates["shared tasks"], c.cpuPerCall())
	}
	sqlite.checkTraces()
	postgres.checkTraces()
}

// chosen leaves out the contenders that -only does not match.
func chosen(contenders []*contender) []*contender {
	return slices.DeleteFunc(contenders, func(c *contender) bool { return !regexp.MustCompile(*only).MatchString(c.name) })
}

func callRates(b *testing.B, contenders []*contender) map[string]float64 {
	for _, c := range contenders {
		c.load(b, time.Second)
	}
	rates := map[string]float64{}
	for name, figures := range interleave(contenders, func(c *contender) []float64 { return []float64{c.load(b, *roundTime)} }) {
		rates[name] = figures[0]
	}
	return rates
}

var wrkTotals = regexp.MustCompile(`(?s)(\d+) requests in .*Requests/sec:\s+([\d.]+)`)

// load runs wrk with 32 connections, and returns the calls a second. Work that
// a contender puts off until the load has ended counts as time that it took.
func (c *contender) load(b *testing.B, duration time.Duration) float64 {
	if c.overGRPC {
		return c.loadGRPC(b, duration)
	}
	script := writeFile(b, "post.lua", fmt.Sprintf("wrk.method = 'POST'\nwrk.body = [==[%s]==]\n", c.body))
	args := []string{"-t1", "-c32", "-d" + duration.String(), "--timeout", "30s", "-s", script}
	for name, values := range c.header() {
		args = append(args, "-H", name+": "+values[0])
	}
	began := c.cpuTime(b)
	output, err := exec.CommandContext(b.Context(), "wrk", append(args, c.url)...).CombinedOutput()
	totals := wrkTotals.FindStringSubmatch(string(output))
	if err != nil || totals == nil || strings.Contains(string(output), "Non-2xx") || strings.Contains(string(output), "Socket errors") {
		b.Fatalf("%s: %v\n%s", c.name, err, output)
	}
	calls, _ := strconv.Atoi(totals[1])
	rate, _ := strconv.ParseFloat(totals[2], 64)
	ended := c.cpuTime(b)
	c.settle(b)
	settled := c.cpuTime(b)
	c.calls += calls
	c.cpu += settled - began
	return float64(calls) / (float64(calls)/rate + (settled - ended).Seconds())
}

func (c *contender) cpuPerCall() float64 { return float64(c.cpu.Microseconds()) / float64(c.calls) }

// settle waits until the contender has been idle for longer than it puts work off.
func (c *contender) settle(b *testing.B) {
	const look = 150 * time.Millisecond
	for idle, before := time.Duration(0), c.cpuTime(b); idle <= c.putsOff; {
		time.Sleep(look)
		after := c.cpuTime(b)
		if idle += look; after-before > 10*time.Millisecond {
			idle = 0
		}
		before = after
	}
}

func (c *contender) cpuTime(b *testing.B) time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", c.process.PID()))
	harness.Check(b, err)
	const userTicks, systemTicks, tick = 13, 14, 10 * time.Millisecond
	fields := strings.Fields(string(stat))
	user, _ := strconv.Atoi(fields[userTicks])
	system, _ := strconv.Atoi(fields[systemTicks])
	return time.Duration(user+system) * tick
}
