package network

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/e2e/sdk"
	"portico/gateway/model/modeltest"
)

// Portico runs guarded in these tests, so the relay is its only way to the agent.
func TestRelay(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Guarded: true, Args: []string{"--health-interval", "off"}})
	for name, test := range map[string]func(*testing.T, *fixtures.Relay){
		"registers by URL and calls":       relayRegistersAndCalls,
		"carries a connection's token":     relayCarriesTokenRequests,
		"carries a model's requests":       relayCarriesModelRequests,
		"carries an SDK's journey":         relayCarriesAJourney,
		"reports a refused destination":    relayReportsRefusal,
		"a killed client cuts its streams": relayClientKilled,
		"clients share and take over":      relayClientsTakeOver,
		"carries 200 streams":              relayCarriesManyStreams,
		"a slow reader stalls nobody":      relaySlowReader,
		"revoking disconnects":             relayRevoked,
		"serves only its folders":          relayServesItsFolders,
		"a withdrawn folder is cut off":    relayWithdrawn,
		"is managed by administrators":     relayIsManaged,
	} {
		t.Run(name, func(t *testing.T) { test(t, fixtures.NewRelay(t, p)) })
	}
}

func relayRegistersAndCalls(t *testing.T, r *fixtures.Relay) {
	upstream := relayAgent(t)
	fields := harness.JSON{"slug": "inside", "cardUrl": upstream.URL, "headers": []harness.JSON{{"name": "X-Api-Key", "value": "k1"}}}
	r.Connect(upstream.URL)
	r.Admin.Post(r.Folder+"/agents", fields).Has("--allow-network")

	fields["relayId"] = r.ID
	url := r.Admin.Create(r.Folder+"/agents", fields).Text("url")
	reply := r.Admin.Send(url, "hello").OK().Has("echo: hello")
	r.Admin.Trace(reply.Header).Has("inside")
	r.Admin.Post(r.Folder+"/agents/inside/refresh", harness.JSON{}).OK()
	for _, got := range upstream.Received() {
		if got.Header.Get("X-Api-Key") != "k1" || got.Header.Get("Authorization") != "" || got.Header.Get("X-Portico-Hop") == "" {
			t.Errorf("%s %s arrived with %v", got.Method, got.URI, got.Header)
		}
	}
	r.Admin.Get(r.Path).Is("usedBy.0.handle", "inside").Is("clients.0.allow.0", fixtures.Address(upstream.URL))

	// The relay has a pooled connection to this very address by now.
	direct := r.Admin.Register(r.Folder, upstream, nil)
	r.Admin.Send(direct.URL, "hello").Refused(http.StatusBadGateway, "ADDRESS_BLOCKED")
	other := r.Admin.Create("/relays", harness.JSON{"name": harness.Unique("other"), "folderKeys": []string{fixtures.FolderKey(r.Folder)}})
	elsewhere := r.Admin.Register(r.Folder, upstream, harness.JSON{"relayId": other.Text("id")})
	r.Admin.Send(elsewhere.URL, "hello").Refused(http.StatusBadGateway, "RELAY_OFFLINE")
}

func relayCarriesTokenRequests(t *testing.T, r *fixtures.Relay) {
	upstream := harness.NewUpstream(t, func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/token" {
			harness.WriteJSON(w, `{"access_token":"from-inside","token_type":"Bearer","expires_in":3600}`)
		} else {
			harness.Echo(w, req)
		}
	})
	r.Connect(upstream.URL)
	connection := r.Admin.Create(r.Folder+"/connections", harness.JSON{
		"name": "inside", "kind": "oauth2-client-credentials", "serviceUrl": upstream.URL, "relayId": r.ID,
		"tokenUrl": upstream.URL + "/token", "tokenRelayId": r.ID, "clientId": "id", "clientSecret": "secret",
	})
	agent := r.Admin.Register(r.Folder, upstream, harness.JSON{"relayId": r.ID, "connectionId": connection.Text("id")})
	r.Admin.Send(agent.URL, "hello").OK()
	if got := upstream.Last().Header.Get("Authorization"); got != "Bearer from-inside" {
		t.Errorf("the agent received Authorization %q", got)
	}
}

func relayCarriesModelRequests(t *testing.T, r *fixtures.Relay) {
	model := modeltest.New(t, modeltest.Say("from inside"))
	r.Connect(strings.TrimSuffix(model.URL, "/v1"))
	hosted := r.Admin.Create(r.Folder+"/hosted-agents", harness.JSON{
		"name": "Helper", "description": "Helps.", "instructions": "Help.", "model": harness.JSON{"baseUrl": model.URL, "name": "m", "relayId": r.ID},
	})
	r.Admin.Send(hosted.Text("url"), "hello").OK().Has("from inside")
	r.Admin.Get(r.Path).Is("usedBy.0.kind", "hosted-agent")
}

