package pipeline

import (
	"net/http"
	"slices"

	"portico/gateway/egress"
	"portico/gateway/trace"
	"portico/gateway/wire"
)

// Names are in the canonical form that indexes an http.Header.
const (
	callIDHeader         = "X-Portico-Call-Id"
	errorHeader          = "X-Portico-Error"
	upstreamStatusHeader = "X-Portico-Upstream-Status"
	traceparentHeader    = "Traceparent"
	versionHeader        = "A2a-Version"
)

// These alone cross Portico, beside the content type, the version, the
// extensions and an agent's forwardHeaders.
var (
	toAgent  = []string{"Accept", "Last-Event-Id", egress.HopHeader}
	toCaller = []string{"Retry-After", "Content-Language"}
)

var (
	extensionHeaders = []string{wire.V03.ExtensionsHeader(), wire.V10.ExtensionsHeader()}
	noSniff          = []string{"nosniff"}
	// An agent's body is served on the console's origin, and must never run there.
	sandbox = []string{"default-src 'none'; sandbox"}
)

func setOwnHeaders(header http.Header, id trace.ID) {
	header[callIDHeader] = []string{id.String()}
	header["X-Content-Type-Options"] = noSniff
	header["Content-Security-Policy"] = sandbox
}

// agentHeaders are all that an agent learns of a request, before its credentials.
func (c *call) agentHeaders() http.Header {
	header := make(http.Header, 8)
	copyHeaders(header, c.in.Header, toAgent)
	copyHeaders(header, c.in.Header, c.remote.ForwardHeaders)
	c.copyExtensions(header, c.in.Header, c.endpoint.Dialect)
	if c.translator != nil || c.probing {
		header["Accept"] = []string{wire.JSONType + ", " + wire.EventStreamType}
	}
	if c.outbound.ContentType != "" {
		header["Content-Type"] = []string{c.outbound.ContentType}
	}
	if c.statesVersion() {
		header[versionHeader] = []string{string(c.endpoint.Dialect.Version())}
	}
	header[traceparentHeader] = []string{formatTraceparent(c.record.Span)}
	return header
}

// statesVersion follows the caller where a dialect works without the header.
func (c *call) statesVersion() bool {
	if dialect := c.endpoint.Dialect; dialect == wire.JSONRPC10 || dialect == wire.REST10 {
		return true
	}
	return c.translator == nil && wire.StatedVersion(c.in.Header, c.in.URL.RawQuery) != ""
}

// copyReplyHeaders gives the caller those of the agent's headers that it may see.
func (c *call) copyReplyHeaders() {
	header := c.out.Header()
	copyHeaders(header, c.reply.header, toCaller)
	c.copyExtensions(header, c.reply.header, c.request.Spoken)
	if version, stated := c.reply.header[versionHeader]; stated && c.translator == nil {
		header[versionHeader] = version
	}
}

// copyExtensions renames the header if the call is translated.
func (c *call) copyExtensions(to, from http.Header, receiver wire.Dialect) {
	if c.translator == nil {
		copyHeaders(to, from, extensionHeaders)
	} else if values := slices.Concat(from[extensionHeaders[0]], from[extensionHeaders[1]]); len(values) > 0 {
		to[receiver.Version().ExtensionsHeader()] = values
	}
}

func copyHeaders(to, from http.Header, names []string) {
	for _, name := range names {
		if values := from[name]; len(values) > 0 {
			to[name] = values
		}
	}
}
