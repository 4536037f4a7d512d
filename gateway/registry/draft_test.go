package registry

import (
	"encoding/json"
	"fmt"
	"testing"

	"portico/gateway/access"
	"portico/gateway/card"
	"portico/gateway/credential"
	"portico/gateway/input"
)

func cardAt(name, endpoint string) string {
	return fmt.Sprintf(`{"name":%q,"protocolVersion":"0.3.0","url":%q}`, name, endpoint)
}

func parsed(t *testing.T, text string) *card.Card {
	t.Helper()
	found, err := card.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return found
}

const cardV1 = `{"name":"Billing","supportedInterfaces":[` +
	`{"url":"https://a.example/v1","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`

// storedAgent has a card for each version, and a relay, through which no address is Portico's own.
func storedAgent(t *testing.T) record {
	t.Helper()
	r := newRecord(&access.Folder{})
	r.row.ID, r.row.Slug, r.row.Name, r.row.RelayID = "id", "billing", "Billing", "relay"
	r.row.CardSource, r.row.CardURL = SourceURL, "https://a.example/card"
	r.headers = []credential.Header{{Name: "X-Key", Value: "secret"}}
	r.setCard(card.Merge(parsed(t, cardAt("Billing", "https://a.example/rpc")), parsed(t, cardV1)))
	return r
}

func TestWhereTheCardComesFrom(t *testing.T) {
	stored, service := storedAgent(t), &Service{maxCardSize: 1 << 20}
	same, other := stored.row.Card, cardAt("Other", "https://b.example")
	built := &CardDraft{URL: "https://b.example", Dialect: "JSONRPC-1.0"}
	for name, c := range map[string]struct {
		typed Definition
		want  string
	}{
		"nothing new":            {Definition{CardURL: stored.row.CardURL}, ""},
		"a new URL":              {Definition{CardURL: "https://b.example"}, SourceURL},
		"a new URL and the card": {Definition{CardURL: "https://b.example", CardJSON: same, CardJSONV1: input.Mask}, ""},
		"both cards sent back":   {Definition{CardJSON: same, CardJSONV1: stored.row.CardV1}, ""},
		"the 1.0 card removed":   {Definition{CardJSON: same}, SourcePasted},
		"pasted wins over built": {Definition{CardJSON: other, CardJSONV1: input.Mask, BuildCard: built}, SourcePasted},
		"built wins over a URL":  {Definition{CardURL: "https://b.example", BuildCard: built}, SourceBuilt},
	} {
		if source, err := service.readSource(stored, Spec{Definition: c.typed}); err != nil || source.kind != c.want {
			t.Errorf("%s: got %q, %v", name, source.kind, err)
		}
	}
}

func TestAnEndpointThatNobodyNamedIsForeign(t *testing.T) {
	for name, c := range map[string]struct{ was, override, endpoint, want string }{
		"the card's own origin": {endpoint: "https://b.example/rpc"},
		"the stored origin":     {endpoint: "https://a.example/new"},
		"a third origin":        {endpoint: "https://c.example/rpc", want: "https://c.example/rpc"},
		"a new override":        {override: "https://d.example", endpoint: "https://c.example/rpc"},
		"the previous override": {"https://d.example", "https://d.example", "https://b.example/rpc", "https://d.example"},
	} {
		d := draft{stored: storedAgent(t), next: storedAgent(t), source: cardSource{kind: SourceURL}}
		d.stored.settings.Endpoint.URL, d.next.settings.Endpoint.URL = c.was, c.override
		d.adopt(FetchedCard{Card: parsed(t, cardAt("New", c.endpoint)), URL: "https://b.example/card"})
		got := ""
		if foreign := d.foreignEndpoint(); foreign != nil {
			got = foreign.EndpointURL
		}
		if got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAnEditIsAChangeOnlyIfSomethingDiffers(t *testing.T) {
	for body, same := range map[string]bool{
		`{}`:                  true,
		`{"extraMethods":[]}`: true,
		`{"headers":[{"name":"X-Key","value":"secret"}]}`: true,
		`{"headers":[{"name":"X-Key","value":"other"}]}`:  false,
		`{"captureContent":true}`:                         false,
		`{"active":false}`:                                false,
	} {
		d := draft{stored: storedAgent(t)}
		d.typed = d.stored.spec()
		if err := json.Unmarshal([]byte(body), &d.typed); err != nil {
			t.Fatal(err)
		}
		d.next = d.stored.with(d.typed)
		if err := d.unmaskHeaders(false); err != nil || d.next.sameAs(d.stored) != same {
			t.Errorf("%s: want same to be %v; %v", body, same, err)
		}
	}
}

func TestACardNamesAnAgentOnlyWithANameThatCouldBeTyped(t *testing.T) {
	for published, want := range map[string]string{"Tide\n tables": "Tide tables", "a\u202eb": "billing"} {
		d := draft{next: storedAgent(t)}
		d.next.row.Name, d.source.card = "", parsed(t, cardAt(published, "https://a.example"))
		if d.adopt(FetchedCard{}); d.next.row.Name != want {
			t.Errorf("%q gives %q", published, d.next.row.Name)
		}
	}
}