func relayCarriesAJourney(t *testing.T, r *fixtures.Relay) {
	agent := sdk.GoAgent10(t)
	r.Connect(agent.URL)
	url := agent.Register(r.Admin, r.Folder, harness.JSON{"relayId": r.ID, "bridge": true}).URL
	for _, client := range sdk.GoClients() {
		sdk.Journey{Client: client, URL: url, Token: r.Admin.Token, NoInlineFile: true}.Run(t)
	}
}

func relayReportsRefusal(t *testing.T, r *fixtures.Relay) {
	allowed, refused := relayAgent(t), relayAgent(t)
	r.Connect(allowed.URL)
	address := fixtures.Address(refused.URL)
	reply := r.Admin.Send(r.Register(refused).URL, "hello").Refused(http.StatusBadGateway, "ADDRESS_BLOCKED").Has("--allow").Lacks(address)
	r.Admin.Trace(reply.Header).Has("--allow " + address)
	r.Admin.Post(r.Folder+"/agents", harness.JSON{"slug": "refused", "cardUrl": refused.URL, "relayId": r.ID}).Has("--allow " + address)
	r.Admin.Get(r.Path).Is("clients.0.refused", `["`+address+`"]`)
	if got := refused.Received(); len(got) > 0 {
		t.Errorf("the refused agent received %v", got)
	}
}

func relayClientKilled(t *testing.T, r *fixtures.Relay) {
	upstream := relayAgent(t)
	agent, client := r.Register(upstream), r.Connect(upstream.URL)
	stream := r.Stream(agent)
	client.Kill()
	relayExpectCut(t, stream)
	r.Admin.Trace(stream.Header).Has("RELAY_OFFLINE")
	r.AwaitClients(0)
	r.Admin.Send(agent.URL, "hello").Refused(http.StatusBadGateway, "RELAY_OFFLINE")
	r.Connect(upstream.URL)
	r.Admin.Send(agent.URL, "hello").OK()
}

func relayClientsTakeOver(t *testing.T, r *fixtures.Relay) {
	upstream := relayAgent(t)
	agent, first := r.Register(upstream), r.Connect(upstream.URL)
	r.Connect(upstream.URL)
	for range 6 {
		r.Stream(agent)
	}
	r.Admin.Get(r.Path).Is("clients.#(connections>=2)#|#", "2")
	first.Kill()
	r.AwaitClients(1)
	r.Admin.Send(agent.URL, "hello").OK()
}

func relayCarriesManyStreams(t *testing.T, r *fixtures.Relay) {
	const count = 200
	var arrived atomic.Int32
	allOpen := make(chan struct{})
	upstream := harness.NewUpstream(t, func(w http.ResponseWriter, req *http.Request) {
		number := arrived.Add(1)
		harness.WriteEvent(w, harness.Working())
		select {
		case <-allOpen:
			harness.WriteEvent(w, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"result":{"kind":"message","messageId":"m%d","role":"agent","parts":[]}}`, number))
		case <-req.Context().Done():
		}
	})
	agent := r.Register(upstream)
	r.Connect(upstream.URL)
	streams := make([]*harness.Stream, count)
	for i := range streams {
		streams[i] = r.Stream(agent)
	}
	r.Admin.Get(r.Path).Is("clients.#(connections>=200)#|#", "1")
	close(allOpen)
	for i, stream := range streams {
		stream.Next().Is("result.messageId", fmt.Sprint("m", i+1))
	}
}

func relaySlowReader(t *testing.T, r *fixtures.Relay) {
	var sent atomic.Int32
	var ended atomic.Bool
	flooding := harness.NewUpstream(t, func(w http.ResponseWriter, req *http.Request) {
		defer ended.Store(true)
		for event := harness.Working() + strings.Repeat(" ", 64<<10); req.Context().Err() == nil; sent.Add(1) {
			harness.WriteEvent(w, event)
		}
	})
	calm := relayAgent(t)
	harness.Launch(t, harness.Command(t, nil, append(r.Arguments(flooding.URL), "--allow", fixtures.Address(calm.URL))...))
	r.AwaitClients(1)
	unread, agent := r.Stream(r.Register(flooding)), r.Register(calm)
	harness.Eventually(t, "calls to pass while the flood is held up", func() bool {
		before := sent.Load()
		for range 20 {
			r.Admin.Send(agent.URL, "hello").OK()
		}
		return before > 4 && sent.Load() == before
	})
	_ = unread.Body.Close()
	harness.Eventually(t, "the caller's leaving to reach the agent", ended.Load)
}
