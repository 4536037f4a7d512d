package agents

import (
	"fmt"
	"net/http"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

var registryKey = []harness.JSON{{"name": "X-Api-Key", "value": fixtures.RegistrySecret}}

func registryStatus(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

// registryLocked answers 401 to a request without the key.
func registryLocked(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") != fixtures.RegistrySecret {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next(w, r)
	}
}

func registryCardV1(endpoint, binding string) string {
	return fmt.Sprintf(`{"name":"Tide tables","supportedInterfaces":[{"url":%q,"protocolBinding":%q,"protocolVersion":"1.0"}]}`, endpoint, binding)
}

// registryFolder is a folder of its own on a server that a test's cases share.
type registryFolder struct {
	*harness.Client
	path, agents string
}

// registryCases runs each case in parallel, in a new folder.
func registryCases(t *testing.T, p *harness.Portico, cases map[string]func(*testing.T, registryFolder)) {
	for name, run := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			admin := p.Admin.With(t)
			folder := admin.Folder()
			run(t, registryFolder{admin, folder, folder + "/agents"})
		})
	}
}

// add registers the agent "tides".
func (f registryFolder) add(fields harness.JSON) harness.Reply {
	f.T.Helper()
	fields["slug"] = "tides"
	return f.Post(f.agents, fields)
}

func (f registryFolder) patch(fields harness.JSON) harness.Reply {
	f.T.Helper()
	return f.Do(http.MethodPatch, f.agents+"/tides", fields)
}

func (f registryFolder) refresh(body any) harness.Reply {
	f.T.Helper()
	return f.Post(f.agents+"/tides/refresh", body)
}

// registryInvalid expects a refusal that blames the field.
func registryInvalid(reply harness.Reply, field string) harness.Reply {
	return reply.Expect(http.StatusUnprocessableEntity).Is("errors.0.location", "body."+field)
}
