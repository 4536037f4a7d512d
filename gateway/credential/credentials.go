package credential

import (
	"net/http"
	"slices"

	"portico/gateway/credential/connection"
	"portico/gateway/credential/oauth"
	"portico/gateway/credential/secret"
	"portico/gateway/egress"
	"portico/gateway/status"
)

// Where a call's credential came from.
const (
	SourceNone              = "none"
	SourceHeaders           = "headers"
	SourceDefaultConnection = "default-connection"
	SourceUserConnection    = "user-connection"
)

// Credentials authenticate one request to one origin.
type Credentials struct {
	Source string
	// Personal says that the connection is the caller's own, or acts as the person who calls.
	Personal bool
	Route    egress.Route
	// Secrets are to be masked if a reply repeats them. Do not change the slice.
	Secrets []string

	headers []secret.Line
	stored  []storedHeader
	link    *connection.Link
	proof   *secret.Proof
	// subject is what the proof was traded for, if it was.
	subject oauth.Subject
}

// Apply adds the credentials to a request, in place of any header that a server
// could read as the same one. It may give the request a copy of its URL.
// Call it last, as a signature covers the request as it stands.
func (c Credentials) Apply(req *http.Request) {
	for _, h := range c.headers {
		if !c.link.Replaces(h.Name) {
			h.Set(req.Header)
		}
	}
	if c.proof != nil {
		c.proof.Apply(req)
	}
}

// Answered gives the connection, if there is one, the evidence of the service's HTTP status.
func (c *Credentials) Answered(by status.Source, code int) {
	if !c.Anonymous() {
		c.link.Answered(by, code)
	}
}

// WithToken adds a header of Portico's own, whose value is a secret like the others.
func (c Credentials) WithToken(header, token string) Credentials {
	c.headers = append(slices.Clip(c.headers), secret.NewLine(header, token))
	c.Secrets = slices.Concat([]string{token}, c.Secrets) // First, lest a shorter secret be masked within it.
	return c
}
