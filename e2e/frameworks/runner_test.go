package frameworks

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"portico/e2e/harness"
)

// runner is a program of e2e/peers/runners, which runs a client's recipe as often as it is asked to.
type runner struct {
	dir, file string
	log       io.Reader
	paths     io.Writer
	pipe      *os.File
	results   *json.Decoder
}

// result is what a recipe printed, threw and logged.
type result struct{ Output, Error, log string }

func startRunner(t *testing.T, s *scene, c client) *runner {
	t.Helper()
	command := s.command(t, c.environment, c.environment.runner)
	command.Env = append(command.Env, "PORTICO_TOKEN="+s.caller.Token)
	r := &runner{dir: command.Dir, file: c.file}

	log, err := os.Create(filepath.Join(r.dir, "errors.log"))
	harness.Check(t, err)
	defer log.Close()
	logged, err := os.Open(log.Name())
	harness.Check(t, err)
	read, write, err := os.Pipe()
	harness.Check(t, err)
	defer write.Close()
	command.Stdout, command.Stderr = write, log
	r.log, r.pipe, r.results = logged, read, json.NewDecoder(read)
	r.paths, err = command.StdinPipe()
	harness.Check(t, err)
	harness.Check(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
		_, _ = read.Close(), logged.Close()
	})
	return r
}

// run runs a recipe unchanged.
func (r *runner) run(t *testing.T, code string) (ran result) {
	t.Helper()
	path := filepath.Join(r.dir, harness.Unique("run"), r.file)
	writeFile(t, path, []byte(code))

	harness.Check(t, r.pipe.SetReadDeadline(time.Now().Add(slowPatience)))
	_, err := fmt.Fprintln(r.paths, path)
	if err == nil {
		err = r.results.Decode(&ran)
	}
	log, _ := io.ReadAll(r.log)
	if err != nil {
		t.Fatalf("run the recipe: %v\n%s", err, log)
	}
	ran.log = string(log)
	return ran
}

// holds reports whether both turns were answered, and if asked for, as one conversation.
func (r result) holds(remembers bool) bool {
	// A recipe may print each chunk on a line of its own.
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	_, second, answered := strings.Cut(squeeze(r.Output), squeeze(greeting))
	return r.Error == "" && answered &&
		(strings.Contains(second, squeeze(remembered)) || !remembers && strings.Contains(second, squeeze(forgotten)))
}

func (r result) expect(t *testing.T, remembers bool) {
	t.Helper()
	if !r.holds(remembers) {
		t.Errorf("want two answers (the second recalling the first: %t), got %q\n%s%s",
			remembers, r.Output, r.log, r.Error)
	}
}
