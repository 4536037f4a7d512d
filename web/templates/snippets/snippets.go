// Package snippets shows how to call an agent, in code that runs as displayed.
package snippets

import (
	"embed"
	"strings"
	"text/template"

	"github.com/a-h/templ"

	"portico/gateway/each"
	"portico/gateway/wire"
	"portico/web/templates/ui"
)

//go:embed *.tmpl recipes clients
var files embed.FS

var templates = template.Must(template.ParseFS(files, "*.tmpl", "recipes/*.tmpl", "clients/*.tmpl"))

// language pairs a tab with its template.
type language struct{ name, file string }

var languages = []language{
	{"curl", "curl.tmpl"}, {"Python", "python.tmpl"}, {"JavaScript", "javascript.tmpl"}, {"Go", "go.tmpl"},
}

// call is what the templates need to know of one dialect.
type call struct {
	URL     string
	Version wire.Version
	// Before and After are the body's JSON on either side of the message id.
	Before, After string
}

// The bodies of a send, with ID standing for the message id.
var bodies = map[wire.Dialect]string{
	wire.JSONRPC10: `{"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": {
    "messageId": ID, "role": "ROLE_USER", "parts": [{"text": "Hello"}]}}}`,
	wire.JSONRPC03: `{"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": {
    "kind": "message", "messageId": ID, "role": "user", "parts": [{"kind": "text", "text": "Hello"}]}}}`,
	wire.REST10: `{"message": {
    "messageId": ID, "role": "ROLE_USER", "parts": [{"text": "Hello"}]}}`,
	wire.REST03: `{"message": {
    "messageId": ID, "role": "ROLE_USER", "content": [{"text": "Hello"}]}}`,
}

var sendRoutes = map[wire.Dialect]string{wire.REST10: "/message:send", wire.REST03: "/v1/message:send"}

// unquoted escapes what would end a string, or start a substitution, in any of the languages.
var unquoted = strings.NewReplacer(`"`, "%22", `'`, "%27", "`", "%60", `\`, "%5C", "$", "%24")

func sendIn(dialect wire.Dialect, agentURL string) call {
	dialect = wire.DialectOf(dialect.Binding(), dialect.Version())
	before, after, _ := strings.Cut(bodies[dialect], "ID")
	return call{unquoted.Replace(agentURL) + sendRoutes[dialect], dialect.Version(), before, after}
}

func code(label, file string, values any) templ.Component {
	var text strings.Builder
	if err := templates.ExecuteTemplate(&text, file, values); err != nil {
		return templ.Raw("", err)
	}
	return ui.Code(label, strings.TrimSpace(text.String()))
}

func languageNames() []string {
	return each.Map(languages, func(l language) string { return l.name })
}
