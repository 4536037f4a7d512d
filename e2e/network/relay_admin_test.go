package network

import (
	"net/http"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/gateway/model/modeltest"
)

func relayRevoked(t *testing.T, r *fixtures.Relay) {
	upstream := relayAgent(t)
	agent := r.Register(upstream)
	for _, revoke := range []func(){
		func() {
			r.Token = r.Admin.Post(r.Path+"/rotate", nil).OK().Is("connected", "false").Lacks(r.Token).Text("token")
		},
		func() { r.Admin.Do(http.MethodDelete, r.Path, nil).Expect(http.StatusNoContent) },
	} {
		client := r.Connect(upstream.URL)
		stream := r.Stream(agent)
		revoke()
		r.Admin.Send(agent.URL, "hello").Refused(http.StatusBadGateway, "RELAY_OFFLINE")
		relayExpectCut(t, stream)
		if err := client.Wait(); err == nil || !strings.Contains(client.Output(), "token was refused") {
			t.Errorf("the client ended with %v: %s", err, client.Output())
		}
	}
}

func relayServesItsFolders(t *testing.T, r *fixtures.Relay) {
	upstream := relayAgent(t)
	agent, outside := r.Register(upstream), r.Admin.Folder()
	r.Connect(upstream.URL)
	r.Admin.Post(outside+"/agents", harness.JSON{"slug": "a", "cardUrl": upstream.URL, "relayId": r.ID}).
		Expect(http.StatusUnprocessableEntity).Has("relayId")
	r.Admin.Get(outside+"/relays").Is("items.#", "0")
	r.Admin.Send(agent.URL, "hello").OK()

	r.Admin.Do(http.MethodPatch, r.Path, harness.JSON{"folderKeys": []string{fixtures.FolderKey(outside)}}).OK()
	r.Admin.Send(agent.URL, "hello").Refused(http.StatusBadGateway, "RELAY_OFFLINE").Has("no longer serves")
	r.Admin.Get(outside+"/relays").Is("items.0.id", r.ID).Is("items.0.connected", "true")
	if got := upstream.Received(); len(got) != 1 {
		t.Errorf("the agent received %d requests, want the one that was granted", len(got))
	}
}

func relayWithdrawn(t *testing.T, r *fixtures.Relay) {
	finish := make(chan struct{})
	upstream := harness.NewUpstream(t, func(w http.ResponseWriter, request *http.Request) {
		harness.WriteEvent(w, harness.Working())
		select {
		case <-finish:
			harness.WriteEvent(w, harness.Working())
		case <-request.Context().Done():
		}
	})
	model, kept := modeltest.New(t, fixtures.HeldReply("Half a reply")), *r
	kept.Folder = r.Admin.Folder()
	grant := func(keys ...string) { r.Admin.Do(http.MethodPatch, r.Path, harness.JSON{"folderKeys": keys}).OK() }
	grant(fixtures.FolderKey(r.Folder), fixtures.FolderKey(kept.Folder))
	r.Connect(upstream.URL)
	r.Connect(strings.TrimSuffix(model.URL, "/v1"))
	hosted := r.Admin.Create(r.Folder+"/hosted-agents", harness.JSON{"name": "Helper", "model": harness.JSON{"baseUrl": model.URL, "name": "m", "relayId": r.ID}})
	turn := r.Admin.Stream(hosted.Text("url"), harness.Message("message/stream", "hello"))
	turn.Next()
	turn.Next().Has("Half")
	cut, spared := r.Stream(r.Register(upstream)), kept.Stream(kept.Register(upstream))

	grant(fixtures.FolderKey(kept.Folder))
	cut.Next().Has("RELAY_OFFLINE", "stopped serving this folder")
	fixtures.RestOf(t, turn).Has("This turn failed", "stopped serving this folder")
	close(finish)
	fixtures.RestOf(t, spared).Has("working").Lacks("error")
}

func relayIsManaged(t *testing.T, r *fixtures.Relay) {
	name := r.Admin.Get(r.Path).Lacks(r.Token).Text("name")
	r.Admin.Get("/relays").Has(name).Lacks(r.Token)
	r.Admin.Get("/audit").Has("relay.create").Lacks(r.Token)
	r.Admin.Post("/relays", harness.JSON{"name": " " + strings.ToUpper(name)}).Expect(http.StatusConflict)
	r.Admin.Post("/relays", harness.JSON{"folderKeys": []string{"none"}}).Expect(http.StatusUnprocessableEntity).Has("name", "folderKeys")
	r.Admin.Do(http.MethodPatch, r.Path, harness.JSON{"name": name + "2"}).Is("folderKeys.0", fixtures.FolderKey(r.Folder))

	member := r.Admin.App(r.Folder, "folder-administrator")
	member.Get(r.Path).Expect(http.StatusForbidden)
	member.Post(r.Path+"/rotate", nil).Expect(http.StatusForbidden)
	member.Post("/relays", harness.JSON{"name": "mine"}).Expect(http.StatusForbidden)

	upstream := relayAgent(t)
	asRelay := *r.Admin
	asRelay.Token = r.Token
	asRelay.Get("/relays").Expect(http.StatusUnauthorized)
	asRelay.Send(r.Register(upstream).URL, "hello").Refused(http.StatusUnauthorized, "UNAUTHENTICATED")
	asRelay.Get(r.Admin.Origin + "/relay_/forward/any").Expect(http.StatusUnauthorized)
	r.Admin.Get(r.Admin.Origin + "/relay_/connect").Expect(http.StatusUnauthorized)
}
