package limit

import (
	"bytes"
	"context"
	"errors"
	"io"
)

// Read reads a whole body within the limit and the budget. Its length is negative
// if unknown. A reply waits for room, and a request does not.
func (s *Share) Read(ctx context.Context, source io.Reader, length, limit int64) ([]byte, error) {
	if length > limit {
		return nil, ErrTooLarge
	}
	if length < 0 {
		return s.readGrowing(ctx, source, limit)
	}
	if err := s.cover(ctx, length); err != nil {
		return nil, err
	}
	body := make([]byte, length)
	_, err := io.ReadFull(source, body)
	return body, err
}

func (s *Share) cover(ctx context.Context, size int64) error {
	if s.agent.quarter == agentReplies {
		return s.Await(ctx, size, s)
	}
	return s.Grow(size, s)
}

// readGrowing gathers pieces and joins them, which takes the body's size twice
// for a moment. Pieces of one size leave no gaps in the heap, as a growing buffer does.
func (s *Share) readGrowing(ctx context.Context, source io.Reader, limit int64) ([]byte, error) {
	metered := &Meter{ctx: ctx, source: io.LimitReader(source, limit+1), share: s, copies: 2}
	var pieces [][]byte
	for piece := make([]byte, 0, 2<<10); ; {
		if len(piece) == cap(piece) {
			pieces, piece = append(pieces, piece), make([]byte, 0, SmallBody)
		}
		n, err := metered.Read(piece[len(piece):cap(piece)])
		switch piece = piece[:len(piece)+n]; {
		case metered.pending > limit:
			return nil, ErrTooLarge
		case errors.Is(err, io.EOF) && len(pieces) == 0:
			return piece, nil
		case errors.Is(err, io.EOF):
			defer s.Shrink(metered.pending)
			return bytes.Join(append(pieces, piece), nil), nil
		case err != nil:
			return nil, err
		}
	}
}

// Meter charges what is read through it to a share.
type Meter struct {
	ctx             context.Context
	source          io.Reader
	share           *Share
	copies, pending int64
}

// Meter is for a stream, whose reader calls Reset after each event.
func (s *Share) Meter(ctx context.Context, source io.Reader) *Meter {
	return &Meter{ctx: ctx, source: source, share: s, copies: 1}
}

func (m *Meter) Read(into []byte) (int, error) {
	if m.pending > SmallBody {
		if err := m.share.cover(m.ctx, m.copies*m.pending); err != nil {
			return 0, err
		}
	}
	n, err := m.source.Read(into)
	m.pending += int64(n)
	return n, err
}

// Reset says that what was read is no longer held.
func (m *Meter) Reset() {
	m.pending = 0
	m.share.Release()
}
