package manifest

import (
	"slices"
	"strings"
	"testing"

	"portico/gateway/access"
	"portico/gateway/registry"
)

var finance, vault = access.Folder{Key: "f", Name: "Finance"}, access.Folder{Key: "v", Name: "A/Vault"}

func TestAConnectionIsFoundByTheNameThatAnExportGivesIt(t *testing.T) {
	c := newCatalog([]access.Folder{finance, vault, {Key: "a", Name: "A"}})
	c.add(kindConnection, "near", "f", "crm")
	c.add(kindConnection, "far", "v", "crm")
	c.add(kindConnection, "one", "v", "twin")
	c.add(kindConnection, "other", "a", "Vault/twin")
	for id, name := range map[string]string{"near": "crm", "far": "A/Vault/crm", "gone": "deleted:gone", "": ""} {
		if got := c.connectionName(finance, id); got != name {
			t.Errorf("%q is called %q, want %q", id, got, name)
		}
		if got, err := c.connectionID(finance, name); got != id || err != nil {
			t.Errorf("%q is %q (%v), want %q", name, got, err, id)
		}
	}
	if got, _ := c.connectionID(vault, " finance/CRM "); got != "near" {
		t.Errorf("another spelling gives %q", got)
	}
	for name, words := range map[string]string{"A/Vault/twin": "any of 2", "twin": "no shared", "Nowhere/crm": "no shared"} {
		if _, err := c.connectionID(finance, name); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q gives %v", name, err)
		}
	}
}

func TestARenamedThingGivesUpItsName(t *testing.T) {
	c := newCatalog([]access.Folder{finance})
	c.add(kindHosted, "first", "f", "Desk")
	c.add(kindHosted, "second", "f", "desk")
	if got := c.hostedName(finance, "first"); got != "first" {
		t.Errorf("a shared name is written as %q", got)
	}
	c.add(kindHosted, "second", "f", "Clerk")
	if got := c.hostedName(finance, "first") + c.hostedName(finance, "second"); got != "DeskClerk" {
		t.Errorf("got %q", got)
	}
	c.addFolder(access.Folder{Key: "f", Name: "Money"})
	if c.folderNamed("Finance") != nil || orZero(c.folderNamed("MONEY")).Key != "f" {
		t.Error("the folder goes by its old name")
	}
}

func TestTheStoredCardIsKeptWhereTheFileMeansIt(t *testing.T) {
	const found = "https://a.example.com/.well-known/agent-card.json"
	var stored registry.Agent
	stored.CardURL, stored.CardJSON, stored.CardSource = found, `{"name":"a"}`, registry.SourceURL
	for _, c := range []struct{ url, json, want string }{
		{"https://a.example.com", "", stored.CardJSON},
		{found, "", stored.CardJSON},
		{"https://b.example.com", "", ""},
		{"", "{ \"name\": \"a\" }\n", stored.CardJSON},
		{found, `{"name":"b"}`, `{"name":"b"}`},
	} {
		wanted := Agent{Definition: registry.Definition{CardURL: c.url, CardJSON: c.json}}
		if got, _ := wanted.withCardOf(stored); got.CardJSON != c.want {
			t.Errorf("%+v gives %q", c, got.CardJSON)
		}
	}
}

func TestDifferingNamesOnlyWhatDiffers(t *testing.T) {
	before := Member{User: "ada", Role: "member"}
	if got := differing(before, Member{App: "bot", Role: "member"}); !slices.Equal(got, []string{"app", "user"}) {
		t.Errorf("got %q", got)
	}
	if got := differing(Relay{Name: "a"}, Relay{Name: "a", Folders: []string{}}); len(got) > 0 {
		t.Errorf("an empty list differs from none: %q", got)
	}
}
