package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"portico/gateway/catalog"
	"portico/gateway/door"
	"portico/gateway/fault"
)

const instructions = "Portico is the gateway to this organization's agents. " +
	"Look for one with find_agents, and then give it work with ask_agent."

// toolbox runs the tools of one request.
type toolbox struct {
	*door.Visit
	// request is the HTTP request's context. Its end stops the tools.
	request context.Context
	server  *sdk.Server
	// only is the agent whose endpoint this is, or nil at a tenant's.
	only *catalog.Entry
	// askTool is the name of the tool that sends a message.
	askTool string
}

// toolboxKey finds a request's toolbox in its context, and in those that the SDK derives from it.
type toolboxKey struct{}

func toolboxOf(ctx context.Context) *toolbox { return ctx.Value(toolboxKey{}).(*toolbox) }

type tool func(*toolbox, context.Context, *sdk.CallToolRequest, arguments) (*sdk.CallToolResult, error)

// openToolbox checks that the caller may know of the endpoint's agent, if it has one.
func (d *Door) openToolbox(ctx context.Context, visit *door.Visit, at Endpoint) (*toolbox, error) {
	box := &toolbox{Visit: visit, request: ctx, server: d.tenantServer, askTool: askTool.Name}
	if !at.IsAgents() {
		return box, nil
	}
	entry, err := visit.Catalog.FindAt(ctx, visit.Principal, at.Agent)
	if err != nil {
		return nil, err
	}
	own := toolOf(entry)
	box.only, box.askTool = &entry, own.name
	box.server, err = d.agentServers.Get(ctx, own)
	return box, err
}

// A server knows nothing of its callers, who share it: making one costs more than a call does.
func (d *Door) newServer(title, instructions string) *sdk.Server {
	return sdk.NewServer(&sdk.Implementation{Name: "portico", Title: title, Version: d.Version}, &sdk.ServerOptions{
		Instructions: instructions, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		// What is listed depends on who asks, and the SDK would let proxies share it.
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
}

func (d *Door) newTenantServer() *sdk.Server {
	server := d.newServer("Portico", instructions)
	server.AddTool(findTool, handle((*toolbox).find))
	server.AddTool(askTool, handle((*toolbox).ask))
	server.AddTool(getTool, handle((*toolbox).get))
	server.AddTool(cancelTool, handle((*toolbox).cancel))
	return server
}

func (d *Door) newAgentServer(_ context.Context, own agentTool) (*sdk.Server, error) {
	server := d.newServer(own.title, "")
	server.AddTool(&sdk.Tool{
		Name: own.name, Title: own.title, Description: own.description, InputSchema: askInput, OutputSchema: taskOutput,
	}, handle((*toolbox).ask))
	server.AddTool(getOwnTool, handle((*toolbox).get))
	server.AddTool(cancelOwnTool, handle((*toolbox).cancel))
	return server, nil
}

// handle makes every error a tool error, which a model can read. The SDK runs a tool on a goroutine
// of its own, where a panic would end the process, and in the older protocols never cancels it.
func handle(run tool) sdk.ToolHandler {
	return func(call context.Context, req *sdk.CallToolRequest) (result *sdk.CallToolResult, _ error) {
		defer recoverInto(&result)
		box := toolboxOf(call)
		ctx, stop := context.WithCancelCause(call)
		defer stop(nil)
		defer context.AfterFunc(box.request, func() { stop(context.Cause(box.request)) })()
		args, err := readArguments(req.Params.Arguments)
		if err == nil {
			result, err = run(box, ctx, req, args)
		}
		if err != nil {
			return failure(err, outcome{}), nil
		}
		return result, nil
	}
}

func recoverInto(result **sdk.CallToolResult) {
	if cause := recover(); cause != nil {
		*result = failure(fmt.Errorf("a tool panicked: %v\n%s", cause, debug.Stack()), outcome{})
	}
}

func readArguments(raw json.RawMessage) (args arguments, err error) {
	if len(raw) == 0 {
		return args, nil
	}
	err = json.Unmarshal(raw, &args)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return args, fault.New(fault.InvalidInput,
			"The argument %q cannot be a JSON %s. Follow the tool's input schema.", wrong.Field, wrong.Value)
	} else if err != nil {
		return args, fault.New(fault.InvalidInput, "The arguments must be a JSON object.")
	}
	return args, nil
}
