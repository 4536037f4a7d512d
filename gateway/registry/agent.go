package registry

import (
	"time"

	"portico/gateway/access"
	"portico/gateway/card"
	"portico/gateway/credential"
	"portico/gateway/guardrail"
	"portico/gateway/limit"
	"portico/gateway/wire"
)

// Where an agent's stored card came from.
const (
	SourceURL    = "url"
	SourcePasted = "pasted"
	SourceBuilt  = "built"
)

// Agent is a remote agent as it is shown. It holds no secret.
type Agent struct {
	ID          string `json:"id"`
	FolderKey   string `json:"folderKey"`
	Slug        string `json:"slug"`
	Name        string `json:"name"`
	Description string `json:"description"`
	URL         string `json:"url" doc:"Where callers reach the agent through Portico."`
	Active      bool   `json:"active"`

	CardSource string          `json:"cardSource" enum:"url,pasted,built"`
	CardURL    string          `json:"cardUrl,omitempty"`
	CardJSON   string          `json:"cardJson,omitempty" doc:"The card as published. Lists leave it out."`
	CardJSONV1 string          `json:"cardJsonV1,omitempty" doc:"The agent's 1.0 card, where that is a different one."`
	Endpoints  []card.Endpoint `json:"endpoints,omitempty" doc:"Where calls go, after any override."`
	Dialects   []wire.Dialect  `json:"dialects" doc:"What the agent itself speaks."`

	Headers                  []credential.Header `json:"headers"`
	ConnectionID             string              `json:"connectionId,omitempty"`
	UserConnectionTemplateID string              `json:"userConnectionTemplateId,omitempty"`
	RelayID                  string              `json:"relayId,omitempty"`
	Settings

	Health    *Health   `json:"health,omitempty"`
	Notices   []string  `json:"notices,omitempty" doc:"What is worth knowing about the change just made."`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// Settings tune how an agent is called.
type Settings struct {
	CAPEM               string           `json:"caPem,omitempty"`
	TimeoutSeconds      int              `json:"timeoutSeconds,omitempty"`
	ForwardHeaders      []string         `json:"forwardHeaders,omitempty"`
	ConversationHeaders []string         `json:"conversationHeaders,omitempty"`
	PushOrigins         []string         `json:"pushOrigins,omitempty"`
	Endpoint            card.Override    `json:"endpoint,omitzero"`
	Bridge              bool             `json:"bridge"`
	SharedTasks         bool             `json:"sharedTasks"`
	ExtraMethods        []string         `json:"extraMethods,omitempty"`
	Guardrails          []guardrail.Rule `json:"guardrails,omitempty"`
	RateLimit           limit.Rate       `json:"rateLimit,omitzero"`
	CaptureContent      bool             `json:"captureContent"`
}

// AgentInput creates or changes an agent. A field that is left out takes its
// default, or keeps its value.
type AgentInput struct {
	access.Placement
	Slug        *string `json:"slug,omitempty" doc:"Lower-case letters, digits and hyphens. It can never change."`
	Name        *string `json:"name,omitempty" doc:"Default: the card's."`
	Description *string `json:"description,omitempty" doc:"Default: the card's."`
	Active      *bool   `json:"active,omitempty"`

	CardURL    *string    `json:"cardUrl,omitempty" doc:"Fetched on saving, unless cardJson is given too."`
	CardJSON   *string    `json:"cardJson,omitempty" doc:"The card, as a string."`
	CardJSONV1 *string    `json:"cardJsonV1,omitempty" doc:"With cardJson: the agent's 1.0 card, where that is a different one."`
	BuildCard  *CardDraft `json:"buildCard,omitempty" doc:"Writes a card for an agent that has none."`

	Headers                  *[]credential.Header `json:"headers,omitempty" doc:"Added to every request. **** keeps a stored value."`
	ConnectionID             *string              `json:"connectionId,omitempty" doc:"The default connection."`
	UserConnectionTemplateID *string              `json:"userConnectionTemplateId,omitempty" doc:"The OAuth client through which users connect their own accounts."`
	RelayID                  *string              `json:"relayId,omitempty"`

	CAPEM               *string           `json:"caPem,omitempty" doc:"A private certificate authority to trust."`
	TimeoutSeconds      *int              `json:"timeoutSeconds,omitempty" doc:"How long the agent may stay silent. 0 is the server's default."`
	ForwardHeaders      *[]string         `json:"forwardHeaders,omitempty" doc:"Callers' headers that reach the agent."`
	ConversationHeaders *[]string         `json:"conversationHeaders,omitempty" doc:"Those of forwardHeaders that name a conversation, and are owned like a context id."`
	PushOrigins         *[]string         `json:"pushOrigins,omitempty" doc:"Where an agent on a private network may post notifications."`
	Endpoint            *card.Override    `json:"endpoint,omitempty" doc:"Overrides the card's address or dialect. {} removes the override."`
	Bridge              *bool             `json:"bridge,omitempty" doc:"Offer both versions and both bindings, translating as needed."`
	SharedTasks         *bool             `json:"sharedTasks,omitempty" doc:"Let callers see each other's tasks."`
	ExtraMethods        *[]string         `json:"extraMethods,omitempty" doc:"JSON-RPC methods beyond A2A's that may pass."`
	Guardrails          *[]guardrail.Rule `json:"guardrails,omitempty"`
	RateLimit           *limit.Rate       `json:"rateLimit,omitempty"`
	CaptureContent      *bool             `json:"captureContent,omitempty" doc:"Keep message content on traces. Turning it on takes Traces.ViewContent."`

	// ReviewOrigin refuses, with a [*ForeignEndpointError], a fetched card whose
	// endpoint is on an origin that the user has not named.
	ReviewOrigin bool `json:"-"`
	// ReviewOverride refuses in the same way a card from a new origin, while the
	// endpoint override from before still sends calls elsewhere.
	ReviewOverride bool `json:"-"`
	// CheckHealth has an agent with a fetched card checked at once, for someone
	// who is about to look at it.
	CheckHealth bool `json:"-"`
	// MayEcho says that cardJson may only be the stored card, read and sent back.
	// It then gives way to a built card, or to a new URL for a fetched one.
	MayEcho bool `json:"-"`
}

// CardDraft is the short form from which a card is built.
type CardDraft struct {
	URL       string       `json:"url" doc:"The agent's endpoint."`
	Dialect   wire.Dialect `json:"dialect"`
	Streaming bool         `json:"streaming,omitempty"`
	Skills    []SkillDraft `json:"skills,omitempty"`
}

// SkillDraft is one skill of a built card.
type SkillDraft struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}
