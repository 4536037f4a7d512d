package remote

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"portico/gateway/egress"
	"portico/gateway/wire"
)

// Names are in the canonical form that indexes an http.Header.
const (
	upstreamStatusHeader = "X-Portico-Upstream-Status"
	versionHeader        = "A2a-Version"
)

// These alone cross Portico, beside the content type, the version and an agent's forwardHeaders.
var (
	toAgent          = []string{"Accept", "Last-Event-Id", egress.HopHeader}
	toCaller         = []string{"Retry-After", "Content-Language"}
	extensionHeaders = []string{wire.V03.ExtensionsHeader(), wire.V10.ExtensionsHeader()}
)

var acceptEither = []string{wire.JSONType + ", " + wire.EventStreamType}

// agentHeaders are all that an agent learns of a request, before its credentials.
func (x *exchange) agentHeaders() http.Header {
	header, dialect := make(http.Header, 8), x.endpoint.Dialect
	copyHeaders(header, x.Header, toAgent)
	copyHeaders(header, x.Header, x.agent.ForwardHeaders)
	copyHeaders(header, x.Session, x.agent.ConversationHeaders)
	x.copyExtensions(header, x.Header, dialect)
	rewritten := x.translator != nil || x.lookingUp
	if rewritten || strings.TrimSpace(header.Get("Accept")) == "" { // LangGraph refuses a request without one.
		header["Accept"] = acceptEither
	}
	// Where a dialect works without the version, it is stated only if the caller did.
	needsVersion := dialect == wire.REST10 || dialect == wire.JSONRPC10 && (rewritten || !x.Request.Mixed)
	if needsVersion || x.translator == nil && x.StatedVersion != "" {
		header[versionHeader] = []string{string(dialect.Version())}
	}
	x.Record.Span.Inject(header)
	return header
}

// callerHeaders are those of the agent's reply that the caller may see.
func (x *exchange) callerHeaders() http.Header {
	header, from := http.Header{}, x.frame.Header
	copyHeaders(header, from, toCaller)
	copyHeaders(header, x.Session, x.agent.ConversationHeaders)
	x.copyExtensions(header, from, x.Request.Spoken)
	if version, stated := from[versionHeader]; stated && x.translator == nil {
		header[versionHeader] = version
	}
	if x.frame.Status >= http.StatusBadRequest {
		header.Set(upstreamStatusHeader, strconv.Itoa(x.frame.Status))
	}
	return header
}

// copyExtensions renames the header if the call is translated.
func (x *exchange) copyExtensions(to, from http.Header, receiver wire.Dialect) {
	if x.translator == nil {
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
