package operations

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"portico/e2e/harness"
)

func runIn(t *testing.T, dir string, env []string, line ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), line[0], line[1:]...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", line, err, output)
	}
	return string(output)
}

// expectMainJob runs the program's demo, and the curl line that it prints.
func expectMainJob(t *testing.T, program string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, "serve", "--demo", "--addr", "127.0.0.1:0")
	command.Dir, command.Env = t.TempDir(), []string{"TMPDIR=" + t.TempDir()}
	demo := harness.Launch(t, command)
	if reply := runIn(t, command.Dir, nil, "sh", "-c", demo.Await(`(curl .*)\n`)); !strings.Contains(reply, `"completed"`) {
		t.Errorf("the sample agent answered %s", reply)
	}
	visitor := &harness.Client{T: t}
	visitor.Get(demo.Await(`listening on (\S+)`) + "/identity_/sign-in").OK().Has("/static_/")
}

// These two compile for a long time, so they do not run beside other tests.

func TestTheLinuxArchiveRunsTheMainJob(t *testing.T) {
	dist, empty := t.TempDir(), t.TempDir()
	runIn(t, harness.Root(), nil, "go", "run", "./cmd/release", "-version", "1.2.3", "-out", dist, "-targets", "linux/"+runtime.GOARCH)
	runIn(t, dist, nil, "sha256sum", "--check", "checksums.txt")
	runIn(t, empty, nil, "tar", "xzf", filepath.Join(dist, "portico_1.2.3_linux_"+runtime.GOARCH+".tar.gz"))

	program := filepath.Join(empty, "portico")
	if version := runIn(t, empty, nil, program, "version"); version != "portico 1.2.3\n" {
		t.Errorf("it says %q", version)
	}
	binary, err := elf.Open(program)
	harness.Check(t, err)
	defer binary.Close()
	if binary.Section(".interp") != nil {
		t.Error("it is not static")
	}
	for _, holder := range []string{"modernc.org/sqlite", "htmx.LICENSE", "Go: LICENSE"} {
		runIn(t, empty, nil, "grep", "-qF", holder, "THIRD_PARTY_LICENSES.txt")
	}
	expectMainJob(t, program)
}

func TestAFreshCloneInstallsAndRunsTheMainJob(t *testing.T) {
	if _, err := os.Stat(filepath.Join(harness.Root(), ".git")); err != nil {
		harness.Missing(t, "this test needs a git checkout")
	}
	clone, bin := t.TempDir(), t.TempDir()
	runIn(t, clone, nil, "git", "clone", "--quiet", "--depth", "1", "file://"+harness.Root(), ".")
	// These settings share the archive's build cache.
	runIn(t, clone, []string{"GOBIN=" + bin, "CGO_ENABLED=0"}, "go", "install", "-trimpath", "./cmd/portico")
	expectMainJob(t, filepath.Join(bin, "portico"))
}
