// Package mcp is the door of the Model Context Protocol, over Streamable HTTP. It keeps
// no session, so any replica can answer any request, in the current protocol or an older one.
package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"portico/gateway/change"
	"portico/gateway/door"
	"portico/gateway/fault"
	"portico/gateway/wire"
)

// Door is the handler of the paths that Serves accepts.
type Door struct {
	*door.Service
	protocol     http.Handler
	tenantServer *sdk.Server
	agentServers *change.Cache[agentTool, *sdk.Server]
}

// New returns the door.
func New(service *door.Service) *Door {
	d := &Door{Service: service}
	d.tenantServer, d.agentServers = d.newTenantServer(), change.NewCache(service.Hub, d.newAgentServer)
	serverOf := func(r *http.Request) *sdk.Server { return toolboxOf(r.Context()).server }
	d.protocol = sdk.NewStreamableHTTPHandler(serverOf, &sdk.StreamableHTTPOptions{
		Stateless:       true,
		StreamKeepAlive: cmp.Or(service.Pipeline.Limits().KeepAlive, -1), // To the SDK, zero means its default.
		// It would refuse a reverse proxy on this host. DNS rebinding gains nothing here: every request needs a token.
		DisableLocalhostProtection: true,
		MaxRequestBodyBytes:        -1, // The body has been read within Portico's own limit.
	})
	return d
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	door.SetSafety(w.Header())
	if door.AllowAnyOrigin(w, r) {
		return
	}
	at, _ := EndpointOf(r.URL.Path)
	if err := d.serve(w, r, at); err != nil {
		d.refuse(w, at, err)
	}
}

func (d *Door) serve(w http.ResponseWriter, r *http.Request, at Endpoint) error {
	principal, err := d.authenticate(r, at)
	if err != nil {
		return err
	}
	visit, err := d.Begin(r, principal, "mcp")
	if err != nil {
		return err
	}
	defer visit.End()
	box, err := d.openToolbox(r.Context(), visit, at)
	if err != nil {
		return err
	}
	body, err := visit.ReadBody(r)
	if err != nil {
		return err
	}
	if batchSize(body) > maxBatch {
		return fault.New(fault.TooLarge, "A batch may hold %d requests. Send the rest in another.", maxBatch)
	}
	read := r.WithContext(context.WithValue(r.Context(), toolboxKey{}, box))
	read.Body = io.NopCloser(bytes.NewReader(body))
	d.protocol.ServeHTTP(w, read)
	return nil
}

// maxBatch bounds a batch, which the oldest protocol allows, and whose requests all run at once.
const maxBatch = 16

func batchSize(body []byte) int {
	var batch []struct{}
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		_ = json.Unmarshal(body, &batch) // The SDK says what is wrong with it.
	}
	return len(batch)
}

// refusal answers a request that has not been read, and so has no id.
type refusal struct {
	JSONRPC string  `json:"jsonrpc"`
	ID      *string `json:"id"`
	Error   struct {
		Code    wire.Code `json:"code"`
		Message string    `json:"message"`
	} `json:"error"`
}

func (d *Door) refuse(w http.ResponseWriter, at Endpoint, err error) {
	reason, message := door.Explain(err)
	door.SetRefusal(w.Header(), fault.From(err))
	if reason == fault.Unauthenticated {
		w.Header().Set("WWW-Authenticate", d.challenge(at))
	}
	w.Header().Set("Content-Type", wire.JSONType)
	w.WriteHeader(reason.Status())
	body := refusal{JSONRPC: "2.0"}
	body.Error.Code, body.Error.Message = wire.CodeServer, message
	_ = json.NewEncoder(w).Encode(body) // There is nothing more to tell a caller who has left.
}
