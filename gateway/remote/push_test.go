package remote

import (
	"net/url"
	"testing"

	"portico/gateway/agent"
	"portico/gateway/credential"
	"portico/gateway/egress"
	"portico/gateway/wire"
)

// The addresses are only judged: nothing is looked up or dialled.
func TestOnlyAPublicAgentTakesAnyPushURL(t *testing.T) {
	for _, want := range []struct {
		host, relay string
		passes      bool
	}{
		{"172.32.0.1", "", true},
		{"172.32.0.1", "relay", false},
		{"172.16.0.1", "", false},
		{"127.0.0.1:8080", "", false},
	} {
		x := exchange{
			Service: &Service{Egress: &egress.Service{}}, agent: &Agent{},
			Call: &agent.Call{
				Request: &wire.Request{Operation: wire.CreatePushConfig, PushURLs: []string{"https://hooks.example"}},
			},
			endpoint: &Endpoint{Target: &credential.Target{URL: &url.URL{Host: want.host}, RelayID: want.relay}},
		}
		if err := x.checkPushURLs(t.Context()); (err == nil) != want.passes {
			t.Errorf("%+v: got %v", want, err)
		}
	}
}
