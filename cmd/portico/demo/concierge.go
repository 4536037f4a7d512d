package demo

import (
	"context"
	"net/http"

	"portico/gateway/hosted"
)

const conciergeInstructions = `You are the concierge of a demo, and you are talking to {guest}.
When they tell you their name, keep it in the variable guest with {@TOOL: set_variable}.
Pass what they want shouted to {@TOOL: shout}, and anything else to {@TOOL: echo}. Tell them what the agent answered.
When they say goodbye, use {@TOOL: end_conversation}.`

// deployConcierge deploys a hosted agent that delegates to the samples, and returns its URL.
func (d *demo) deployConcierge(ctx context.Context) (url string, err error) {
	origin, err := d.listen(ctx, func(string) http.Handler { return http.HandlerFunc(standIn) })
	if err != nil {
		return "", err
	}
	agent, err := d.Hosted.SaveAgent(ctx, d.admin, d.folderKey, "", func(spec *hosted.Spec) error {
		spec.Definition = hosted.Definition{
			Name:         "Concierge",
			Description:  "Delegates to the sample agents. It runs on a rule-based stand-in, not a language model, so it needs no API key.",
			Instructions: conciergeInstructions,
			Model:        hosted.Model{BaseURL: origin + "/v1", Name: "rule-based-stand-in"},
			Variables:    hosted.Variables{"guest": []byte(`"a guest"`)},
			Tools:        []hosted.Tool{{Agent: "echo"}, {Agent: "shout"}},
		}
		spec.CaptureContent = true
		return nil
	})
	return agent.URL, err
}
