package guardrail

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"portico/gateway/each"
)

var errLinesLost = errors.New("its text has another number of lines than it was sent")

// A run is strings that read as one text, such as the chunks of an artifact. Redacting changes them in place.
type run []*[]byte

func (r run) text() string {
	var text []byte
	for _, chunk := range r {
		text = append(text, *chunk...)
	}
	return string(text)
}

// asked is the text as JSON can carry it: a file's chunk may end inside a character.
func (r run) asked() string { return strings.ToValidUTF8(r.text(), "\uFFFD") }

// become spreads a new text over the strings. What is unchanged stays in its own, and a replacement
// goes where the replaced text began. Joined, they always give exactly the new text.
func (r run) become(next string) {
	was := r.text()
	edits := []udiff.Edit{{End: len(was), New: next}}
	if len(r) > 1 && utf8.ValidString(was) {
		edits = udiff.Strings(was, next)
	}
	from, end := 0, 0
	for i, chunk := range r {
		end += len(*chunk)
		text := []byte{}
		for ; len(edits) > 0 && (edits[0].Start < end || i == len(r)-1); edits = edits[1:] {
			text, from = append(append(text, was[from:edits[0].Start]...), edits[0].New...), edits[0].End
		}
		if from < end {
			text, from = append(text, was[from:end]...), end
		}
		*chunk = text
	}
}

// sheet is a body whose every string can be rewritten.
type sheet struct {
	body []byte
	read reader
	doc  *document
	// values are the strings outside its passages, in the order in which they are read.
	values [][]byte
}

func (p *outsidePass) openSheet(body []byte, read reader, report *Report) (s *sheet, err error) {
	s = &sheet{body: body, read: read}
	s.doc, err = p.rule.open(body, read, func(_, text []byte, _ place) []byte {
		s.values = append(s.values, bytes.Clone(text))
		return text
	}, report)
	return s, err
}

// render reads the body again, as a value can only be replaced while it is visited.
func (s *sheet) render() ([]byte, error) {
	values := s.values
	doc, err := s.read(s.body, func(_, text []byte, _ place) []byte {
		if len(values) > 0 {
			text, values = values[0], values[1:]
		}
		return text
	})
	if err != nil {
		return nil, err
	}
	s.doc.edits = doc.edits
	return s.doc.render(), nil
}

// runsOf groups the passages of sheets into texts. Chunks that are said to belong together always join. With
// loosely, so does all that an agent says in one way, as it may send each token as a message or an artifact.
func runsOf(sheets []*sheet, loosely bool) (runs []run) {
	type key struct {
		thread
		task int
	}
	open := map[key]int{}
	for _, s := range sheets {
		for _, p := range inReadingOrder(s.doc.passages) {
			if p.isUsers() {
				clear(open)
			}
			for i, part := range p.parts {
				k := key{threadOf(p, part), p.task}
				continues := i > 0 && p.source != fromMessage || s.doc.appends && p.source == fromArtifact
				if k.answer = false; loosely {
					k.artifactID, continues = "", true
				}
				at, known := open[k]
				if !known || !continues {
					at, runs = len(runs), append(runs, nil)
				}
				open[k], runs[at] = at, append(runs[at], &part.text)
			}
			if p.isUsers() {
				clear(open)
			}
		}
	}
	return runs
}

// redactSheets has the webhook read the sheets' text joined, if that reads otherwise, and then each text by itself.
func (p *outsidePass) redactSheets(ctx context.Context, sheets []*sheet, report *Report) (changed bool, err error) {
	runs := runsOf(sheets, false)
	if joined := runsOf(sheets, true); len(joined) < len(runs) {
		joined = slices.DeleteFunc(joined, func(r run) bool { return len(r) == 1 })
		if changed, err = p.redactRuns(ctx, joined, report); err != nil {
			return false, err
		}
	}
	for _, s := range sheets {
		for i := range s.values {
			runs = append(runs, run{&s.values[i]})
		}
	}
	more, err := p.redactRuns(ctx, runs, report)
	return changed || more, err
}

// redactRuns asks about all the runs at once, each on lines of its own. If the answer has
// lost or gained lines, it cannot be taken apart again, and each half is asked about instead.
func (p *outsidePass) redactRuns(ctx context.Context, runs []run, report *Report) (changed bool, err error) {
	runs = slices.DeleteFunc(runs, func(r run) bool { return r.text() == "" })
	for waiting, questions := [][]run{runs}, 0; len(waiting) > 0; questions++ {
		if questions == maxQuestions { // Even with failOpen: the webhook has answered, and found something.
			return false, p.failClosed(errLinesLost, report)
		}
		runs, waiting = waiting[0], waiting[1:]
		texts := each.Map(runs, run.asked)
		answer, err := p.consult(ctx, strings.Join(texts, "\n"), report)
		if err != nil {
			return false, err
		}
		answers, fits := splitLike(answer, texts)
		if !fits {
			waiting = append(waiting, runs[:len(runs)/2], runs[len(runs)/2:])
		}
		for i, text := range answers {
			if text != texts[i] {
				runs[i].become(text)
				changed = true
			}
		}
	}
	return changed, nil
}

// splitLike cuts an answer into as many texts as were joined for its question, each of as many lines.
func splitLike(answer string, texts []string) (answers []string, fits bool) {
	if len(texts) <= 1 {
		return []string{answer}[:len(texts)], true
	}
	lines := strings.Split(answer, "\n")
	for _, text := range texts {
		count := strings.Count(text, "\n") + 1
		if count > len(lines) {
			return nil, false
		}
		answers, lines = append(answers, strings.Join(lines[:count], "\n")), lines[count:]
	}
	if len(lines) > 0 {
		return nil, false
	}
	return answers, true
}

// redact applies a webhook that answers with text to a whole body.
func (p *outsidePass) redact(ctx context.Context, body []byte, read reader, report *Report) ([]byte, error) {
	s, err := p.openSheet(body, read, report)
	if err != nil {
		return nil, err
	}
	if changed, err := p.redactSheets(ctx, []*sheet{s}, report); !changed || err != nil {
		return body, err
	}
	report.add(p.rule, Redact, rewritten, 1)
	return s.render()
}
