package guardrail

import (
	"bytes"
	"cmp"
)

// scope says where in A2A's structure the walker is.
type scope struct {
	source source
	// passage is set inside a part.
	passage *passage
	// nested is set below the top object, and inner inside a message, an artifact, a status or an error.
	nested, inner bool
	// isItem is set in a message of a history or a status, and in an artifact.
	isItem bool
	// stray is where text counts that stands in no known place.
	stray place
}

func (s scope) within(from source) scope {
	return scope{source: from, nested: true, inner: true, stray: s.stray}
}

func (s scope) item(from source) scope {
	s = s.within(from)
	s.isItem = from != fromMessage
	return s
}

// structure reads one of A2A's own objects, or a list of them. Anything else there is content.
func (w *walker) structure(in scope) {
	switch w.Peek() {
	case '{':
		w.object(in)
	case '[':
		for w.Token(); w.More(); {
			w.structure(in)
		}
	default:
		w.content(cmp.Or(in.stray, inOther))
	}
}

func (w *walker) object(in scope) {
	own, self := passage{source: in.source}, item{source: in.source}
	var renamed map[string]int
	var hasID, hasStatus bool
	passages, items := len(w.passages), len(w.items)
	w.Token()
	self.start = w.Offset() - 1
	for w.More() {
		key := w.value()
		m := meaningOf(key.text())
		hasID, hasStatus = hasID || m == keyID, hasStatus || m == keyStatus
		switch {
		case m == keyParts || m == keyContent:
			self.partsKey = key.json
			w.textParts(in, &own)
		case m == keyUnknown:
			w.contentMember(key, cmp.Or(in.stray, inOther), &renamed)
			w.noteValue(key, in)
		case w.protocolMember(m, in, &own):
			if in.isItem && w.OK() {
				self.kept = append(self.kept, w.raw[key.start:w.Offset()])
			}
		case in.passage != nil:
			w.partMember(m, in)
		default:
			if w.member(m, in); m == keyMetadata {
				w.noteValue(key, in)
			}
		}
	}
	w.keep(own)
	if in.isItem {
		self.end, self.role = w.Offset(), own.role
		w.items = append(w.items[:items], new(self))
	}
	if hasStatus && !in.inner {
		w.endStatusHolder(hasID, w.passages[passages:], w.items[items:])
	}
}

// noteValue keeps the place of the free-form value that was just read.
func (w *walker) noteValue(key token, in scope) {
	if w.OK() && !in.isItem && in.passage == nil {
		value := bytes.TrimLeft(w.raw[key.end():w.Offset()], ": \t\r\n")
		w.items = append(w.items, &item{start: w.Offset() - len(value), end: w.Offset()})
	}
}

// endStatusHolder tells what was in a task or a status update about its state.
func (w *walker) endStatusHolder(isTask bool, passages []*passage, items []*item) {
	for _, p := range passages {
		p.answer = p.source == fromStatus && !w.running
	}
	if !isTask {
		return
	}
	w.tasks++
	for _, p := range passages {
		p.task, p.growing = w.tasks, w.running
	}
	for _, i := range items {
		i.task, i.running = w.tasks, w.running
	}
}

func (w *walker) textParts(in scope, own *passage) {
	parts := in.within(in.source)
	parts.passage = own
	w.structure(parts)
}

// keep joins one speaker's messages in a history, which is how an agent stores
// a text that it streamed as status messages.
func (w *walker) keep(p passage) {
	if len(p.parts) == 0 {
		return
	}
	if n := len(w.passages); n > 0 && p.source == fromHistory {
		if last := w.passages[n-1]; last.source == fromHistory && last.task == 0 && bytes.Equal(last.role, p.role) {
			last.parts = append(last.parts, p.parts...)
			return
		}
	}
	w.passages = append(w.passages, new(p))
}

func (w *walker) member(m meaning, in scope) {
	switch {
	case m == keyEnvelope:
		in.nested = true
		w.structure(in)
	case m == keyMessage:
		w.structure(in.item(in.source))
	case m == keyStatus && w.Peek() == '{':
		w.structure(in.within(fromStatus))
	case m == keyHistory:
		w.structure(in.item(fromHistory))
	case m == keyArtifact:
		w.structure(in.item(fromArtifact))
	case m == keyError:
		w.endsTurn, w.failed, in.stray = true, true, inError
		w.structure(in.within(fromMessage))
	case m == keyMetadata:
		w.content(inMetadata)
	case w.isSetting(m, in):
		w.value()
	default:
		w.content(cmp.Or(in.stray, inOther))
	}
}

// isSetting knows the keys that are the protocol's only in some places, or with some values.
func (w *walker) isSetting(m meaning, in scope) bool {
	switch m {
	case keySettings, keyLink: // 1.0 puts a push URL and its token at the top
		return !in.inner
	case keyStatus:
		return w.Peek() == '"'
	case keyCode:
		return w.Peek() == '0'
	case keyLabel: // 0.3 REST writes ids as names
		return !in.inner && bytes.HasPrefix(bytes.TrimLeft(w.raw[w.Offset():], ": \t\r\n"), []byte(`"tasks/`))
	default:
		return false
	}
}

func (w *walker) partMember(m meaning, in scope) {
	isString := w.Peek() == '"'
	if m != keyText && m != keyMetadata {
		in.passage.mixed = true
	}
	switch {
	case m == keyText && isString:
		w.textPart(in.passage)
	case m == keyData:
		w.hasData = true
		w.content(inData)
	case m == keyMetadata:
		w.content(inMetadata)
	case m == keyFile:
		w.structure(in)
	case (m == keyBytes || m == keyProtoBytes) && w.Peek() != 'n':
		w.inlineFile(in.passage, w.value(), m == keyProtoBytes)
	case m == keyLink && isString:
		w.unreadFiles++
		w.content(inOther)
	default:
		w.content(inOther)
	}
}

func (w *walker) textPart(p *passage) {
	t := w.value()
	text := t.text()
	// Half a surrogate pair reads as U+FFFD, and would be lost if the string were written anew.
	p.mixed = p.mixed || bytes.Contains(text, []byte("\uFFFD"))
	w.addPart(p, &part{start: t.start, end: t.end(), original: text, text: text})
}

func (w *walker) addPart(p *passage, added *part) {
	if w.parts++; w.parts > maxParts {
		w.Fail(errManyParts)
	}
	w.read |= added.where()
	p.parts = append(p.parts, added)
}
