package trace

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"net/http"

	"go.opentelemetry.io/otel/propagation"
	oteltrace "go.opentelemetry.io/otel/trace"
)

// NewSpan continues the trace that a caller's traceparent names, or starts one.
func NewSpan(header http.Header) SpanContext {
	if header["Traceparent"] != nil { // The usual call has none, and is spared the propagator's allocations.
		ctx := propagation.TraceContext{}.Extract(context.Background(), propagation.HeaderCarrier(header))
		if parent := oteltrace.SpanContextFromContext(ctx); parent.IsValid() {
			return SpanContext{TraceID: parent.TraceID(), SpanID: parent.SpanID(), Sampled: parent.IsSampled()}.Child()
		}
	}
	root := SpanContext{Sampled: true}
	randomize(root.TraceID[:8])
	randomize(root.TraceID[8:])
	return root.Child()
}

// Child is a new span under this one.
func (s SpanContext) Child() SpanContext {
	s.ParentSpanID = s.SpanID
	randomize(s.SpanID[:])
	return s
}

// Inject names the span in a request's traceparent.
func (s SpanContext) Inject(header http.Header) {
	propagation.TraceContext{}.Inject(s.asParent(context.Background(), s.SpanID), propagation.HeaderCarrier(header))
}

// asParent gives a context in which a span of this trace is the current one.
func (s SpanContext) asParent(ctx context.Context, id oteltrace.SpanID) context.Context {
	return oteltrace.ContextWithSpanContext(ctx, oteltrace.NewSpanContext(oteltrace.SpanContextConfig{
		TraceID: s.TraceID, SpanID: id, TraceFlags: oteltrace.TraceFlags(0).WithSampled(s.Sampled), Remote: true,
	}))
}

func randomize(id []byte) {
	binary.BigEndian.PutUint64(id, rand.Uint64()|1) //nolint:gosec // Not a secret.
}
