package registry

import (
	"time"

	"portico/gateway/card"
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
	ID        string `json:"id"`
	FolderKey string `json:"folderKey"`
	URL       string `json:"url" doc:"Where callers reach the agent through Portico."`
	Spec
	// These hide the spec's own: an answer leaves out what is empty, and never has a card to build.
	Guardrails []guardrail.Rule `json:"guardrails,omitempty"`
	RateLimit  limit.Rate       `json:"rateLimit,omitzero"`
	BuildCard  struct{}         `json:"-"`

	CardSource string          `json:"cardSource" enum:"url,pasted,built"`
	Endpoints  []card.Endpoint `json:"endpoints,omitempty" doc:"Where calls go, after any override."`
	Dialects   []wire.Dialect  `json:"dialects" doc:"What the agent itself speaks."`

	Health    *Health   `json:"health,omitempty" etag:"-"`
	Notices   []string  `json:"notices,omitempty" etag:"-" doc:"What is worth knowing about the change just made."`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt" etag:"-"`
	Sealed    []byte    `json:"-" etag:"secret"`

	key agentKey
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
