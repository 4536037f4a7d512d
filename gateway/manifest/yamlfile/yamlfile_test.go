package yamlfile

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"portico/gateway/access/directory"
	"portico/gateway/hosted"
	"portico/gateway/input"
	"portico/gateway/manifest"
	"portico/gateway/wire/rawjson"
)

const sample = `folders:
  - name: Café
    assets:
      - name: Pin
        value: 0042
    hostedAgents:
      - name: Desk
        version: 1.10
        instructions: |
          Be brief.
          Be kind.
        variables:
          limits: {b: 1.50, a: [true, null, "7", x]}
        guardrails:
          - kind: words
            on: [request]
`

func read(text string) *Files { return Read(nil, Source{"portico.yaml", []byte(text)}) }

func TestTextIsReadHoweverItWasSaved(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	want := read(sample).Document
	desk := want.Folders[0].HostedAgents[0]
	got := []string{want.Folders[0].Assets[0].Value, desk.Version, desk.Instructions, string(desk.Variables["limits"])}
	if diff := cmp.Diff([]string{"0042", "1.10", "Be brief.\nBe kind.\n", `{"b":1.50,"a":[true,null,"7","x"]}`}, got); diff != "" {
		t.Fatal(diff)
	}
	for name, text := range map[string]string{
		"CRLF":       strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":         strings.ReplaceAll(sample, "\n", "\r"),
		"BOM":        "\uFEFF" + sample,
		"UTF-16":     utf16,
		"indented":   regexp.MustCompile(`(?m)^`).ReplaceAllString(sample, "   "),
		"flush list": strings.ReplaceAll(sample, "\n  ", "\n"),
		"markers":    "%YAML 1.2\n---\n# ours\n" + sample + "...\n",
		"key case":   strings.ReplaceAll(sample, "hostedAgents", "HostedAgents"),
		"merged":     strings.Replace(sample, "- name: Pin", "- <<: {name: Pin, value: other}", 1),
	} {
		file := read(text)
		if diff := cmp.Diff(want, file.Document); diff != "" || len(file.Mistakes()) > 0 {
			t.Errorf("%s: %v\n%s", name, file.Mistakes(), diff)
		}
	}
}

func TestMistakesHaveTheirLines(t *testing.T) {
	for text, want := range map[string][]string{
		"":                               {"1 The file is empty"},
		"# only a comment\n":             {"1 The file is empty"},
		"users:\n  - caf\xe9\n":          {"2 This is not UTF-8"},
		"folders:\n\t- name: a\n":        {"2 .*Indent with spaces"},
		"users: [a]\nusers: [b]\n":       {`2 The key "users" is already given on line 1`},
		"users:\n  - *nobody\n":          {"2 No anchor"},
		"folders:\n  - &a\n    <<: *a\n": {"3 Aliases are followed"},
		"users: [${A}]\n":                {"1 .*in quotes"},
		"apps:\n  - name:\u00a0a\n    admin: true\n": {"2 .*non-breaking space"},
		"- a\n": {"1 the file: Expected keys"},
		"user: []\nfolders:\n  - name: [a]\n    publicOnly: maybe\n    agents: none\n": {
			`1 Unknown key "user"`, "3 name: Expected text", "4 publicOnly: Expected true or false", "5 agents: Expected a list",
		},
	} {
		var got []string
		for _, mistake := range read(text).Mistakes() {
			got = append(got, fmt.Sprint(mistake.Line, " ", mistake.Message))
		}
		if !regexp.MustCompile(`^` + strings.Join(want, `.*\n`) + `.*$`).MatchString(strings.Join(got, "\n")) {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestAnyTextSurvivesWritingAndReading(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", "é", "😀", " ", "\n", "\t", "\r", ":", "#", "-", "'", `"`, `\`, "{", "}", "[", ",", "|", ">", "?", "*", "&", "!", "%", "~",
		"${X}", "$", "${var.x}", "---", "...", "<<", "null", "true", "no", "1", "1e3", ".5", "\u2028", "\u00a0", "\uFEFF", "\x01",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "text"), "")
		variable := fmt.Sprintf(`{"z":[%s,12345678901234567890123,1e3,null,{},[]],%[1]s:false}`, rawjson.Encode(text))
		definition := hosted.Definition{Instructions: text, Variables: hosted.Variables{"v": json.RawMessage(variable)}}
		doc := &manifest.Document{Users: []string{text}, Folders: []manifest.Folder{{
			FolderSpec: directory.FolderSpec{Name: text}, HostedAgents: []manifest.HostedAgent{{Spec: hosted.Spec{Definition: definition}}},
		}}}
		written, err := Write(doc)
		file := read(string(written))
		if diff := cmp.Diff(doc, file.Document); err != nil || diff != "" {
			t.Fatalf("%v %v\n%s\n%s", err, file.Mistakes(), written, diff)
		}
	})
}

func TestVariableNamesAreStableAndUnique(t *testing.T) {
	namesOf := func(assets ...string) (names []string) {
		doc := &manifest.Document{Folders: []manifest.Folder{{FolderSpec: directory.FolderSpec{Name: "Head Office"}}}}
		for _, name := range assets {
			doc.Folders[0].Assets = append(doc.Folders[0].Assets, manifest.Asset{Name: name, Value: input.Mask})
		}
		nameSecrets(doc)
		for _, field := range doc.SecretFields() {
			names = append(names, *field.Value)
		}
		return names
	}
	all := namesOf("crm key", "a-b", "a_b", "鍵", "錠")
	if all[0] != "${ASSET_HEAD_OFFICE_CRM_KEY}" || all[1] == all[2] || all[3] == all[4] {
		t.Errorf("got %q", all)
	}
	if diff := cmp.Diff([]string{all[4], all[2], all[1], all[0]}, namesOf("錠", "a_b", "a-b", "crm key")); diff != "" {
		t.Errorf("order or neighbours changed the names: %s", diff)
	}
}

func TestOnlyWholeSecretsAreExpanded(t *testing.T) {
	file := read(`folders:
  - name: ${SET}
    assets:
      - value: ${SET}
      - value: ${UNSET}
      - value: Bearer ${SET}
      - value: ${SET}
        type: Text
`)
	file.Expand(func(name string) string { return map[string]string{"SET": "a${SET}"}[name] })
	folder := file.Document.Folders[0]
	got := []string{folder.Name}
	for _, asset := range folder.Assets {
		got = append(got, asset.Value)
	}
	if diff := cmp.Diff([]string{"${SET}", "a${SET}", input.Mask, "Bearer ${SET}", "${SET}"}, got); diff != "" {
		t.Error(diff)
	}
	if mistakes := file.Mistakes(); len(mistakes) != 1 || mistakes[0].Line != 6 {
		t.Errorf("got %v, want one mistake on line 6", mistakes)
	}
}
