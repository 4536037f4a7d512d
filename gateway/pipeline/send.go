package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"time"

	"portico/gateway/egress"
	"portico/gateway/fault"
	"portico/gateway/limit"
	"portico/gateway/wire"
)

// A task that the bridge waits for is asked after at growing intervals.
const (
	firstPoll   = 50 * time.Millisecond
	slowestPoll = 2 * time.Second
)

func (c *call) send() error {
	if c.request.Operation == wire.ListTasks {
		return c.listOwnTasks()
	}
	out, err := c.prepare()
	if err != nil {
		return err
	}
	c.requestRewritten()
	if err := c.exchange(out, c.request.Operation.Reads()); err != nil {
		return err
	}
	if c.translator != nil && c.request.Operation.Sends() {
		return c.awaitTask()
	}
	return nil
}

func (c *call) prepare() (wire.Outbound, error) {
	if c.translator != nil {
		return c.translator.Request()
	}
	return c.request.Forward(c.endpoint.Tenant)
}

// listOwnTasks pages through the agent's list, as far as it takes to fill a
// page with the caller's own tasks.
func (c *call) listOwnTasks() (err error) {
	c.reply.status, c.reply.body, err = c.Ownership.ListTasks(c.ctx, c.scope, c.request, c.endpoint.Dialect, c.endpoint.Tenant,
		func(out wire.Outbound) (int, []byte, error) {
			err := c.exchangePlain(out)
			return c.reply.status, c.reply.body, err
		})
	c.reply.contentType = cmp.Or(c.reply.contentType, wire.JSONType)
	return err
}

// awaitTask polls a task that the agent only acknowledged, for a caller that
// asked to wait. The wait counts as silence.
func (c *call) awaitTask() error {
	deadline := time.Now().Add(c.silenceLimit())
	for pause := firstPoll; c.reply.events == nil; pause = min(2*pause, slowestPoll) {
		summary, _ := wire.Inspect(c.request.Operation, c.reply.body) // What cannot be read is refused when it is translated.
		if !c.translator.ShouldWait(summary) || time.Now().After(deadline) {
			break // The caller gets the task as it stands, and can go on asking.
		}
		if err := c.commitOwnership(&payload{summary: summary}); err != nil { // The caller may not stay.
			return err
		}
		select {
		case <-time.After(pause):
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		}
		poll, err := c.translator.Poll(summary.TaskID)
		if err == nil {
			c.credentials, err = c.Credential.Resolve(c.ctx, c.Principal, c.endpoint.Target) // A token may have expired meanwhile.
		}
		if err == nil {
			err = c.exchangePlain(poll)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// exchangePlain reads a task, or a page of tasks.
func (c *call) exchangePlain(out wire.Outbound) error {
	err := c.exchange(out, true)
	if err == nil && c.reply.events != nil {
		return fault.New(fault.AgentBadResponse, "The agent answered with a stream where A2A has none. Check the dialect of its endpoint.")
	}
	return err
}

// exchange sends one request, and leaves its reply in c.reply.
func (c *call) exchange(out wire.Outbound, reads bool) error {
	c.closeReply()
	c.outbound = out
	request := c.agentRequest()
	if reads {
		request = request.WithContext(egress.AsRead(request.Context()))
	}
	c.credentials.Apply(request)
	c.expectSound()
	c.joinBurst()
	response, err := c.Egress.Do(request, c.credentials.Route)
	if err != nil {
		return egress.Explain(err)
	}
	if response.StatusCode == http.StatusUnauthorized {
		if err := c.Credential.Rejected(c.ctx, c.Principal, c.endpoint.Target, c.credentials); err != nil {
			_ = response.Body.Close()
			return err
		}
	}
	if c.request.Operation != wire.ListTasks && !c.probing { // A listing may ask again.
		c.dropRequest() // Its reply may need the same room.
	}
	return c.receive(response)
}

func (c *call) agentRequest() *http.Request {
	request := &http.Request{Method: c.outbound.Method, URL: c.outbound.URL(c.endpoint.Target.URL), Header: c.agentHeaders()}
	if len(c.outbound.Body) > 0 {
		request.ContentLength, request.GetBody = int64(len(c.outbound.Body)), c.outboundBody
		request.Body, _ = c.outboundBody()
	}
	return request.WithContext(httptrace.WithClientTrace(c.ctx, &httptrace.ClientTrace{GotConn: c.connected}))
}

func (c *call) outboundBody() (io.ReadCloser, error) {
	if body := c.outbound.Body; len(body) > limit.SmallBody {
		// The request lives as long as its reply, and this reader lets go of what was sent.
		return io.NopCloser(&net.Buffers{body}), nil
	}
	// net/http sends this kind of reader in one packet with the headers.
	return io.NopCloser(bytes.NewReader(c.outbound.Body)), nil
}

func (c *call) connected(httptrace.GotConnInfo) {
	if !c.record.Contacted {
		c.record.Contacted, c.record.Timings.Connected = true, c.record.Elapsed()
	}
}
