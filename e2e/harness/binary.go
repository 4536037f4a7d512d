// Package harness runs the real Portico binary for the end-to-end tests, with
// clients for its API and stand-ins for agents. Everything listens on loopback.
package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience is how long a test waits for anything. It is long, as only a failing
// test uses it up.
const Patience = 45 * time.Second

// Root is the project's top folder.
var Root = sync.OnceValue(func() string {
	goMod, err := exec.CommandContext(context.Background(), "go", "env", "GOMOD").Output()
	if err != nil {
		panic(err)
	}
	return filepath.Dir(string(goMod))
})

// Command prepares a run of the program, with none of the developer's own settings.
func Command(t testing.TB, env []string, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.CommandContext(context.WithoutCancel(t.Context()), Binary(t), args...)
	command.Dir = t.TempDir()
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		if !strings.HasPrefix(name, "PORTICO_") && !strings.HasPrefix(name, "OTEL_") && !strings.HasSuffix(name, "_PROXY") {
			command.Env = append(command.Env, variable)
		}
	}
	command.Env = append(command.Env, env...)
	return command
}

// Run runs the program to its end, and returns all that it printed.
func Run(t testing.TB, env []string, args ...string) (string, error) {
	t.Helper()
	process := Launch(t, Command(t, env, args...))
	err := process.Wait()
	return process.Output(), err
}

// Check stops the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until done holds.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %s", what)
		}
	}
}

// Missing skips a test that lacks a program, saying which. In CI it fails instead.
func Missing(t testing.TB, advice string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(advice)
	}
	t.Skip(advice)
}
