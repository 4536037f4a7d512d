package pipeline

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"strconv"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/credential"
	"portico/gateway/fault"
	"portico/gateway/trace"
	"portico/gateway/wire"
)

// conclude tells the caller of err, if there is one, and completes the record.
// It returns false if the reply broke off.
func (c *call) conclude(err error) (whole bool) {
	defer c.completeRecord()
	if err == nil {
		return true
	}
	// A timeout, a revocation or a shutdown surfaces as whatever it interrupted.
	if cause := context.Cause(c.ctx); cause != nil && !errors.Is(err, errCallerGone) && !isProtocolError(err) {
		err = cause
	}
	if errors.Is(err, errCallerGone) || c.ctx.Err() != nil && errors.Is(err, c.ctx.Err()) {
		if !c.settled {
			c.record.Outcome = trace.Canceled
		}
		return false
	}
	if _, known := errors.AsType[*fault.Error](err); !known && errors.Is(err, db.ErrUnavailable) {
		err = storageUnavailable(err, c.record.Contacted)
	}
	c.noteError(err, outcomeOf(wire.AsError(err).Refusal()))
	if c.out.status == 0 {
		c.glanceAtEnvelope()
		return c.refuse(err) == nil
	}
	return c.out.send(c.request.ErrorEvent(err)) == nil && !isBreak(fault.Reason(c.record.Reason))
}

func isProtocolError(err error) bool { return wire.AsError(err).Refusal() == "" }

func isBreak(reason fault.Reason) bool {
	return reason == fault.AgentUnreachable || reason == fault.RelayOffline
}

func outcomeOf(reason fault.Reason) trace.Outcome {
	switch reason {
	case fault.AgentUnreachable, fault.AgentBadResponse, fault.AgentTimeout, fault.RelayOffline, fault.Internal:
		return trace.Failed
	default:
		return trace.Refused
	}
}

func storageUnavailable(cause error, contacted bool) error {
	consequence := "The agent was not contacted"
	if contacted {
		consequence = "The agent was contacted"
	}
	return fault.New(fault.StorageUnavailable, "Portico's database is full, locked or out of reach. %s. Try again shortly.", consequence).Because(cause)
}

func (c *call) refuse(err error) error {
	header := c.out.Header()
	if c.record.Reason != "" {
		header.Set(errorHeader, c.record.Reason)
	}
	if wait := fault.From(err).RetryAfter; wait > 0 {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	}
	answer := c.request.Refuse(err)
	if c.wantsCard {
		answer = wire.RefuseCard(err)
	}
	if answer.Status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", `Bearer realm="portico"`)
	}
	return c.out.respond(answer)
}

func (c *call) noteError(err error, outcome trace.Outcome) {
	told, r := wire.AsError(err), c.record
	r.Outcome, r.Reason, r.Message = outcome, string(told.Refusal()), told.Message
	if r.Reason == "" {
		r.ErrorCode = int(told.Code)
		if told.Code == wire.CodeInvalidParams || told.Code == wire.CodeContentTypeNotSupported { // These name the file or the key at fault.
			r.Message = trace.WithoutQuotes(r.Message)
		}
		return
	}
	if cause := fault.From(err).Cause; cause != nil {
		r.Cause = string(credential.MaskSecrets([]byte(cause.Error()), c.credentials.Secrets))
		if mayQuoteContent(told.Refusal()) {
			r.Cause = trace.WithoutQuotes(r.Cause)
		}
	}
	if told.Refusal() == fault.Internal {
		slog.Error("A call failed", "call", r.ID, "error", r.Cause)
	}
}

// mayQuoteContent tells the failures whose cause can be a parser's complaint about a body.
func mayQuoteContent(reason fault.Reason) bool {
	return outcomeOf(reason) == trace.Failed || reason == fault.GuardrailUnavailable || reason == fault.GuardrailBlocked
}

func (c *call) completeRecord() {
	r := c.record
	r.Outcome, r.Status, r.Timings.End = cmp.Or(r.Outcome, trace.OK), c.out.status, r.Elapsed()
	r.Guardrails, r.GuardrailsRead = c.report.Hits, c.report.Read()
	if c.wantsCard {
		stated := wire.StatedVersion(c.in.Header, c.in.URL.RawQuery)
		if version, known := wire.ParseVersion(stated); known {
			stated = string(version)
		}
		r.Operation, r.Version = trace.GetCard, stated
	} else if c.isRoute {
		r.Operation = cmp.Or(string(c.request.Operation), c.request.Method)
		r.Dialect, r.Version = string(c.request.Spoken), cmp.Or(c.request.UnknownVersion, string(c.addressedVersion()))
	}
	if r.TenantID == "" {
		r.TenantID = c.addressedTenant()
	}
}

// addressedVersion is the one that chose the endpoint. A method of the other
// version counts only where it was understood: by the bridge, or a hosted agent.
func (c *call) addressedVersion() wire.Version {
	if c.Hosted || c.remote != nil && c.remote.Bridge {
		return c.request.Spoken.Version()
	}
	return c.request.Dialect.Version()
}

// addressedTenant is where the record of an unauthenticated request is filed.
func (c *call) addressedTenant() string {
	tenant, err := c.Access.TenantNamed(c.ctx, c.Tenant)
	if err != nil {
		tenant, _ = c.Access.TenantNamed(c.ctx, access.DefaultTenant)
	}
	return tenant.ID
}
