package guardrail

import (
	"bytes"
	"context"
	"slices"
)

// rewriter applies a webhook that redacts to a stream. Events wait as for a [batcher], and
// those that hold the last of the text wait on, to be asked about again with what follows.
type rewriter struct {
	pass    *outsidePass
	report  *Report
	events  eventReader
	waiting []*sheet
	// size is that of the waiting events, said that of their passages, and asked what said was after a question.
	size, said, asked int
}

func (r *rewriter) push(ctx context.Context, event []byte) ([][]byte, error) {
	s, err := r.pass.openSheet(event, r.events.read, r.report)
	if err != nil {
		return nil, err
	}
	said := s.doc.agentsTextLength()
	r.waiting, r.size, r.said = append(r.waiting, s), r.size+len(event), r.said+said
	switch doc := s.doc; {
	case doc.failed:
		return r.flush(ctx, false)
	case doc.endsTurn, r.said == 0, r.size-len(event) >= batchBytes, doc.lastChunk && r.holdsOnlyArtifactOf(s):
		return r.flush(ctx, true)
	case r.said < r.asked+max(batchText, r.asked): // The step grows, so that a text held for long is not asked about often.
		return nil, nil
	}
	return r.releaseHead(ctx)
}

// holdsOnlyArtifactOf reports whether a last chunk ends all the text that waits.
func (r *rewriter) holdsOnlyArtifactOf(last *sheet) bool {
	return last.doc.appends && !slices.ContainsFunc(r.waiting, func(s *sheet) bool {
		return s.doc.agentsTextLength() > 0 && !bytes.Equal(s.doc.chunkOf, last.doc.chunkOf)
	})
}

// tail is the index of the first event with the end of the text, or of an artifact that is still growing.
func (r *rewriter) tail() int {
	first, after, growing := len(r.waiting), 0, map[string]int{}
	for i, s := range slices.Backward(r.waiting) {
		said, id := s.doc.agentsTextLength(), string(s.doc.chunkOf)
		if s.doc.appends && s.doc.lastChunk {
			growing[id] = batchMargin
		}
		grown, grows := growing[id]
		if grows = grows || s.doc.appends; said > 0 && (after < batchMargin || grows && grown < batchMargin) {
			first = i
		}
		if after += said; grows {
			growing[id] += said
		}
	}
	return first
}

// releaseHead sends the events before the tail, unless the webhook has changed the tail too: a match
// may then go on in the next event, and all waits as it came, so that the webhook sees the match whole.
func (r *rewriter) releaseHead(ctx context.Context) ([][]byte, error) {
	tail := r.tail()
	if r.asked = r.said; tail == 0 {
		return nil, nil
	}
	changed, err := r.pass.redactSheets(ctx, r.waiting, r.report)
	if err != nil {
		return nil, err
	}
	var head []*sheet
	if !slices.ContainsFunc(r.waiting[tail:], (*sheet).passagesChanged) {
		head, r.waiting = r.waiting[:tail], r.waiting[tail:]
	}
	r.size, r.said = 0, 0
	for i, s := range r.waiting {
		if r.waiting[i], err = r.pass.openSheet(s.body, s.read, &Report{}); err != nil {
			return nil, err
		}
		r.size, r.said = r.size+len(s.body), r.said+r.waiting[i].doc.agentsTextLength()
	}
	r.asked = r.said
	return r.render(head, changed)
}

// flush sends all that waits but, if the text was cut off, the events with its open end.
func (r *rewriter) flush(ctx context.Context, finished bool) ([][]byte, error) {
	var sent []*sheet
	tail := r.tail()
	for i, s := range r.waiting {
		if finished || i < tail || s.doc.agentsTextLength() == 0 {
			sent = append(sent, s)
		}
	}
	changed, err := r.pass.redactSheets(ctx, r.waiting, r.report)
	if r.waiting, r.size, r.said, r.asked = nil, 0, 0, 0; err != nil {
		return nil, err
	}
	return r.render(sent, changed)
}

func (r *rewriter) render(sheets []*sheet, changed bool) (events [][]byte, err error) {
	if changed && len(sheets) > 0 {
		r.report.add(r.pass.rule, Redact, rewritten, 1)
	}
	events = make([][]byte, len(sheets))
	for i, s := range sheets {
		if events[i] = s.body; changed {
			if events[i], err = s.render(); err != nil {
				return nil, err
			}
		}
	}
	return events, nil
}

func (s *sheet) passagesChanged() bool {
	changed := func(p *passage) bool { return slices.ContainsFunc(p.parts, (*part).changed) }
	return slices.ContainsFunc(s.doc.passages, changed)
}
