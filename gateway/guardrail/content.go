package guardrail

import (
	"bytes"
	"fmt"
)

// content reads a value of free form: every key, string and number in it.
func (w *walker) content(where place) { w.contentUnder(nil, where) }

func (w *walker) contentUnder(key []byte, where place) {
	switch w.Peek() {
	case '{':
		var renamed map[string]int
		for w.Token(); w.More(); {
			w.contentMember(w.value(), where, &renamed)
		}
	case '[':
		for w.Token(); w.More(); {
			w.contentUnder(key, where)
		}
	case '"', '0':
		t := w.value()
		if text, changed := w.show(key, t.text(), where); changed {
			w.edits = append(w.edits, edit{t.start, t.end(), quote(text)})
		}
	default:
		w.value()
	}
}

// contentMember numbers keys that become the same placeholder, so that no value is lost.
func (w *walker) contentMember(key token, where place, renamed *map[string]int) {
	name := key.text()
	if string(name) == "data" { // 0.3 REST wraps a data part's object in this key
		w.content(where)
		return
	}
	if text, changed := w.show(nil, name, where); changed {
		if *renamed == nil {
			*renamed = map[string]int{}
		}
		(*renamed)[string(text)]++
		if n := (*renamed)[string(text)]; n > 1 {
			text = fmt.Appendf(text, " %d", n)
		}
		w.edits = append(w.edits, edit{key.start, key.end(), quote(text)})
	}
	w.contentUnder(name, where)
}

func (w *walker) show(key, text []byte, where place) (shown []byte, changed bool) {
	if len(text) == 0 {
		return text, false
	}
	w.read |= where
	shown = w.visit(key, text, where)
	return shown, !bytes.Equal(shown, text)
}
