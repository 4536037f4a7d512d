package guardrail

import "context"

const (
	// batchText is how much new text of a stream makes one question to a judge or a webhook.
	batchText = 1 << 10
	// batchMargin is the end of an allowed text that waits for the next question, as it may be half of something.
	batchMargin = 128
	// batchBytes bounds the events that wait, however little text they hold.
	batchBytes = 1 << 20
)

// batcher applies a judge or a webhook to a stream. Events wait until their
// text has been allowed, and each question repeats the end of the one before.
type batcher struct {
	pass   *outsidePass
	report *Report
	events eventReader
	text   excerpt
	// repeated is how much of text was asked about before.
	repeated int
	// said counts the bytes in the stream's text parts, and closed those of texts that have ended.
	said, closed int
	waiting      []batched
	size         int
}

type batched struct {
	event []byte
	// said is the batcher's count after this event.
	said    int
	hasText bool
}

func (b *batcher) push(ctx context.Context, event []byte) (out [][]byte, err error) {
	doc, err := b.pass.rule.open(event, b.events.read, b.text.addLine, b.report)
	if err != nil {
		return nil, err
	}
	b.text.addEvent(doc)
	said := doc.agentsTextLength()
	b.said += said
	if b.pass.rule.Action == Log {
		out = [][]byte{event}
	} else {
		b.waiting, b.size = append(b.waiting, batched{event, b.said, said > 0}), b.size+len(event)
	}
	ended := doc.endsTurn || (doc.lastChunk && (doc.appends || said >= batchText))
	if fresh := b.text.length() - b.repeated; fresh > 0 && fresh < batchText && b.size < batchBytes && !ended {
		return out, nil
	}
	if (ended && !doc.failed) || b.size-b.largest() >= batchBytes {
		b.closed = b.said
	}
	allowed, err := b.release(ctx, doc.failed)
	return append(out, allowed...), err
}

func (b *batcher) largest() (size int) {
	if b.size >= batchBytes {
		for _, w := range b.waiting {
			size = max(size, len(w.event))
		}
	}
	return size
}

func (b *batcher) flush(ctx context.Context, finished bool) ([][]byte, error) {
	if finished {
		b.closed = b.said
	}
	return b.release(ctx, !finished)
}

// release asks about the new text. The events with its open end go on waiting or, if it was cut off, are dropped.
func (b *batcher) release(ctx context.Context, cutOff bool) (allowed [][]byte, err error) {
	if b.text.length() > b.repeated {
		if _, err := b.pass.consult(ctx, b.text.String(), b.report); err != nil {
			return nil, err
		}
		b.text.keepEnd()
		b.repeated = b.text.length()
	}
	for ; len(b.waiting) > 0; b.waiting = b.waiting[1:] {
		w := b.waiting[0]
		if open := w.hasText && w.said > max(b.closed, b.said-batchMargin); !open {
			allowed = append(allowed, w.event)
		} else if !cutOff {
			break
		}
		b.waiting[0], b.size = batched{}, b.size-len(w.event)
	}
	return allowed, nil
}
