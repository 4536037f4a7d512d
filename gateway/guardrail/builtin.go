package guardrail

import (
	"context"
	"slices"

	"portico/gateway/guardrail/detect"
)

// maxKeyedText is the longest value whose key can say what it is.
const maxKeyedText = 128

// builtinPass applies rules that need nothing outside the process. Each sees
// the text as the one before left it.
type builtinPass []*activeRule

func (p builtinPass) screen(_ context.Context, body []byte, read reader, report *Report) ([]byte, error) {
	doc, err := p.open(body, read, report)
	if err != nil {
		return nil, err
	}
	passages := inReadingOrder(doc.passages)
	for _, rule := range p {
		if err := rule.screenPassages(passages, report); err != nil {
			return nil, err
		}
	}
	return doc.render(), nil
}

// open reads a body and screens all of it but its passages, which a stream treats differently.
func (p builtinPass) open(body []byte, read reader, report *Report) (*document, error) {
	var refusal error
	doc, err := p[0].open(body, read, func(key, text []byte, where place) []byte {
		for _, rule := range p {
			if refusal == nil {
				text, refusal = rule.screenText(key, text, where, report)
			}
		}
		return text
	}, report)
	if err != nil {
		return nil, err
	}
	for _, rule := range p {
		if refusal == nil && rule.Kind == Files && doc.unreadFiles > 0 {
			report.add(rule, rule.Action, unreadFile, doc.unreadFiles)
			refusal = rule.refusal(unreadFile)
		}
	}
	return doc, refusal
}

func (r *activeRule) screenText(key, text []byte, where place, report *Report) ([]byte, error) {
	if r.scanner == nil {
		return text, nil
	}
	found := r.find(key, text)
	if err := r.act(found, where, report); err != nil || len(found) == 0 || r.Action != Redact {
		return text, err
	}
	return redacted(text, found), nil
}

// find reads a short value after its key, as in "phone: 4155552671" or "version: 1.2.3.4".
func (r *activeRule) find(key, text []byte) (found []detect.Span) {
	if len(key) == 0 || len(text) > maxKeyedText || (r.Kind != PII && r.Kind != Secrets) {
		found, _ = r.scanner.Scan(text, 0, true)
		return found
	}
	keyed := slices.Concat(key[max(0, len(key)-detect.Lookbehind):], []byte(": "), text)
	offset := len(keyed) - len(text)
	spans, _ := r.scanner.Scan(keyed, 0, true)
	for _, span := range spans {
		if span.End > offset {
			found = append(found, detect.Span{Start: max(0, span.Start-offset), End: span.End - offset, Entity: span.Entity})
		}
	}
	return found
}

func (p builtinPass) filters(occasion *Occasion, report *Report) (filters []filter) {
	for _, rule := range p {
		if rule.Action == Block {
			filters = append(filters, &withholder{pass: builtinPass{rule}, occasion: occasion, report: report})
		}
		filters = append(filters, &holdback{joiner: newJoiner(rule), report: report})
	}
	return filters
}
