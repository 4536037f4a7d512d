package hosted

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/gateway/model/modeltest"
)

const (
	privateWord = "psoriasis"
	// privateFile is privateWord in base64.
	privateFile = "cHNvcmlhc2lz"
)

func TestMessageContentIsInNoFileLogOrTrace(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Data: t.TempDir(), Args: []string{"--log-level=debug"}})
	rig := fixtures.NewHostedRig(t, p)
	peer := hostedPeer(t, func(serial int, _ gjson.Result) string {
		return hostedDone(serial, fmt.Sprintf(`{"text":%q},{"raw":%q,"mediaType":"text/plain"}`, privateWord, privateFile), "")
	})
	agent := rig.WithTool(peer, nil, nil)
	reasoned := modeltest.Reply{Reasoning: privateWord, Calls: []modeltest.Call{modeltest.Ask("peer", privateWord)}}
	agent.Script(reasoned, modeltest.Say(privateWord), modeltest.Reply{
		Status: http.StatusBadRequest, Text: "cannot discuss " + privateWord,
	}, fixtures.HeldReply(privateWord+" and more"))
	variables := harness.JSON{"gecx_a2a_agent_context": harness.JSON{"variables": harness.JSON{"illness": privateWord}}}
	first := agent.Say(privateWord, "metadata", variables).Is(fixtures.HostedReply, privateWord).Has(privateFile)

	failed := agent.Then(first, privateWord).Has("This turn failed")
	rig.Admin.Trace(failed.Header).Has("HTTP 400").Lacks(privateWord)
	unreadable := agent.Say("", "parts", []harness.JSON{{"raw": "/w==", "mediaType": "text/plain", "filename": privateWord}})
	rig.Admin.Trace(unreadable.Has(privateWord).Header).Has("not UTF-8").Lacks(privateWord)

	stream, id := agent.Begin(privateWord)
	stream.Next()
	harness.Eventually(t, "the partial text to be stored", func() bool {
		return agent.Task("GetTask", id).Text("result.artifacts.0.parts.0.text") == privateWord+" "
	})
	p.Kill()
	files, err := filepath.Glob(filepath.Join(p.Data, "portico.db*"))
	harness.Check(t, err)
	stored := []byte(p.Output())
	for _, file := range files {
		content, err := os.ReadFile(file)
		harness.Check(t, err)
		stored = append(stored, content...)
	}
	if !bytes.Contains(stored, []byte(id)) || bytes.Contains(stored, []byte(privateWord)) || bytes.Contains(stored, []byte(privateFile)) {
		t.Error("the log and the database's files must hold the task's id, and none of its content")
	}
	p.Restart()
	agent.Task("GetTask", first.Text("result.task.id")).Is("result.history.#", "4").Has(privateWord, privateFile)
}

func TestAnAgentsBrokenReplyIsNotQuotedOnItsTrace(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	g := fixtures.FolderScene{Client: p.Admin, FolderPath: p.Admin.Folder()}
	for _, raw := range []string{
		privateWord + "\r\n\r\n",
		"HTTP/1.1 200 OK\r\n" + privateWord + "\r\n\r\n",
		"HTTP/1.1 200 OK\r\n " + privateWord + "\r\n\r\n",
		"HTTP/1.1 200 OK\r\nContent-Length: " + privateWord + "\r\n\r\n",
		"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n" + privateWord,
	} {
		url := fixtures.BareAgent(g, 300, func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = conn.Write([]byte(raw))
				_ = conn.Close()
			}
		})
		p.Admin.Trace(g.Send(url, "hello").Header).Has(`"cause"`).Lacks(privateWord)
	}
}
