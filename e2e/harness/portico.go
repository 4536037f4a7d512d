package harness

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"portico/db/dbtest"
)

// What every test installation starts with.
const (
	BootstrapToken = "bootstrap-token-for-the-end-to-end-tests"
	MasterKey      = "dGVzdC1tYXN0ZXIta2V5LW9mLTMyLWJ5dGVzLWxvbmc="
)

// Config changes how Start runs the server. The zero value suits most tests.
type Config struct {
	// Args are added to `portico serve`; Env overrides the harness's variables.
	Args, Env []string
	// Data is the data folder; a new one by default.
	Data string
	// Database is a PostgreSQL URL. With PORTICO_TEST_POSTGRES set, a test that
	// names neither this nor Data gets a new one.
	Database string
	// Wrap is a command that runs the server in its own place, such as taskset.
	Wrap []string
	// Program is another build to run, in place of this checkout's.
	Program string
	// Guarded leaves loopback refused, as Portico is shipped.
	Guarded bool
}

// Portico is a running server.
type Portico struct {
	*Process
	Config
	t testing.TB
	// URL is the listening address.
	URL string
	// Admin is the bootstrap app in the default tenant.
	Admin *Client
}

// Start runs `portico serve` on a free port, and waits until it answers.
func Start(t testing.TB, config Config) *Portico {
	t.Helper()
	if config.Data == "" {
		config.Data = t.TempDir()
		if config.Database == "" && os.Getenv("PORTICO_TEST_POSTGRES") != "" {
			config.Database = dbtest.PostgresURL(t)
		}
	}
	p := &Portico{t: t, Config: config}
	p.launch("127.0.0.1:0")
	p.Admin = p.As(BootstrapToken)
	return p
}

func (p *Portico) launch(address string) {
	p.t.Helper()
	env := []string{"PORTICO_ADDR=" + address, "PORTICO_DRAIN_DELAY=0s", "PORTICO_HEALTH_INTERVAL=off"}
	if !p.Guarded {
		env = append(env, "PORTICO_ALLOW_NETWORK=127.0.0.0/8")
	}
	command := Command(p.t, slices.Concat(env, p.Environment()), append([]string{"serve"}, p.Args...)...)
	if p.Program != "" {
		command.Path, command.Args[0] = p.Program, p.Program
	}
	if len(p.Wrap) > 0 {
		command.Args = slices.Concat(p.Wrap, command.Args)
		command.Path, command.Err = exec.LookPath(p.Wrap[0])
	}
	p.Process = Launch(p.t, command)
	p.URL = p.Await(`listening on (\S+)\n`)
}

// Environment points another command at this installation's data and key.
func (p *Portico) Environment() []string {
	return append([]string{
		"PORTICO_DATA=" + p.Data, "PORTICO_DATABASE=" + p.Database,
		"PORTICO_MASTER_KEY=" + MasterKey, "PORTICO_BOOTSTRAP_TOKEN=" + BootstrapToken,
	}, p.Env...)
}

// Stop sends SIGTERM, and expects a clean exit.
func (p *Portico) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	Check(p.t, p.Wait())
}

// Restart runs the server again on the same address and data, stopping it first
// unless it has ended.
func (p *Portico) Restart() {
	p.t.Helper()
	if !p.Exited() {
		p.Stop()
	}
	_, address, _ := strings.Cut(p.URL, "://")
	p.launch(address)
}

// As returns a client of the default tenant that sends the token, if any.
func (p *Portico) As(token string) *Client {
	return &Client{T: p.t, Origin: p.URL, Tenant: "default", Token: token}
}
