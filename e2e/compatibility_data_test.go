package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"portico/db/dbtest"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/gateway/model/modeltest"
)

// A fixture is a backup, format-N.db, beside what the version that made it said
// about it. Fixtures are never changed: a new format gets a new one.
type fixture struct {
	// Origin is where that version listened, as its answers spell it.
	Origin string
	// Answers maps paths of the API to its replies.
	Answers map[string]json.RawMessage
	// Username signs in with the harness's password.
	Username string
	// Remote owns Task and needs a sealed secret; Hosted holds Conversation.
	Remote, Task, Hosted, Conversation string
}

// Nothing in a fixture may expire, however old it gets.
var forever = []string{"--task-retention", "876000h", "--conversation-ttl", "876000h"}

func TestEveryReleasedDatabaseOpensWhole(t *testing.T) {
	t.Parallel()
	if *record {
		recordFixture(t)
	}
	backups, _ := filepath.Glob(filepath.Join(harness.Root(), "e2e", "testdata", "format-*.db"))
	if len(backups) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, backup := range backups {
		for engine, database := range map[string]string{"sqlite": "", "postgres": dbtest.PostgresURL(t)} {
			t.Run(filepath.Base(backup)+" on "+engine, func(t *testing.T) { checkFixture(t, backup, database) })
		}
	}
}

func checkFixture(t *testing.T, backup, database string) {
	var f fixture
	described, err := os.ReadFile(strings.TrimSuffix(backup, ".db") + ".json")
	harness.Check(t, err)
	harness.Check(t, json.Unmarshal(described, &f))
	// The agent of that day is gone. As the outbound proxy, this one gets its calls.
	agent := harness.NewUpstream(t, nil)
	config := harness.Config{Data: t.TempDir(), Database: database, Args: append([]string{"--outbound-proxy", agent.URL, "--public-url", f.Origin}, forever...)}
	fixtures.Succeeds(t, []string{"PORTICO_MASTER_KEY=" + harness.MasterKey}, "Restored", "restore", backup, "--data", config.Data, "--database", database)
	p := harness.Start(t, config)

	for path, answer := range f.Answers {
		expectKept(t, path, gjson.ParseBytes(answer), gjson.Parse(p.Admin.Get(path).OK().Body))
	}
	p.Visitor().SignIn(f.Username, harness.Password).Expect(http.StatusSeeOther)
	p.Admin.Post(p.URL+f.Hosted, fixtures.RPC("GetTask", harness.JSON{"id": f.Conversation})).Has("Remember this.", "I will.")
	p.Admin.Post(p.URL+f.Remote, fixtures.RPC("tasks/get", harness.JSON{"id": f.Task})).OK().Lacks("error")
	if got := agent.Last().Header; got.Get("X-Api-Key") != fixtures.CallSecret || got.Get("X-Asset") != "asset-value" || got.Get("Authorization") != "Bearer own-token" {
		t.Errorf("the agent got %v", got)
	}
}

// expectKept allows a later version to add fields, and the passing of time to change these.
var timeDependent = []string{"lastUsedAt", "status", "expired", "health"}

func expectKept(t *testing.T, at string, then, now gjson.Result) {
	t.Helper()
	switch {
	case then.IsObject():
		for field, value := range then.Map() {
			if !slices.Contains(timeDependent, field) {
				expectKept(t, at+"."+field, value, now.Map()[field])
			}
		}
	case then.IsArray():
		for i, item := range then.Array() {
			expectKept(t, fmt.Sprintf("%s[%d]", at, i), item, now.Get(fmt.Sprint(i)))
		}
	case then.String() != now.String():
		t.Errorf("%s was %s, and is %s", at, then.Raw, now.Raw)
	}
}

