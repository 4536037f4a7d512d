package operations

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"portico/e2e/harness"
)

func TestTheDemoPrintsWhatWorks(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Args: []string{"--demo"}, Guarded: true})
	for pattern, state := range map[string]string{`(curl .*)\n`: "completed", `stand-in:\s+(curl .*)\n`: "input-required"} {
		line := p.Await(pattern)
		output, err := exec.CommandContext(t.Context(), "sh", "-c", line).CombinedOutput()
		if err != nil || !strings.Contains(string(output), state) || !strings.Contains(string(output), "said:") {
			t.Errorf("%s\ngave %v: %s", line, err, output)
		}
	}

	caller, echo := p.As(p.Await(`Bearer ([^']+)'`)), p.Await(`curl -sS (\S+)`)
	shout := strings.TrimSuffix(echo, "echo") + "shout"
	message := harness.JSON{"messageId": "m1", "role": "ROLE_USER", "parts": []harness.JSON{{"text": "quiet words"}}}
	events, err := caller.Stream(shout, harness.JSON{
		"jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage", "params": harness.JSON{"message": message},
	}, "A2A-Version", "1.0").Rest()
	harness.Check(t, err)
	events.Has(`"QUIET "`, `"WORDS"`, "TASK_STATE_COMPLETED")

	// The samples' own listeners are exempt from the guard, and nothing else is.
	other := harness.NewUpstream(t, nil)
	caller.Send(caller.Register(caller.Folder(), other, nil).URL, "hi").Refused(http.StatusBadGateway, "ADDRESS_BLOCKED")
	if left, _ := os.ReadDir(p.Data); len(left) > 0 {
		t.Errorf("the demo wrote to the installation's folder: %v", left)
	}
}

func TestTheDemoListensOnLoopbackOnly(t *testing.T) {
	t.Parallel()
	if output, err := harness.Run(t, nil, "serve", "--demo", "--addr", ":0"); err == nil || !strings.Contains(output, "loopback only") {
		t.Errorf("got %v: %s", err, output)
	}
}
