package guardrail

import (
	"bytes"
	"slices"
	"strings"
)

// seamText is how much on each side of a seam a judge or a webhook sees joined.
const seamText = 256

// excerpt is text for a judge or a webhook: what was said, then each thread that
// reads otherwise by itself, then every other string on a line.
type excerpt struct {
	said, others []byte
	threads      []*threadText
}

type threadText struct {
	thread
	task int
	text []byte
	// fresh is set if it has grown since the last question.
	fresh bool
}

func (e *excerpt) addLine(_, text []byte, _ place) []byte {
	e.others = append(append(e.others, '\n'), text...)
	return text
}

// addBody starts a line for each text, and joins the chunks of one.
func (e *excerpt) addBody(doc *document) {
	for _, p := range inReadingOrder(doc.passages) {
		for i, part := range p.parts {
			e.say(part.text, i == 0 || p.source == fromMessage)
		}
		if p.task == 0 {
			continue
		}
		// A task may have stored each token as an artifact, or the last as its status.
		text := p.text()
		if len(text) > 2*seamText {
			text = slices.Concat(text[:seamText], []byte("\n"), text[len(text)-seamText:])
		}
		if p.isUsers() {
			e.extend(thread{carrier: byStatus}, p.task, []byte("\n"))
		} else {
			e.extend(thread{carrier: threadOf(p, p.parts[0]).carrier}, p.task, text)
		}
	}
}

// addEvent joins an event's text to the text before, unless it says that again.
func (e *excerpt) addEvent(doc *document) {
	for _, p := range inReadingOrder(doc.passages) {
		text := p.text()
		if p.isUsers() {
			e.say(append(slices.Clip(text), '\n'), true)
			continue
		}
		end := e.said[max(0, len(e.said)-seamText):]
		repeats := len(text) > maxTokenText && len(end) > 0 && (bytes.HasSuffix(text, end) || bytes.HasSuffix(end, text))
		for i, part := range p.parts {
			e.say(part.text, (i == 0 && repeats && !doc.appends) || (i > 0 && p.source == fromMessage))
		}
		own := threadOf(p, p.parts[0])
		if own.answer = false; own.artifactID != "" && len(own.artifactID) <= maxIDBytes {
			e.extend(own, 0, text)
		}
		for _, part := range p.parts {
			e.extend(thread{carrier: threadOf(p, part).carrier}, 0, part.text)
		}
	}
}

func (e *excerpt) say(text []byte, onNewLine bool) {
	if onNewLine && len(e.said) > 0 {
		e.said = append(e.said, '\n')
	}
	e.said = append(e.said, text...)
}

func (e *excerpt) extend(of thread, task int, text []byte) {
	recent := e.threads[max(0, len(e.threads)-maxOpenLanes):]
	at := slices.IndexFunc(recent, func(t *threadText) bool { return t.thread == of && t.task == task })
	if at < 0 {
		e.threads = append(e.threads, &threadText{of, task, bytes.Clone(text), true})
		return
	}
	recent[at].text, recent[at].fresh = append(recent[at].text, text...), true
}

// keepEnd forgets all but what the next question repeats.
func (e *excerpt) keepEnd() {
	end := func(text []byte, size int) []byte { return bytes.Clone(text[max(0, len(text)-size):]) }
	e.said, e.others = end(e.said, batchText), nil
	e.threads = slices.Clone(e.threads[max(0, len(e.threads)-maxOpenLanes):])
	for _, t := range e.threads {
		t.text, t.fresh = end(t.text, seamText), false
	}
}

func (e *excerpt) length() int { return len(e.said) + len(e.others) }

func (e *excerpt) String() string {
	text := slices.Clip(e.said)
	for _, t := range e.threads {
		for line := range bytes.Lines(t.text) {
			if line = bytes.TrimSuffix(line, []byte("\n")); t.fresh && !containsNear(text, line) {
				text = append(append(text, '\n'), line...)
			}
		}
	}
	return strings.TrimPrefix(strings.ToValidUTF8(string(text)+string(e.others), ""), "\n")
}

// containsNear searches only a text's end, so that many lines take linear time. A miss only repeats a line.
func containsNear(text, line []byte) bool {
	return bytes.Contains(text[max(0, len(text)-len(line)-16*batchText):], line)
}
