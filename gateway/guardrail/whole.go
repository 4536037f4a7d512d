package guardrail

// noteDigits is how many digits may end a status message of a running task, as in "Read 1500".
const noteDigits = 4

// screenPassages reads the parts of a whole body as a stream of them is read,
// since an agent stores what it streamed as one part, message or artifact a chunk.
func (r *activeRule) screenPassages(passages []*passage, report *Report) (err error) {
	if r.scanner == nil {
		return nil
	}
	for len(passages) > 0 && err == nil {
		n := 1
		for n < len(passages) && passages[n].task == passages[0].task {
			n++
		}
		err, passages = r.screenTask(passages[:n], report), passages[n:]
	}
	return err
}

func (r *activeRule) screenTask(passages []*passage, report *Report) (err error) {
	growing := passages[0].growing && r.Action != Log && r.direction == Response
	if parts := passages[0].parts; len(passages) == 1 && len(parts) == 1 && !growing {
		parts[0].text, err = r.screenText(nil, parts[0].text, parts[0].where(), report)
		return err
	}
	j, pieces, shown := newJoiner(r), map[*part]*piece{}, map[*piece]int{}
	for _, p := range passages {
		var own *lane
		if growing && p.source == fromArtifact {
			own = j.newLane()
		}
		for i, piece := range j.add(p, own, false) {
			pieces[p.parts[i]], shown[piece] = piece, piece.size
		}
		if own != nil {
			own.trim(shown, 0)
		}
	}
	for _, l := range j.shared() {
		if growing {
			l.trim(shown, noteDigits)
		}
		l.close()
	}
	for _, p := range passages {
		for _, part := range p.parts {
			piece := pieces[part]
			part.text = piece.take(piece.pastMarks(shown[piece]), r, report)
		}
	}
	if j.first != nil {
		return r.refusal(j.first.entity)
	}
	return nil
}

// trim ends a text that is still growing, and leaves out an end that may be the first
// half of a match, as a stream holds it back. A later reply has it, or its placeholder.
func (l *lane) trim(shown map[*piece]int, maxDigits int) {
	if l.flows {
		maxDigits = 0
	}
	if !l.rule.slight(l.held(), maxDigits) {
		for _, s := range l.slots {
			shown[s.piece] = max(0, min(shown[s.piece], s.decided()))
		}
	}
	l.close()
}

// pastMarks moves an offset to the end of the last match, whose placeholder can be shown.
func (p *piece) pastMarks(offset int) int {
	for _, m := range p.marks {
		offset = max(offset, m.end)
	}
	return offset
}
