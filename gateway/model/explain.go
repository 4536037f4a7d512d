package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"portico/gateway/egress"
	"portico/gateway/fault"
)

const (
	// maxStreamBytes leaves room for the longest replies: a token costs a chunk of some 300 bytes.
	maxStreamBytes = 32 << 20
	maxErrorBytes  = 16 << 10
)

var errBrokeOff = fault.New(fault.AgentBadResponse, "The model's reply broke off before its end. Try again.")

// explainBreak says why a reply has no end. err may be nil.
func explainBreak(response *http.Response, err error) error {
	if !strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream") {
		return fault.New(fault.AgentBadResponse, "The model's endpoint did not answer with a stream. Check the model's base URL.")
	}
	if known, ok := errors.AsType[*fault.Error](err); ok { // such as a relay that was lost
		return known
	}
	if reported, ok := errors.AsType[*ssestream.StreamError](err); ok {
		return errBrokeOff.Because(errors.New("the stream ended in an error" + labelsOf(reported.Event.Data)))
	}
	if _, garbled := errors.AsType[*json.SyntaxError](err); garbled {
		return errBrokeOff.Because(errors.New("a chunk is not JSON"))
	}
	if err == nil {
		return errBrokeOff
	}
	return errBrokeOff.Because(egress.Explain(err).Cause)
}

func explainTransport(err error) error {
	why := egress.Explain(err)
	return fault.New(why.Reason, "The model could not be called. %s", why.Message).Because(why.Cause)
}

func explainStatus(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // only a hint: the status says enough
	status := response.StatusCode
	cause := fmt.Errorf("HTTP %d%s", status, labelsOf(body))
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return fault.New(fault.CredentialUnavailable,
			"The model refused its key (HTTP %d). Check the model's connection.", status).Because(cause)
	case http.StatusNotFound:
		return fault.New(fault.AgentBadResponse, "The model's endpoint answered HTTP 404. Check the model's base URL and name.").Because(cause)
	case http.StatusTooManyRequests:
		limited := fault.New(fault.RateLimited, "The model is over its rate limit (HTTP 429). Try again shortly.").Because(cause)
		if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); err == nil {
			limited.RetryAfter = time.Duration(seconds) * time.Second
		}
		return limited
	default:
		return fault.New(fault.AgentBadResponse, "The model failed with HTTP %d. Try again.", status).Because(cause)
	}
}
