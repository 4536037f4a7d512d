package remote

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"

	"portico/gateway/agent"
	"portico/gateway/card"
	"portico/gateway/wire"
	"portico/gateway/wire/rawjson"
)

// taskNotFound matches the many ways in which REST agents say it, but not a web
// framework's answer for a route that it lacks.
var taskNotFound = regexp.MustCompile(`(?i)-32001|task[^"/]{0,80}not.?found|no such task|unknown task`)

// recognition is how well an endpoint understood a probe.
type recognition int

const (
	notA2A recognition = iota
	// otherMethods is an API of the right binding that does not know the probe.
	otherMethods
	understood
)

type probeCall struct {
	JSONRPC string      `json:"jsonrpc"`
	ID      int         `json:"id"`
	Method  string      `json:"method"`
	Params  probeParams `json:"params"`
}

type probeParams struct {
	ID     string `json:"id"`
	Tenant string `json:"tenant,omitempty"`
}

// Asker sends a probe to an endpoint, by [Service.Fetch].
type Asker func(card.Endpoint, wire.Outbound) (Answer, error)

// Probe asks an endpoint for a task that cannot exist, which starts no work. It
// returns a caveat if the agent answers but its dialect could not be confirmed.
func Probe(endpoint card.Endpoint, ask Asker) (caveat string, err error) {
	claimed, status, err := ask.tryDialect(endpoint)
	if err != nil || claimed == understood {
		return "", err
	}
	for _, dialect := range []wire.Dialect{wire.JSONRPC10, wire.JSONRPC03, wire.REST10, wire.REST03} {
		if dialect == wire.DialectOf(endpoint.Dialect.Binding(), endpoint.Dialect.Version()) {
			continue
		}
		if other, _, _ := ask.tryDialect(card.Endpoint{URL: endpoint.URL, Dialect: dialect}); other == understood {
			return "", agent.BadResponse("%s is registered as %s, but the agent answers there in %s. "+
				"Set the endpoint override's dialect to %[3]s.",
				endpoint.URL, endpoint.Dialect, dialect)
		}
	}
	if claimed == otherMethods || endpoint.Dialect == wire.RESTCX && status < http.StatusInternalServerError {
		return fmt.Sprintf("%s answers, but has no way to get a task, so %s could not be confirmed. "+
			"If calls fail with an unknown method, override the dialect.",
			endpoint.URL, endpoint.Dialect), nil
	}
	return "", agent.BadResponse("%s answered a %s request with %d %s, and not as an A2A agent does. "+
		"Check that the agent is running, or set the endpoint override's URL.",
		endpoint.URL, endpoint.Dialect, status, http.StatusText(status))
}

func (ask Asker) tryDialect(endpoint card.Endpoint) (recognition, int, error) {
	request, err := probeRequest(endpoint)
	if err != nil {
		return notA2A, 0, err
	}
	reply, err := ask(endpoint, request)
	if err != nil {
		return notA2A, 0, err
	}
	return recognize(endpoint.Dialect.Binding(), reply), reply.Status, nil
}

func probeRequest(endpoint card.Endpoint) (wire.Outbound, error) {
	taskID := "portico-probe-" + rand.Text()
	if endpoint.Dialect.Binding() == wire.REST {
		path := "/tasks/" + taskID
		if endpoint.Dialect == wire.REST03 {
			path = "/v1" + path
		} else if endpoint.Tenant != "" {
			path = "/" + url.PathEscape(endpoint.Tenant) + path
		}
		return wire.Outbound{Method: http.MethodGet, Path: path}, nil
	}
	call := probeCall{JSONRPC: "2.0", ID: 1, Method: string(wire.GetTask), Params: probeParams{taskID, endpoint.Tenant}}
	if endpoint.Dialect == wire.JSONRPC03 {
		call.Method = "tasks/get"
	}
	body, err := json.Marshal(call)
	return wire.Outbound{Method: http.MethodPost, ContentType: "application/json", Body: body}, err
}

func recognize(binding wire.Binding, reply Answer) recognition {
	body := rawjson.Value(reply.Body)
	if !body.Valid() || body.Kind() != '{' {
		return notA2A
	}
	if isRPC := body.Get("jsonrpc") != nil; isRPC != (binding == wire.JSONRPC) {
		return notA2A
	}
	if binding == wire.JSONRPC {
		switch wire.Code(body.Get("error", "code").Int()) {
		case wire.CodeMethodNotFound, wire.CodeInvalidRequest, wire.CodeVersionNotSupported:
			return otherMethods
		default:
			return understood
		}
	}
	switch {
	case taskNotFound.Match(reply.Body), reply.Status == http.StatusOK && body.Get("status", "state") != nil:
		return understood
	case reply.Status < http.StatusInternalServerError, reply.Status == http.StatusNotImplemented:
		return otherMethods
	}
	return notA2A
}
