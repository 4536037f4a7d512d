package card_test

import (
	"encoding/json"
	"strings"
	"testing"

	a2a03 "github.com/a2aproject/a2a-go/a2a"
	a2a10 "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/tidwall/gjson"

	"portico/gateway/card"
	"portico/gateway/wire"
)

const gatewayURL = "https://portico.test/agent"

// leakyCard names its hosts and its security in every place that it can.
const leakyCard = `{
	"name": "Tides", "description": "Read https://inner.test/docs. Ask inner.test or see https://outer.test/faq",
	"url": "https://inner.test/a2a", "URL": "https://second.test",
	"additionalInterfaces": [{"url": "grpc.test:443", "transport": "GRPC"}],
	"supportedInterfaces": [{"url": "https://inner.test/v1", "tenant": "tenant-7"}],
	"documentationUrl": "https://INNER.test:8443/docs", "iconUrl": "https://outer.test/icon.png",
	"provider": {"organization": "Harbour", "url": "http://user@inner.test./"},
	"capabilities": {"streaming": "True", "push_notifications": true, "stateTransitionHistory": true, "extendedAgentCard": true,
		"extensions": [{"uri": "https://inner.test/ext/v1", "params": {"hook": "wss://inner.test/hook", "n": 9007199254740993}}]},
	"mirrors": ["grpc.test:443", "https://outer.test/?to=https%3A%2F%2Finner.test%2F", "https://notinner.test/"],
	"byUrl": {"https://inner.test/x": 1}, "pricing": {"free": true},
	"authentication": {"schemes": ["agent-key"]}, "securitySchemes": {"agent-key": {"type": "apiKey"}}, "security": [{"agent-key": []}],
	"signatures": [{"signature": "agent-signature"}],
	"skills": [{"name": "Tables", "examples": [{"q": "GET inner.test/tables"}], "security": [{"agent-key": []}], "security_requirements": ["agent-key"], "cost": 2}]
}`

func offer(version wire.Version) card.Offer {
	return card.Offer{Version: version, URL: gatewayURL, Bindings: []wire.Binding{wire.JSONRPC, wire.REST}, Name: "Fallback"}
}

// serve also checks that the SDK of that version parses the result.
func serve(t *testing.T, published *card.Card, version wire.Version) string {
	t.Helper()
	served, err := published.Serve(offer(version))
	if err != nil {
		t.Fatal(err)
	}
	var into any = new(a2a03.AgentCard)
	if version == wire.V10 {
		into = new(a2a10.AgentCard)
	}
	if err := json.Unmarshal(served, into); err != nil {
		t.Fatalf("the %s SDK refuses the card: %v\n%s", version, err, served)
	}
	return string(served)
}

func wantMembers(t *testing.T, served string, members map[string]string) {
	t.Helper()
	for path, want := range members {
		if got := gjson.Get(served, path).Raw; got != want {
			t.Errorf("%s = %s, want %s", path, got, want)
		}
	}
}

func TestServedCardGivesNothingAway(t *testing.T) {
	for _, version := range []wire.Version{wire.V03, wire.V10} {
		served := serve(t, parse(t, leakyCard), version)
		for _, secret := range []string{"grpc.test", "second.test", "tenant-7", "agent-key", "agent-signature"} {
			if strings.Contains(served, secret) {
				t.Errorf("the %s card holds %q", version, secret)
			}
		}
		wantMembers(t, served, map[string]string{
			"description":               `"Read [address hidden]. Ask inner.test or see https://outer.test/faq"`,
			"documentationUrl":          ``,
			"iconUrl":                   `"https://outer.test/icon.png"`,
			"provider":                  `{"organization":"Harbour","url":"` + gatewayURL + `"}`,
			"capabilities.extensions.0": `{"uri":"https://inner.test/ext/v1","params":{"n":9007199254740993}}`,
			"mirrors":                   `["https://notinner.test/"]`,
			"byUrl":                     `{}`,
			"pricing":                   `{"free":true}`,
			"skills":                    `[{"id":"Tables","name":"Tables","description":"Tables","tags":[],"examples":["{\"q\":\"GET [address hidden]\"}"],"cost":2}]`,
		})
	}
}

