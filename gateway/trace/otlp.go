package trace

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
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
	if !exportWanted() {
		return nil, nil
	}
	ctx := context.Background()
	exporter, err := newExporter(ctx, deps)
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx, resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", "portico"), attribute.String("service.version", deps.Version)),
		resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("read OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { slog.Warn("Spans were not exported", "error", err) }))
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service), sdktrace.WithIDGenerator(recordedIDs{}))
	return &spans{provider: provider, tracer: provider.Tracer("portico")}, nil
}

func exportWanted() bool {
	if setting("OTEL_SDK_DISABLED") == "true" {
		return false
	}
	if exporters := setting("OTEL_TRACES_EXPORTER"); exporters != "" {
		return strings.Contains(exporters, "otlp")
	}
	return otlpSetting("ENDPOINT") != ""
}

func newExporter(ctx context.Context, deps Deps) (sdktrace.SpanExporter, error) {
	switch protocol := otlpSetting("PROTOCOL"); protocol {
	case "", "http/protobuf":
		return otlptracehttp.New(ctx, otlptracehttp.WithHTTPClient(deps.OperatorClient))
	case "grpc":
		return newGRPCExporter(ctx, deps)
	default:
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q: use http/protobuf or grpc", protocol)
	}
}

// newGRPCExporter refuses a collector that is to be reached by proxy: gRPC takes
// a proxy only from the environment, which Portico never does.
func newGRPCExporter(ctx context.Context, deps Deps) (sdktrace.SpanExporter, error) {
	collector, err := url.Parse(cmp.Or(otlpSetting("ENDPOINT"), "//localhost:4317"))
	if err != nil {
		return nil, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT is not a URL: write it like https://collector:4317")
	}
	isSocket := strings.HasPrefix(collector.Scheme, "unix")
	if !isSocket && deps.Proxied(collector) {
		return nil, errors.New("spans cannot go through --outbound-proxy over gRPC: " +
			"set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, or list the collector's host in --no-proxy")
	}
	options := []otlptracegrpc.Option{otlptracegrpc.WithDialOption(grpc.WithNoProxy())}
	// Credentials would turn TLS on, and replace the authority that the SDK was given.
	plain := isSocket || collector.Scheme == "http" || collector.Scheme != "https" && otlpSetting("INSECURE") == "true"
	if !plain && otlpSetting("CERTIFICATE") == "" {
		config, err := collectorTLS(deps.Roots)
		if err != nil {
			return nil, err
		}
		options = append(options, otlptracegrpc.WithTLSCredentials(credentials.NewTLS(config)))
	}
	return otlptracegrpc.New(ctx, options...)
}

func collectorTLS(roots *x509.CertPool) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots}
	if file := otlpVariable("CLIENT_CERTIFICATE"); file != "" {
		certificate, err := tls.LoadX509KeyPair(file, otlpVariable("CLIENT_KEY"))
		if err != nil {
			return nil, fmt.Errorf("read OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and its CLIENT_KEY: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

func otlpSetting(name string) string { return strings.ToLower(otlpVariable(name)) }

func otlpVariable(name string) string {
	return cmp.Or(strings.TrimSpace(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name)), strings.TrimSpace(os.Getenv("OTEL_EXPORTER_OTLP_"+name)))
}

func setting(name string) string { return strings.ToLower(strings.TrimSpace(os.Getenv(name))) }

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
