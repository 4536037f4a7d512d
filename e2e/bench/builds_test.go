//go:build linux

package bench

import (
	"flag"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"portico/db/dbtest"
)

var (
	builds   = flag.String("builds", "", "absolute paths of builds of Portico to compare, separated by commas")
	together = flag.Bool("together", false, "load the builds at once, so that a noisy moment slows them all alike")
)

// A call is one kind of call whose cost builds are compared by.
type call struct {
	name       string
	onPostgres bool
	through    func(*installation) *contender
}

var calls = []call{
	{name: "shared tasks", through: func(i *installation) *contender {
		c := i.agent("", sharedTasks)
		c.putsOff = 0 // It has no ownership to fold.
		return c
	}},
	{name: "private tasks", through: func(i *installation) *contender { return i.agent("") }},
	{name: "PostgreSQL", onPostgres: true, through: func(i *installation) *contender { return i.agent("") }},
	{name: "MCP", through: (*installation).throughMCP},
	{name: "chat", through: (*installation).throughChat},
	{name: "gRPC", through: (*installation).throughGRPC},
}

// BenchmarkBuilds tells what a change costs or gains, as a ratio to the first build.
func BenchmarkBuilds(b *testing.B) {
	if *builds == "" {
		b.Skip("name the builds to compare with -builds")
	}
	prepare(b)
	upstream := startUpstream(b)
	for _, kind := range calls {
		if regexp.MustCompile(*only).MatchString(kind.name) {
			compareBuilds(b, upstream.url, kind)
		}
	}
}

func compareBuilds(b *testing.B, upstream string, kind call) {
	var contenders []*contender
	for program := range strings.SplitSeq(*builds, ",") {
		config := asShipped(b, "")
		if config.Program = program; kind.onPostgres {
			config.Database = dbtest.NewPostgres(b).NewDatabase(b)
		}
		installed := install(b, upstream, config)
		defer installed.checkTraces()
		c := kind.through(installed)
		c.name = filepath.Base(program) + ", " + kind.name
		contenders = append(contenders, c)
	}
	measure := callRates
	if *together {
		measure = callRatesAtOnce
	}
	rates, first := measure(b, contenders), contenders[0]
	for _, c := range contenders {
		row(c.name, "%7.0f calls/s  %.3f × the first  %5.1f µs of CPU a call  %.3f × the first's calls, by CPU",
			rates[c.name], rates[c.name]/rates[first.name], c.cpuPerCall(), first.cpuPerCall()/c.cpuPerCall())
	}
}

// callRatesAtOnce has the contenders share their core, and gives each one's mean rate.
func callRatesAtOnce(b *testing.B, contenders []*contender) map[string]float64 {
	sums := make([]float64, len(contenders))
	for range *rounds {
		var loads sync.WaitGroup
		for i, c := range contenders {
			loads.Go(func() { sums[i] += c.load(b, *roundTime) })
		}
		loads.Wait()
	}
	rates := map[string]float64{}
	for i, c := range contenders {
		rates[c.name] = sums[i] / float64(*rounds)
	}
	return rates
}