func recordFixture(t *testing.T) {
	s := fixtures.NewConsentScene(t, harness.Config{Data: t.TempDir()})
	f, paths := fillFixture(t, s)
	f.Origin, f.Answers = s.URL, map[string]json.RawMessage{}
	for _, path := range paths {
		f.Answers[path] = json.RawMessage(s.Admin.Get(path).OK().Body)
	}
	s.Stop()
	migrations, _ := filepath.Glob(filepath.Join(harness.Root(), "db", "migrations", "*.sql"))
	name := filepath.Join(harness.Root(), "e2e", "testdata", "format-"+strings.TrimLeft(filepath.Base(migrations[len(migrations)-1])[:5], "0"))
	fixtures.Succeeds(t, nil, "Wrote", "backup", name+".db", "--data", s.Data)
	described, err := json.MarshalIndent(f, "", " ")
	harness.Check(t, err)
	harness.Check(t, os.WriteFile(name+".json", described, 0o600))
}

// fillFixture makes one object of every kind, and lists the paths that show them.
func fillFixture(t *testing.T, s fixtures.ConsentScene) (f fixture, paths []string) {
	admin, folder := s.Admin, s.Folder
	admin.Do(http.MethodPatch, "/trace-retention", harness.JSON{"days": 3650}).OK()
	admin.Create("/tenants", harness.JSON{"name": "second"})
	admin.Create("/roles", harness.JSON{"name": "auditor", "permissions": []string{"Audit.View"}})
	admin.Create("/issuers", harness.JSON{"issuer": s.Provider.Issuer, "audience": "agents"})
	admin.Create(folder+"/groups", harness.JSON{"name": "auditors", "role": "auditor"})
	admin.Create("/relays", harness.JSON{"name": "office", "folderKeys": []string{strings.TrimPrefix(folder, "/folders/")}})
	admin.Create(folder+"/assets", harness.JSON{"name": "Key", "type": "secret", "value": "asset-value"})
	admin.App(folder, "auditor")
	user := s.User(folder, "automation-user")
	personal := s.Register(harness.JSON{"userConnectionTemplateId": s.OAuthClient(nil)})
	s.Connect(user, personal, "first-account")

	upstream := harness.NewUpstream(t, nil)
	connection := admin.Create(folder+"/connections", harness.JSON{"name": "own", "kind": "bearer", "serviceUrl": upstream.URL, "token": "own-token"})
	remote := admin.Register(folder, upstream, harness.JSON{
		"headers":      []harness.JSON{{"name": "X-Api-Key", "value": fixtures.CallSecret}, {"name": "X-Asset", "value": "%ASSETS/Key%"}},
		"connectionId": connection.Text("id"), "captureContent": true, "rateLimit": harness.JSON{"perMinute": 600},
		"guardrails": []harness.JSON{{"kind": "words", "action": "redact", "on": []string{"request"}, "words": []string{"hush"}}},
	})
	call := admin.Send(remote.URL, "hush now").OK()
	trace := "/traces/" + admin.Trace(call.Header).Text("callId")

	rig := &fixtures.HostedRig{T: t, Portico: s.Portico, Admin: admin, Caller: admin, Folder: folder}
	hosted := rig.Deploy(harness.JSON{"tools": []harness.JSON{{"agent": personal.Slug}}}, modeltest.Say("I will."))
	admin.Do(http.MethodPatch, hosted.Path, harness.JSON{"instructions": "Help more."}).OK()
	user.Do(http.MethodPut, hosted.Path+"/consent", harness.JSON{"reach": user.Get(hosted.Path + "/consent").OK().Text("reach")}).OK()

	f = fixture{
		Username: user.Username, Remote: strings.TrimPrefix(remote.URL, s.URL), Task: call.Text("result.id"),
		Hosted: strings.TrimPrefix(hosted.Endpoint, s.URL), Conversation: hosted.Say("Remember this.").Text("result.task.id"),
	}
	return f, []string{
		"/tenants", "/users", "/apps", "/roles", "/issuers", "/relays", "/folders", "/audit?action=agent.create", "/trace-retention", trace, trace + "/content",
		folder + "/members", folder + "/groups", folder + "/assets", folder + "/connections", remote.Path, personal.Path,
		personal.Path + "/user-configs/" + user.ID, hosted.Path, hosted.Path + "/deployments",
	}
}
