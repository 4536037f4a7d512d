package frameworks

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"portico/e2e/harness"
)

// environment is a folder of e2e/peers, and how its packages are installed.
type environment struct {
	folder string
	// probe prints the toolchain's version. If it fails, advice says what to install.
	probe  []string
	advice string
	// inputs are the files that decide what is installed. They are copied to where the steps run.
	inputs []string
	steps  [][]string
	// verify, if set, checks the result against the lock file, for an installer that cannot.
	verify func(dir string) error
	// bin holds the installed programs.
	bin string
	// runner runs recipes. $RUNNERS is e2e/peers/runners, and $INSTALLED the installation.
	runner []string
}

var (
	python03 = pythonEnvironment("python-0.3")
	python1  = pythonEnvironment("python-1")
	// On Linux the lock file brings the Node.js 22 that Mastra needs.
	node = environment{
		folder: "mastra",
		probe:  []string{"npm", "--version"},
		advice: "this test needs Node.js with npm: 20 or later on Linux, 22.13 or later elsewhere",
		inputs: []string{"package.json", "package-lock.json"},
		steps:  [][]string{{"npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"}},
		bin:    "node_modules/.bin",
		runner: []string{"node", "$RUNNERS/run.mjs"},
	}
	java = environment{
		folder: "java",
		probe:  []string{"sh", "-c", "javac --release 17 -version && command -v mvn"},
		advice: "this test needs a JDK, 17 or later, and Maven",
		inputs: []string{
			"pom.xml", "jars.sha256", "src/main/java/peer/Agent.java", "src/main/resources/application.properties",
		},
		steps:  [][]string{{"mvn", "--batch-mode", "--quiet", "compile", "quarkus:build"}},
		verify: verifyJars,
		runner: []string{"java", quickJVM, "-cp", "$INSTALLED/" + quarkusApp + "/lib/main/*:$INSTALLED/" + quarkusApp +
			"/lib/boot/*", "$RUNNERS/Run.java"},
	}
)

const (
	pythonProbe = "import ensurepip, sys; print(sys.base_prefix, sys.version); sys.exit(sys.version_info < (3, 11))"
	quarkusApp  = "target/quarkus-app"
	// quickJVM leaves out the optimising compiler, which a short run never repays.
	quickJVM = "-XX:TieredStopAtLevel=1"
)

func pythonEnvironment(folder string) environment {
	return environment{
		folder: folder,
		probe:  []string{"python3", "-c", pythonProbe},
		advice: "this test needs Python 3.11 or later, with venv",
		inputs: []string{"requirements.txt"},
		steps: [][]string{
			{"python3", "-m", "venv", "venv"},
			{
				"venv/bin/pip", "install", "--quiet", "--disable-pip-version-check", "--require-hashes", "--no-deps",
				"--no-compile", "--requirement", "requirements.txt",
			},
		},
		bin:    "venv/bin",
		runner: []string{"python", "$RUNNERS/run.py"},
	}
}

func peers(path ...string) string {
	return filepath.Join(harness.Root(), "e2e", "peers", filepath.Join(path...))
}

// installed is the environment's folder in the user's cache, which it fills unless an earlier run has.
func (e environment) installed(t *testing.T) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	harness.Check(t, err)
	// Another version of the toolchain may not run what this one installs.
	digest := sha256.New()
	_, _ = fmt.Fprintln(digest, e.steps, e.toolchain(t))
	for _, input := range e.inputs {
		content, err := os.ReadFile(peers(e.folder, input))
		harness.Check(t, err)
		digest.Write(content)
	}
	dir := filepath.Join(cache, "portico-e2e", fmt.Sprintf("%s-%.8x", e.folder, digest.Sum(nil)))
	harness.Check(t, os.MkdirAll(filepath.Dir(dir), 0o700))

	lock := flock.New(dir + ".lock")
	harness.Check(t, lock.Lock())
	defer lock.Close()
	complete := filepath.Join(dir, "complete")
	if _, err := os.Stat(complete); err != nil {
		e.install(t, dir)
		harness.Check(t, os.WriteFile(complete, nil, 0o600))
	}
	return dir
}

func (e environment) toolchain(t *testing.T) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), e.probe[0], e.probe[1:]...).Output()
	if err != nil {
		harness.Missing(t, e.advice)
	}
	return string(output)
}

func (e environment) install(t *testing.T, dir string) {
	t.Helper()
	harness.Check(t, os.RemoveAll(dir))
	for _, input := range e.inputs {
		content, err := os.ReadFile(peers(e.folder, input))
		harness.Check(t, err)
		writeFile(t, filepath.Join(dir, input), content)
	}
	for _, step := range e.steps {
		command := exec.CommandContext(t.Context(), step[0], step[1:]...)
		command.Dir = dir
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("install %s: %s: %v\n%s", e.folder, strings.Join(step, " "), err, output)
		}
	}
	if e.verify != nil {
		harness.Check(t, e.verify(dir))
	}
}

func writeFile(t *testing.T, path string, content []byte) {
	t.Helper()
	harness.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	harness.Check(t, os.WriteFile(path, content, 0o600))
}

// verifyJars stands in for the lock file that Maven lacks.
func verifyJars(dir string) error {
	app := filepath.Join(dir, quarkusApp)
	jars, err := filepath.Glob(filepath.Join(app, "lib", "*", "*.jar"))
	if err != nil {
		return err
	}
	var found strings.Builder
	for _, jar := range jars {
		content, err := os.ReadFile(jar)
		if err != nil {
			return err
		}
		fmt.Fprintf(&found, "%x  %s\n", sha256.Sum256(content), strings.TrimPrefix(jar, app+"/"))
	}
	locked, err := os.ReadFile(filepath.Join(dir, "jars.sha256"))
	if err != nil || string(locked) == found.String() {
		return err
	}
	return fmt.Errorf("the jars differ from jars.sha256; if pom.xml has changed, store this there:\n%s", &found)
}
