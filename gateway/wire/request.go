package wire

import (
	"mime"
	"net/http"
	"net/url"
	"strings"
)

// Media types of A2A bodies.
const (
	JSONType        = "application/json"
	EventStreamType = "text/event-stream"
)

// Request is a caller's request, as far as Portico has read it. [NewRequest]
// reads the request line and headers, and [Request.ReadBody] the rest. At any
// point it can word a refusal with [Request.Refuse].
type Request struct {
	// Dialect is what the caller addressed: by A2A-Version under JSON-RPC, by the
	// path under REST. It is RESTCX for a message with content on a 1.0 route.
	Dialect Dialect
	// Spoken is the dialect that the body is in, and that answers are written in.
	// It differs from Dialect when a JSON-RPC method has the other version's name, and for gRPC.
	Spoken Dialect
	// Mixed is set for a JSON-RPC call that states no version and is in fasta2a's form:
	// 0.3's method with 1.0's parts. It is answered in kind.
	Mixed bool
	// UnknownVersion is the call's A2A-Version, if Portico serves no such version.
	UnknownVersion string
	// Operation is zero for a JSON-RPC method that A2A does not define.
	Operation Operation
	// Method is the JSON-RPC method as it was sent.
	Method string
	// ID is the JSON-RPC id, byte for byte; nil if there is none.
	ID []byte
	// Body may be replaced by a version of itself that names the same ids.
	Body []byte

	// TaskIDs lists every task that the request names, the one it acts on first.
	TaskIDs []string
	// ContextID is the conversation that a message joins, or that a listing asks for.
	ContextID string
	// Elsewhere holds the ids outside A2A's own fields, and all of an extra method's.
	Elsewhere IDs
	// StartsWork is set for a send, and for an extra method that is named like one.
	StartsWork bool
	// PushURLs lists every address that the request asks the agent to post to.
	PushURLs []string
	// Wait reports whether a send wants its answer only once the task is at rest.
	Wait bool

	route       route
	rawQuery    string
	query       url.Values
	contentType string
	hasTenant   bool

	statesVersion bool
	// originals is nil unless the caller sent protobuf.
	originals *originals
}

// NewRequest starts reading a request. Its path is the escaped part below the
// agent's URL. If that is no A2A route the result is false, and the request is
// good only for wording a refusal.
func NewRequest(method, path, rawQuery string, header http.Header) (*Request, bool) {
	r := &Request{rawQuery: rawQuery, contentType: header.Get("Content-Type")}
	stated := StatedVersion(header, rawQuery)
	version, known := ParseVersion(stated)
	if r.statesVersion = stated != ""; !known {
		r.UnknownVersion, version = stated, V10
	}
	if method == http.MethodPost && (path == "" || path == "/") {
		r.setDialect(DialectOf(JSONRPC, version))
		return r, true
	}
	r.setDialect(REST10)
	if below, ok := strings.CutPrefix(path, "/v1/"); ok {
		r.setDialect(REST03)
		path = "/" + below
	}
	var found bool
	r.route, found = matchRoute(r.Dialect, method, path)
	r.Operation = r.route.operation
	return r, found
}

func (r *Request) setDialect(d Dialect) { r.Dialect, r.Spoken = d, d }

// ReadBody reads what decides access: the operation and the ids and addresses
// that it names. It refuses, with an [*Error], whatever an agent could read in
// another way than Portico, and JSON nested deeper than maxDepth.
func (r *Request) ReadBody(body []byte, maxDepth int) error {
	if err := r.checkCharset(); err != nil {
		return err
	}
	if r.Dialect.Binding() != REST {
		r.Body = body
		return r.readEnvelope(maxDepth)
	}
	if r.route.method == http.MethodPost {
		r.Body = body
	}
	if err := r.readQuery(); err != nil {
		return err
	}
	return r.readRESTBody(maxDepth)
}

// checkCharset stops an agent from decoding the body as, say, UTF-7, in which
// the same bytes spell other keys. A Content-Type that is not JSON's is replaced.
func (r *Request) checkCharset() error {
	if r.contentType == JSONType {
		return nil
	}
	mediaType, parameters, err := mime.ParseMediaType(r.contentType)
	if charset := parameters["charset"]; charset != "" && !strings.EqualFold(charset, "utf-8") {
		return Errorf(CodeContentTypeNotSupported, "A2A bodies are UTF-8, but Content-Type says %.40q. Send application/json.", charset)
	}
	isJSON := mediaType == JSONType || strings.HasSuffix(mediaType, "+json")
	if err != nil || !isJSON || strings.Count(r.contentType, ";") > 1 || strings.Contains(r.contentType, "*") {
		r.contentType = JSONType
	}
	return nil
}

// WantsPush reports whether the request manages a push configuration, or carries one.
func (r *Request) WantsPush() bool { return r.Operation.IsPush() || len(r.PushURLs) > 0 }

// TaskID is the task that the request acts on or refers to first, if any.
func (r *Request) TaskID() string {
	if len(r.TaskIDs) == 0 {
		return ""
	}
	return r.TaskIDs[0]
}
