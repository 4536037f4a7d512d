package guardrail

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"portico/gateway/egress"
	"portico/gateway/fault"
	"portico/gateway/wire/rawjson"
)

// outsidePass asks a judge or a webhook about all the text of a body.
type outsidePass struct {
	rule    *activeRule
	clients clientFor
	ask     func(ctx context.Context, client *http.Client, rule *activeRule, text string, report *Report) (verdict, error)
}

// verdict is what a judge and a webhook both answer.
type verdict struct {
	Allow *bool `json:"allow"`
	// Text is what a webhook wants in place of the text that it was sent. Only a rule that redacts reads it.
	Text *string `json:"text"`
}

func (v verdict) flags() bool { return v.Allow != nil && !*v.Allow }

// rewritten is what a trace says that a webhook found.
const rewritten = "text that the webhook replaced"

func (p *outsidePass) screen(ctx context.Context, body []byte, read reader, report *Report) ([]byte, error) {
	if p.rule.Action == Redact {
		return p.redact(ctx, body, read, report)
	}
	var text excerpt
	doc, err := p.rule.open(body, read, text.addLine, report)
	if err != nil {
		return nil, err
	}
	text.addBody(doc)
	_, err = p.consult(ctx, text.String(), report)
	return body, err
}

// consult gives the text that may go on. A rule that redacts also blocks what is not allowed.
func (p *outsidePass) consult(ctx context.Context, text string, report *Report) (string, error) {
	if text == "" {
		return "", nil
	}
	answer, err := p.decide(ctx, text, report)
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	found := cmp.Or(p.rule.Preset, "not allowed")
	switch p.rule.noteVerdict(err); {
	case err != nil && p.rule.FailOpen:
		report.add(p.rule, passed, noVerdict, 1)
	case err != nil:
		return text, p.failClosed(err, report)
	case answer.flags() && p.rule.Action == Log:
		report.add(p.rule, Log, found, 1)
	case answer.flags():
		report.add(p.rule, Block, found, 1)
		return "", p.rule.blocked(p.rule.Preset)
	case answer.Text != nil:
		return *answer.Text, nil
	}
	return text, nil
}

func (p *outsidePass) decide(ctx context.Context, text string, report *Report) (answer verdict, err error) {
	ctx, cancel := context.WithTimeout(ctx, p.rule.timeout())
	defer cancel()
	target, err := url.Parse(p.rule.checker().address)
	if err != nil {
		return verdict{}, err
	}
	client, err := p.clients(ctx, p.rule, target)
	if err != nil {
		return verdict{}, err
	}
	answer, err = p.ask(ctx, client, p.rule, text, report)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return verdict{}, fmt.Errorf("no answer within %s", p.rule.timeout())
	}
	return answer, err
}

func (p *outsidePass) failClosed(cause error, report *Report) error {
	report.add(p.rule, Block, noVerdict, 1)
	outcome := "the agent was not contacted"
	if p.rule.direction == Response {
		outcome = "the agent was contacted, and its reply withheld"
	}
	return fault.New(fault.GuardrailUnavailable, "The guardrail '%s' (%s) gave no verdict, so %s. Try again shortly.", p.rule.title, p.rule.Kind, outcome).Because(cause)
}

func (p *outsidePass) filters(occasion *Occasion, report *Report) (filters []filter) {
	if p.rule.Action != Log {
		filters = append(filters, &withholder{pass: p, occasion: occasion, report: report})
	}
	if p.rule.Action == Redact {
		return append(filters, &rewriter{pass: p, report: report})
	}
	return append(filters, &batcher{pass: p, report: report})
}

const (
	maxVerdictBytes = 64 << 10
	// maxGrowth leaves room for an answer that repeats the text, with every character escaped.
	maxGrowth = 6
)

// question is what a webhook receives.
type question struct {
	Guardrail string    `json:"guardrail"`
	Direction Direction `json:"direction"`
	Text      string    `json:"text"`
}

func askWebhook(ctx context.Context, client *http.Client, rule *activeRule, text string, _ *Report) (verdict, error) {
	body, err := json.Marshal(question{rule.title, rule.direction, text})
	if err != nil {
		return verdict{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, rule.URL, bytes.NewReader(body))
	if err != nil {
		return verdict{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return verdict{}, egress.Explain(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return verdict{}, fmt.Errorf("the webhook answered HTTP %d", response.StatusCode)
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxVerdictBytes+maxGrowth*int64(len(text))))
	if err != nil {
		return verdict{}, egress.Explain(err)
	}
	return readVerdict(rawjson.WithoutMark(answer), rule.Action == Redact)
}
