package manifest

import (
	"portico/gateway/access/directory"
	"portico/gateway/credential/connection"
	"portico/gateway/guardrail"
	"portico/gateway/hosted"
	"portico/gateway/model"
	"portico/gateway/registry"
)

// Document is a tenant's configuration. Its fields are the API's, except that
// references go by name, and that a field left out takes its default.
type Document struct {
	Policy *Policy `json:"policy,omitempty" doc:"Left out, the policy stays as it is."`

	Users   []string        `json:"users,omitempty" doc:"Usernames. One that is missing is created, without a password."`
	Apps    []App           `json:"apps,omitempty"`
	Roles   []Role          `json:"roles,omitempty"`
	Issuers []TrustedIssuer `json:"issuers,omitzero" doc:"Trusted issuers. They are pruned only if this is given."`
	Relays  []Relay         `json:"relays,omitempty"`
	Folders []Folder        `json:"folders,omitzero" required:"false"`

	AlertChannels []AlertChannel `json:"alertChannels,omitempty"`
}

// App is an unattended identity, without its credentials.
type App directory.AppSettings

// Role is a custom role.
type Role directory.RoleSpec

// Relay is a relay, without its token, and the folders that may use it.
type Relay struct {
	Name    string   `json:"name"`
	Folders []string `json:"folders,omitempty"`
}

// Folder is a shared folder with all that it holds. It is known by its key or,
// without one, by its name.
type Folder struct {
	directory.FolderSpec
	Guardrails   []Guardrail   `json:"guardrails,omitempty"`
	Members      []Member      `json:"members,omitempty"`
	Assets       []Asset       `json:"assets,omitempty"`
	Connections  []Connection  `json:"connections,omitempty"`
	Agents       []Agent       `json:"agents,omitempty"`
	HostedAgents []HostedAgent `json:"hostedAgents,omitempty"`
	Grants       []Grant       `json:"grants,omitempty"`
}

// Member gives a role to one of a user, an app and an identity provider's group.
type Member struct {
	User   string `json:"user,omitempty"`
	App    string `json:"app,omitempty"`
	Group  string `json:"group,omitempty"`
	Issuer string `json:"issuer,omitempty"`
	Role   string `json:"role"`
}

// Connection is a shared connection.
type Connection struct {
	Name       string          `json:"name"`
	Kind       connection.Kind `json:"kind"`
	Enabled    *bool           `json:"enabled,omitempty"`
	ServiceURL string          `json:"serviceUrl"`
	Relay      string          `json:"relay,omitempty"`
	TokenRelay *string         `json:"tokenRelay,omitempty" doc:"By default the same as relay. Empty for none."`
	ExpiresAt  string          `json:"expiresAt,omitempty"`

	connection.Settings
	connection.Secrets
}

// Agent is a remote agent. A name or a description that is left out is the
// card's at first, and is then kept.
type Agent struct {
	registry.Definition
	Active                 *bool       `json:"active,omitempty"`
	Connection             string      `json:"connection,omitempty" doc:"A name, or Folder/name."`
	UserConnectionTemplate string      `json:"userConnectionTemplate,omitempty"`
	Relay                  string      `json:"relay,omitempty"`
	Guardrails             []Guardrail `json:"guardrails,omitempty"`

	CardURLHash string `json:"cardUrlHash,omitempty" doc:"Written by export. Once cardUrl no longer matches it, the card is fetched and cardJson is not used."`
	CardPasted  bool   `json:"cardPasted,omitempty" doc:"cardJson is not what cardUrl publishes, so the two are not compared."`
}

// Guardrail is a [guardrail.Rule] that names its connection.
type Guardrail struct {
	Kind           guardrail.Kind        `json:"kind"`
	Name           string                `json:"name,omitempty"`
	Action         guardrail.Action      `json:"action"`
	On             []guardrail.Direction `json:"on,omitempty"`
	Entities       []string              `json:"entities,omitempty"`
	Words          []string              `json:"words,omitempty"`
	WholeWords     bool                  `json:"wholeWords,omitempty"`
	Pattern        string                `json:"pattern,omitempty"`
	Preset         string                `json:"preset,omitempty"`
	Policy         string                `json:"policy,omitempty"`
	Model          *Judge                `json:"model,omitempty"`
	URL            string                `json:"url,omitempty"`
	Connection     string                `json:"connection,omitempty"`
	Relay          string                `json:"relay,omitempty"`
	TimeoutSeconds int                   `json:"timeoutSeconds,omitempty"`
	FailOpen       bool                  `json:"failOpen,omitempty"`
}

// Judge is the model that decides for a guardrail.
type Judge Model

// HostedAgent is known by its release id or, without one, by its name.
type HostedAgent struct {
	hosted.Spec
	Model      Model       `json:"model"`
	Tools      []Tool      `json:"tools,omitempty"`
	Guardrails []Guardrail `json:"guardrails,omitempty"`
}

// Model is a hosted agent's chat endpoint.
type Model struct {
	BaseURL    string           `json:"baseUrl"`
	Name       string           `json:"name"`
	Connection string           `json:"connection,omitempty"`
	Relay      string           `json:"relay,omitempty"`
	Parameters model.Parameters `json:"parameters,omitempty"`
}

// Tool is an agent that a hosted agent may call.
type Tool struct {
	Agent           string            `json:"agent,omitempty"`
	HostedAgent     string            `json:"hostedAgent,omitempty" doc:"A name or a release id."`
	Folder          string            `json:"folder,omitempty"`
	Name            string            `json:"name,omitempty"`
	Stateful        bool              `json:"stateful,omitempty"`
	InputVariables  map[string]string `json:"inputVariables,omitempty"`
	OutputVariables map[string]string `json:"outputVariables,omitempty"`
}
