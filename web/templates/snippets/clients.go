package snippets

import "portico/gateway/each"

// Target is an agent as MCP and chat clients name it.
type Target struct {
	// ID is its catalogue id.
	ID                  string
	AgentURL, TenantURL string
}

func (t Target) quotable() Target {
	return Target{t.ID, unquoted.Replace(t.AgentURL), unquoted.Replace(t.TenantURL)}
}

// client is a program from which people use agents, and its set-up.
type client struct {
	name, file string
	// steps says what to do with the file's text.
	steps string
	// chats is false for an MCP client, which signs in by itself.
	chats bool
	// byForm says that the address and the model are typed into fields.
	byForm bool
}

var clients = []client{
	{name: "Claude Code", file: "claude-code.tmpl", steps: "Run this, then type /mcp in Claude Code to sign in."},
	{name: "VS Code", file: "vs-code.tmpl", steps: "Add this to .vscode/mcp.json, then start the server and sign in."},
	{name: "Cursor", file: "cursor.tmpl", steps: "Add this to ~/.cursor/mcp.json, then sign in from the MCP settings."},
	{name: "Other MCP", file: "mcp.tmpl", steps: "Add this URL as a remote MCP server, over Streamable HTTP."},
	{
		name: "Open WebUI", file: "open-webui.tmpl", chats: true, byForm: true,
		steps: "In the admin settings, add an OpenAI connection with this URL and a token as its key. " +
			"Everyone there then calls as that token's owner, so on a shared server use an app's token. " +
			"Add the headers below, which keep requests for titles and tags out of the conversation.",
	},
	{
		name: "LibreChat", file: "librechat.tmpl", chats: true,
		steps: "Add this to librechat.yaml, and restart. Each person enters their own token as the key.",
	},
	{
		name: "OpenAI Python", file: "openai-python.tmpl", chats: true,
		steps: "Run pip install openai, and put your token in PORTICO_TOKEN.",
	},
	{
		name: "OpenAI JavaScript", file: "openai-javascript.tmpl", chats: true,
		steps: "Run npm install openai, and put your token in PORTICO_TOKEN.",
	},
}

func clientNames() []string {
	return each.Map(clients, func(c client) string { return c.name })
}
