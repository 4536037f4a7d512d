// Package guardrails is the part of a form that edits the guardrails of an agent, a folder or a tenant.
package guardrails

import (
	"portico/gateway/credential"
	"portico/gateway/guardrail"
	"portico/gateway/guardrail/detect"
	"portico/web/templates/ui"
)

// The fields of the try box, which are not saved.
const (
	SampleField    = "guardrailSample"
	DirectionField = "guardrailSampleOn"
	// AloneField leaves the inherited guardrails out of a trial.
	AloneField = "guardrailSampleAlone"
)

var kinds = []ui.Option{
	{Value: string(guardrail.PII), Label: "Personal data"},
	{Value: string(guardrail.Secrets), Label: "Secrets"},
	{Value: string(guardrail.Words), Label: "Words"},
	{Value: string(guardrail.Regex), Label: "A pattern"},
	{Value: string(guardrail.Judge), Label: "A model's verdict"},
	{Value: string(guardrail.Webhook), Label: "A webhook's verdict"},
	{Value: string(guardrail.Files), Label: "Unreadable files"},
}

var (
	wholeActions = []ui.Option{{Value: string(guardrail.Block), Label: "Block"}, {Value: string(guardrail.Log), Label: "Log only"}}
	textActions  = append([]ui.Option{{Value: string(guardrail.Redact), Label: "Redact"}}, wholeActions...)
)

var directions = []ui.Option{
	{Label: "Both ways"},
	{Value: string(guardrail.Request), Label: "Requests"},
	{Value: string(guardrail.Response), Label: "Replies"},
}

var sampleDirections = []ui.Option{
	{Value: string(guardrail.Request), Label: "As a request"},
	{Value: string(guardrail.Response), Label: "As a reply"},
}

var entities = []ui.Option{
	{Value: detect.Email, Label: "E-mail address"},
	{Value: detect.Phone, Label: "Phone number"},
	{Value: detect.CreditCard, Label: "Credit card"},
	{Value: detect.IBAN, Label: "IBAN"},
	{Value: detect.USSSN, Label: "US social security number"},
	{Value: detect.IPAddress, Label: "IP address"},
}

var presets = []ui.Option{
	{Label: "None"},
	{Value: guardrail.PromptInjection, Label: "Prompt injection"},
	{Value: guardrail.HarmfulContent, Label: "Harmful content"},
}

// kindsThat lists the kinds that can, or cannot, redact.
func kindsThat(redact bool) (names []string) {
	for _, kind := range guardrail.Kinds() {
		if kind.Redacts() == redact {
			names = append(names, string(kind))
		}
	}
	return names
}

func direction(rule guardrail.Rule) string {
	if len(rule.On) == 1 {
		return string(rule.On[0])
	}
	return ""
}

func chosenEntities(rule guardrail.Rule) []string {
	if len(rule.Entities) == 0 {
		return detect.PIIEntities()
	}
	return rule.Entities
}

// connectionOptions keeps a connection that the editor cannot see, so that saving does not drop it.
func connectionOptions(offers []credential.Offer, current string) []ui.Option {
	options := []ui.Option{{Label: "None"}}
	for _, offer := range offers {
		options = append(options, ui.Option{Value: offer.ID, Label: offer.Name + " · " + offer.Origin})
	}
	return ui.Keeping(options, current, "The current connection")
}
