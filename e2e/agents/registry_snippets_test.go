package agents

import (
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"portico/e2e/harness"
	"portico/e2e/sdk"
)

func TestRegistrySnippetsRunAsDisplayed(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	folder := p.Admin.Folder()
	user := p.User(folder, "automation-user")
	pages := map[string]string{}
	for _, agent := range []sdk.Agent{sdk.GoAgent10(t), sdk.GoCompatAgent(t)} {
		for dialect := range agent.Endpoints {
			registered := agent.Register(p.Admin, folder, harness.JSON{"endpoint": harness.JSON{"dialect": dialect}})
			pages[dialect] = user.Console.Get("/default/default/console" + registered.Path).OK().Body
		}
	}
	// The languages share each dialect's URL and body, so only curl tries them all.
	for _, tc := range []struct{ language, dialect, file, program string }{
		{"curl", "jsonrpc-0.3", "call.sh", "sh"},
		{"curl", "jsonrpc-1.0", "call.sh", "sh"},
		{"curl", "rest-0.3", "call.sh", "sh"},
		{"curl", "rest-1.0", "call.sh", "sh"},
		{"JavaScript", "jsonrpc-0.3", "call.mjs", "node"},
		{"Go", "jsonrpc-1.0", "main.go", "go run"},
	} {
		t.Run(tc.language+" "+tc.dialect, func(t *testing.T) {
			t.Parallel()
			shown := regexp.MustCompile(`(?s)<code data-value="` + tc.language + ` snippet">(.*?)</code>`).FindStringSubmatch(pages[tc.dialect])
			if shown == nil {
				t.Fatal("the page has no such snippet")
			}
			output := registryRunSnippet(t, html.UnescapeString(shown[1]), tc.file, strings.Fields(tc.program), user.Token)
			if lower := strings.ToLower(output); !strings.Contains(output, "Hello") || !strings.Contains(lower, "completed") {
				t.Errorf("the agent's answer is missing from: %s", output)
			}
		})
	}
}

func registryRunSnippet(t *testing.T, code, file string, program []string, token string) string {
	t.Helper()
	needed := program[0]
	if needed == "sh" {
		needed = "curl"
	}
	if _, err := exec.LookPath(needed); err != nil {
		harness.Missing(t, "this test needs "+needed)
	}
	command := exec.CommandContext(t.Context(), program[0], append(program[1:], file)...)
	command.Dir, command.Env = t.TempDir(), append(os.Environ(), "PORTICO_TOKEN="+token, "no_proxy=127.0.0.1")
	harness.Check(t, os.WriteFile(filepath.Join(command.Dir, file), []byte(code), 0o600))
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s\n%s", err, output, code)
	}
	return string(output)
}
