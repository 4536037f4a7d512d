package faults

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"portico/db"
	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

// loadPause keeps a test's load from starving the tests beside it.
const loadPause = 10 * time.Millisecond

// acknowledged is a reply that a client read in full.
type acknowledged struct {
	header http.Header
	body   string
}

// attempt sends a request, for load that is expected to be cut off.
func attempt(request *http.Request) (acknowledged, bool) {
	response, err := harness.HTTP.Do(request)
	if err != nil {
		return acknowledged{}, false
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return acknowledged{response.Header, string(body)}, err == nil && response.StatusCode/100 == 2
}

// ledger keeps what was acknowledged to concurrent clients.
type ledger struct {
	mu      sync.Mutex
	replies []acknowledged
}

// feed repeats a request until one fails.
func (l *ledger) feed(request func() *http.Request) {
	for reply, ok := attempt(request()); ok; reply, ok = attempt(request()) {
		l.mu.Lock()
		l.replies = append(l.replies, reply)
		l.mu.Unlock()
		time.Sleep(loadPause)
	}
}

func (l *ledger) all() []acknowledged {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.replies
}

func (l *ledger) count() int { return len(l.all()) }

func openSQLiteFile(t *testing.T, p *harness.Portico) *sql.DB {
	t.Helper()
	file, err := sql.Open("sqlite", filepath.Join(p.Data, db.FileName)+"?_busy_timeout=30000")
	harness.Check(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func expectSound(t *testing.T, p *harness.Portico) {
	t.Helper()
	var verdict string
	var dangling int
	harness.Check(t, openSQLiteFile(t, p).QueryRowContext(t.Context(),
		`SELECT integrity_check, (SELECT count(*) FROM pragma_foreign_key_check) FROM pragma_integrity_check`).Scan(&verdict, &dangling))
	if verdict != "ok" || dangling > 0 {
		t.Errorf("the database says %q, with %d dangling references", verdict, dangling)
	}
}

func taskQuery(id string) harness.JSON {
	return harness.JSON{"jsonrpc": "2.0", "id": 1, "method": "tasks/get", "params": harness.JSON{"id": id}}
}

// rotatingProvider numbers its refresh tokens. A kill between its answer and
// Portico's write must lose one, so it objects only to a token older than one
// whose renewal Portico had acknowledged.
type rotatingProvider struct {
	t                    *testing.T
	issued, acknowledged atomic.Int64
}

func (p *rotatingProvider) serve(w http.ResponseWriter, r *http.Request) {
	if sent := r.PostFormValue("refresh_token"); sent != "" {
		if number, _ := strconv.ParseInt(sent, 10, 64); number < p.acknowledged.Load() {
			p.t.Errorf("refresh token %s came back after %d was acknowledged", sent, p.acknowledged.Load())
		}
	}
	harness.WriteJSON(w, fmt.Sprintf(`{"access_token":"access","token_type":"Bearer","expires_in":3600,"refresh_token":"%d"}`, p.issued.Add(1)))
}

// connect authorizes a connection, and returns the path that renews its token.
func (p *rotatingProvider) connect(s fixtures.ConsentScene) (renew string) {
	origin := harness.NewUpstream(p.t, p.serve).URL
	path := s.Folder + "/connections/" + s.Connection("oauth2-authorization-code", harness.JSON{
		"authorizationUrl": origin + "/authorize", "tokenUrl": origin + "/token", "clientId": "portico", "clientSecret": "client-secret",
	})
	admin := s.Administrator()
	consent, err := url.Parse(s.Press(admin, path+"/authorize"))
	harness.Check(p.t, err)
	s.Land(admin, s.URL+fixtures.ConsentCallback+"?code=c&state="+url.QueryEscape(consent.Query().Get("state"))).Has("Connected.")
	return path + "/test"
}

// feed renews one at a time until a renewal fails.
func (p *rotatingProvider) feed(request func() *http.Request) {
	for reply, ok := attempt(request()); ok && gjson.Get(reply.body, "ok").Bool(); reply, ok = attempt(request()) {
		p.acknowledged.Store(p.issued.Load())
		time.Sleep(loadPause)
	}
}

func TestNothingAcknowledgedIsLostToKill9(t *testing.T) {
	t.Parallel()
	s := fixtures.ConsentScene{CredentialScene: fixtures.NewCredentialScene(t, harness.Config{Data: t.TempDir()}, nil)}
	admin, agent, provider := s.Admin, s.Register(nil), &rotatingProvider{t: t}
	renew := provider.connect(s)
	var calls, changes ledger
	var traced []acknowledged

	for round := range 20 {
		var load sync.WaitGroup
		called, changed, renewed := calls.count(), changes.count(), provider.acknowledged.Load()
		for range 4 {
			load.Go(func() {
				calls.feed(func() *http.Request { return admin.Request("POST", agent.URL, harness.Message("message/send", "hi")) })
			})
		}
		load.Go(func() {
			changes.feed(func() *http.Request {
				return admin.Request("POST", "/folders", harness.JSON{"name": harness.Unique("made")})
			})
		})
		load.Go(func() { provider.feed(func() *http.Request { return admin.Request("POST", renew, nil) }) })
		harness.Eventually(t, "load of every kind", func() bool {
			return calls.count() > called+20 && changes.count() > changed && provider.acknowledged.Load() > renewed
		})
		if round%5 == 0 { // Only a round this long has traces that must have been written.
			traced = append(traced, calls.all()[called:]...)
			time.Sleep(time.Second)
			// A machine that stalled for that second owes Portico a moment to run.
			later := calls.count()
			harness.Eventually(t, "further calls", func() bool { return calls.count() > later+20 })
		}
		s.Kill()
		load.Wait()
		s.Restart()
	}

	expectSound(t, s.Portico)
	admin.Post(renew, nil).Is("ok", "true")
	admin.Post(agent.URL, taskQuery("never-given")).Is("error.code", "-32001")
	for _, call := range calls.all() {
		admin.Post(agent.URL, taskQuery(gjson.Get(call.body, "result.id").String())).OK().Lacks("error")
	}
	audit := admin.Get("/audit/export?action=folder.create").OK()
	for _, change := range changes.all() {
		admin.Get("/folders/" + gjson.Get(change.body, "key").String()).OK()
		audit.Has(gjson.Get(change.body, "name").String())
	}
	for _, call := range traced {
		admin.Get("/traces/" + call.header.Get("X-Portico-Call-Id")).OK()
	}
}
