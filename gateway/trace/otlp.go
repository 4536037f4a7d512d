package trace

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	oteltrace "go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
)

// lastExportTimeout is how long a stop waits for the collector.
const lastExportTimeout = 5 * time.Second

// spans sends calls to an OpenTelemetry collector. A nil *spans sends nothing.
type spans struct {
	provider *sdktrace.TracerProvider
	tracer   oteltrace.Tracer
}

// newSpans follows the standard OTEL_* variables, most of which the SDK reads itself.
func newSpans(deps Deps) (*spans, error) {
	if wanted, err := exportWanted(); !wanted {
		return nil, err
	}
	ctx := context.Background()
	to, err := readCollector(deps.Roots)
	if err != nil {
		return nil, err
	}
	newExporter := newHTTPExporter
	if to.protocol == otlpGRPC {
		newExporter = newGRPCExporter
	}
	exporter, err := newExporter(ctx, to, deps)
	if err != nil {
		return nil, err
	}
	name, version := attribute.String("service.name", "portico"), attribute.String("service.version", deps.Version)
	service, err := resource.New(ctx, resource.WithTelemetrySDK(), resource.WithAttributes(name, version),
		resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("read OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	logErrorsAs("An OpenTelemetry setting is ignored")
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service),
		sdktrace.WithIDGenerator(recordedIDs{}))
	logErrorsAs("Spans were not exported")
	return &spans{provider: provider, tracer: provider.Tracer("portico")}, nil
}

func logErrorsAs(message string) {
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { slog.Warn(message, "error", err) }))
}

// newHTTPExporter lets the SDK make its own client, as it applies no timeout to one that it is given.
func newHTTPExporter(ctx context.Context, to collector, deps Deps) (sdktrace.SpanExporter, error) {
	security := otlptracehttp.WithInsecure()
	if to.tls != nil {
		security = otlptracehttp.WithTLSClientConfig(to.tls)
	}
	// The SDK knows a protocol's name in lower case only.
	encoding := otlptracehttp.EncodingProtobuf
	if to.protocol == otlpJSON {
		encoding = otlptracehttp.EncodingJSON
	}
	proxy := func(req *http.Request) (*url.URL, error) {
		// That client follows redirects, and would take the collector's key along. Only this hook sees them.
		if req.Response != nil {
			return nil, errors.New("the collector redirects: give its final URL as the endpoint")
		}
		return deps.ProxyFor(req.URL), nil
	}
	return otlptracehttp.New(ctx, security, otlptracehttp.WithEncoding(encoding), otlptracehttp.WithProxy(proxy))
}

// newGRPCExporter refuses a collector that is to be reached by proxy: gRPC takes
// a proxy only from the environment, which Portico never does.
func newGRPCExporter(ctx context.Context, to collector, deps Deps) (sdktrace.SpanExporter, error) {
	if !isSocket(to.url) && deps.ProxyFor(to.url) != nil {
		return nil, errors.New("spans cannot go through --outbound-proxy over gRPC: " +
			"set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, or list the collector's host in --no-proxy")
	}
	security := otlptracegrpc.WithInsecure()
	if to.tls != nil {
		security = otlptracegrpc.WithTLSCredentials(credentials.NewTLS(to.tls))
	}
	options := []otlptracegrpc.Option{security, otlptracegrpc.WithDialOption(grpc.WithNoProxy())}
	if to.url.Scheme == "" {
		// The SDK cannot parse a bare 10.0.0.1:4317, and would send to localhost.
		options = append(options, otlptracegrpc.WithEndpoint(to.url.Host))
	}
	return otlptracegrpc.New(ctx, options...)
}

// close sends what is still queued.
func (s *spans) close() {
	if s == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), lastExportTimeout)
	defer cancel()
	if err := s.provider.Shutdown(ctx); err != nil {
		slog.Warn("The last spans were not exported", "error", err)
	}
}