func TestServedCardIsStrict(t *testing.T) {
	wantMembers(t, serve(t, parse(t, leakyCard), wire.V03), map[string]string{
		"protocolVersion": `"0.3.0"`, "url": `"` + gatewayURL + `"`, "preferredTransport": `"JSONRPC"`,
		"additionalInterfaces.#.transport":    `["JSONRPC","HTTP+JSON"]`,
		"securitySchemes":                     `{"portico":{"type":"http","scheme":"bearer"}}`,
		"security":                            `[{"portico":[]}]`,
		"supportsAuthenticatedExtendedCard":   `true`,
		"capabilities.stateTransitionHistory": `true`, "capabilities.streaming": `true`, "capabilities.pushNotifications": `true`,
		"supportedInterfaces": ``, "securityRequirements": ``, "capabilities.extendedAgentCard": ``,
	})
	wantMembers(t, serve(t, parse(t, leakyCard), wire.V10), map[string]string{
		"supportedInterfaces.1":          `{"url":"` + gatewayURL + `","protocolBinding":"HTTP+JSON","protocolVersion":"1.0"}`,
		"securitySchemes":                `{"portico":{"httpAuthSecurityScheme":{"scheme":"bearer"}}}`,
		"securityRequirements":           `[{"schemes":{"portico":{"list":[]}}}]`,
		"capabilities.extendedAgentCard": `true`,
		"url":                            ``, "protocolVersion": ``, "preferredTransport": ``, "additionalInterfaces": ``, "security": ``,
		"supportsAuthenticatedExtendedCard": ``, "capabilities.stateTransitionHistory": ``,
	})
}

func TestRequiredFieldsAreFilled(t *testing.T) {
	wantMembers(t, serve(t, parse(t, `{"url":"http://a","provider":null,"capabilities":["x"],"skills":null}`), wire.V10), map[string]string{
		"name": `"Fallback"`, "description": `"Fallback"`, "version": `"0.0.0"`, "skills": `[]`, "provider": ``,
		"capabilities":      `{"streaming":false,"pushNotifications":false}`,
		"defaultInputModes": `["text/plain"]`, "defaultOutputModes": `["text/plain"]`,
	})
}

func TestExtendedCardHidesThePublicCardsHostsToo(t *testing.T) {
	withoutPush := offer(wire.V10)
	withoutPush.NoPush, withoutPush.Hide = true, []string{"https://override.test/x"}
	served, err := parse(t, leakyCard).ServeExtended([]byte(`{"name":"More","capabilities":{"pushNotifications":true},
		"iconUrl":"https://inner.test/i","documentationUrl":"https://override.test/d"}`), withoutPush)
	if err != nil {
		t.Fatal(err)
	}
	wantMembers(t, string(served), map[string]string{"name": `"More"`, "capabilities.pushNotifications": `false`, "iconUrl": ``, "documentationUrl": ``})
}

// Whatever is accepted can be stored, read again, and served to both SDKs.
func FuzzParse(f *testing.F) {
	f.Add(leakyCard)
	f.Add(`{"url":"http://[::1]:1","ſkills":7,"skills":["a",{"tags":"b"}],"provider":"c","capabilities":{"extensions":["d"]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		published, err := card.Parse([]byte(text))
		if err != nil {
			return
		}
		stored, _ := published.Published()
		if diff := card.Diff(published, parse(t, stored)); diff != "" {
			t.Fatalf("storing changed the card:\n%s", diff)
		}
		published.Security()
		_, _ = published.Endpoints("https://a.test/card", card.Override{URL: "https://elsewhere.test"})
		serve(t, published, wire.V03)
		serve(t, published, wire.V10)
	})
}
