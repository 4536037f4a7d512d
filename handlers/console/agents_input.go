package console

import (
	"errors"

	"portico/gateway/card"
	"portico/gateway/change"
	"portico/gateway/credential"
	"portico/gateway/fault"
	"portico/gateway/limit"
	"portico/gateway/registry"
	"portico/gateway/wire"
	"portico/web/templates/agents"
)

// readAgent reads agents.Form. Its Headers and Guardrails are never nil.
func readAgent(f form) (registry.AgentInput, error) {
	in := registry.AgentInput{
		Slug: f.String("slug"), Name: f.String("name"), Description: f.String("description"), Active: f.Bool("active"),
		Headers: readAgentHeaders(f), ConnectionID: f.String("connectionId"), UserConnectionTemplateID: f.String("userConnectionTemplateId"),
		RelayID: new(""), CAPEM: f.Raw("caPem"), TimeoutSeconds: f.Int("timeoutSeconds"),
		ForwardHeaders: new(f.Lines("forwardHeaders")), ConversationHeaders: new(f.Lines("conversationHeaders")),
		PushOrigins: new(f.Lines("pushOrigins")), ExtraMethods: new(f.Lines("extraMethods")),
		Endpoint: &card.Override{URL: f.Text("endpoint.url"), Dialect: wire.Dialect(f.Text("endpoint.dialect"))},
		Bridge:   f.Bool("bridge"), SharedTasks: f.Bool("sharedTasks"), CaptureContent: f.Bool("captureContent"),
		Guardrails: readGuardrails(f), RateLimit: &limit.Rate{}, ReviewOrigin: true, CheckHealth: true,
	}
	change.Set(&in.RateLimit.PerMinute, f.Int("rateLimit.perMinute"))
	change.Set(&in.RateLimit.Burst, f.Int("rateLimit.burst"))
	if f.Text(agents.CardModeField) == agents.CardBuilt {
		in.BuildCard, in.CardURL = readCardDraft(f), new("")
	} else {
		// Untrimmed, so that a mistake's line and column are those in the box.
		in.CardURL, in.CardJSON = f.String("cardUrl"), f.Raw("cardJson")
	}
	var noRelay error
	if f.Text(agents.ReachField) == agents.ReachRelay {
		if *in.RelayID = f.Text("relayId"); *in.RelayID == "" {
			noRelay = fault.Invalid("relayId", "Choose a relay, or the Standard connection type.")
		}
	}
	review := readReview(f)
	in.ReviewOverride = review.Card != reviewedCard(in)
	if in.ReviewOverride && review.Suggested != "" && in.Endpoint.URL == review.Suggested {
		// The form filled it in from another card, and nobody chose it for this one.
		in.Endpoint.URL = ""
		f.values.Set("endpoint.url", "")
		f.values.Del(agents.SuggestedField)
	}
	return in, errors.Join(f.Err(), noRelay)
}

func readReview(f form) agents.Review {
	return agents.Review{Card: f.Text(agents.ReviewedCardField), Suggested: f.Text(agents.SuggestedField)}
}

// reviewedCard names the card that an input fetches. It is empty if the input brings its own.
func reviewedCard(in registry.AgentInput) string {
	if in.CardURL == nil || in.CardJSON != nil && trimTyped(*in.CardJSON) != "" {
		return ""
	}
	return trimTyped(*in.CardURL + " " + *in.RelayID)
}

func readAgentHeaders(f form) *[]credential.Header {
	headers := []credential.Header{}
	for _, row := range f.Rows("headers") {
		headers = append(headers, credential.SplitHeader(credential.Header{Name: row.Text("name"), Value: row.Text("value")}))
	}
	return &headers
}

func readCardDraft(f form) *registry.CardDraft {
	draft := &registry.CardDraft{
		URL: f.Text("buildCard.url"), Dialect: wire.Dialect(f.Text("buildCard.dialect")), Streaming: *f.Bool("buildCard.streaming"),
	}
	for _, row := range f.Rows("buildCard.skills") {
		draft.Skills = append(draft.Skills, registry.SkillDraft{Name: row.Text("name"), Description: row.Text("description")})
	}
	return draft
}
