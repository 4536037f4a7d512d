package access

import (
	"net/http"
	"testing"

	"portico/e2e/harness"
)

// openHeldStream streams from a new agent that never ends it. left closes when the agent's side does.
func openHeldStream(t *testing.T, p *harness.Portico, folder string, caller *harness.Client) (agent harness.Agent, stream *harness.Stream, left chan struct{}) {
	left = make(chan struct{})
	agent = p.Admin.With(t).Register(folder, harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		harness.Hold(w, r)
		close(left)
	}), nil)
	stream = caller.With(t).Stream(agent.URL, harness.Message("message/stream", "hello"))
	stream.Next()
	return agent, stream, left
}

func isClosed(channel chan struct{}) func() bool {
	return func() bool {
		select {
		case <-channel:
			return true
		default:
			return false
		}
	}
}

func TestLostAccessRefusesCallsAndEndsStreams(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{})
	folder := p.Admin.Folder()
	_, _, bystanderLeft := openHeldStream(t, p, folder, p.Admin.App(folder, "automation-user"))
	user := func() *harness.Client { return p.User(folder, "automation-user").Client }
	app := func() *harness.Client { return p.Admin.App(folder, "automation-user") }
	token, member, demoted, disabled, deleted, rotated, narrowed := user(), app(), app(), user(), user(), app(), app()
	for _, c := range []struct {
		name         string
		caller       *harness.Client
		method, path string
		body         any
		status       int
		reason       string
	}{
		{"revoked token", token, "DELETE", "/tokens/" + token.Get("/tokens").Text("items.0.id"), nil, 401, "UNAUTHENTICATED"},
		{"removed member", member, "DELETE", folder + "/members/" + member.ID, nil, 404, "NOT_FOUND"},
		{"lesser role", demoted, "PUT", folder + "/members/" + demoted.ID, harness.JSON{"role": "member"}, 403, "PERMISSION_DENIED"},
		{"disabled user", disabled, "PATCH", "/users/" + disabled.ID, harness.JSON{"disabled": true}, 401, "UNAUTHENTICATED"},
		{"deleted user", deleted, "DELETE", "/users/" + deleted.ID, nil, 401, "UNAUTHENTICATED"},
		{"rotated secret", rotated, "POST", "/apps/" + rotated.ID + "/rotate-secret", nil, 401, "UNAUTHENTICATED"},
		{"lost scope", narrowed, "PATCH", "/apps/" + narrowed.ID, harness.JSON{"scopes": []string{"admin"}}, 403, "SCOPE_MISSING"},
	} {
		t.Run(c.name, func(t *testing.T) {
			agent, stream, left := openHeldStream(t, p, folder, c.caller)
			p.Admin.With(t).Do(c.method, c.path, c.body).OK()
			c.caller.With(t).Send(agent.URL, "again").Refused(c.status, c.reason)
			harness.Eventually(t, "the agent's side of the stream to end", isClosed(left))
			rest, _ := stream.Rest()
			rest.Has(`"error"`)
		})
	}
	if isClosed(bystanderLeft)() {
		t.Error("a stream ended whose caller lost nothing")
	}
}
