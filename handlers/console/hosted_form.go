package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/hosted"
	"portico/gateway/limit"
	"portico/web/templates/hostedagents"
)

func (h *Handler) editHostedAgent(c echo.Context) error {
	editor, err := h.hostedEditor(c)
	if err != nil {
		return err
	}
	return h.render(c, hostedagents.Form(editor))
}

func (h *Handler) saveHostedAgent(c echo.Context) error {
	editor, err := h.hostedEditor(c)
	if err != nil {
		return err
	}
	f := readForm(c)
	in, err := readHostedAgent(f, editor.Stored.Variables)
	var agent hosted.Agent
	switch ctx := c.Request().Context(); {
	case err != nil:
	case releaseID(c) == "":
		agent, err = h.Hosted.CreateAgent(ctx, principal(c), folderKey(c), in)
	default:
		agent, err = h.Hosted.UpdateAgent(ctx, principal(c), folderKey(c), releaseID(c), in)
	}
	if err != nil {
		editor.Draft, editor.TypedVariables = in.Over(editor.Draft), len(f.Rows("variables"))
		return h.refuse(c, blameToolChoices(err), hostedagents.Form(editor))
	}
	message := "Deployed."
	if agent.Deployment == editor.Stored.Deployment {
		message = "Nothing changed, so there is no new deployment."
	}
	return h.redirect(c, folderURL(c, "hosted-agents", agent.ReleaseID), message)
}

// hostedEditor gathers the form of the route's agent, or of a new one.
func (h *Handler) hostedEditor(c echo.Context) (e hostedagents.Editor, err error) {
	if releaseID(c) == "" {
		e.Viewer, err = h.hostedViewer(c, access.AgentsCreate)
	} else {
		e.Viewer, e.Stored, err = h.findHostedAgent(c, access.AgentsView|access.AgentsEdit)
	}
	if err != nil {
		return e, err
	}
	e.Draft = e.Stored.Definition
	ctx := c.Request().Context()
	if e.Connections, err = h.Credential.Offered(ctx, e.Principal, e.Folder.Key); err != nil {
		return e, err
	}
	if e.Relays, err = h.Relay.Offered(ctx, e.Principal, e.Folder.Key); err != nil {
		return e, err
	}
	e.Tools, err = h.Hosted.OfferedTools(ctx, e.Principal, e.Folder.Key)
	return e, err
}

func readHostedAgent(f form, stored hosted.Variables) (hosted.AgentInput, error) {
	variables, variablesErr := readHostedVariables(f.Rows("variables"), stored)
	tools, toolsErr := readHostedTools(f.Rows("tools"))
	in := hosted.AgentInput{
		Name: f.String("name"), Description: f.String("description"), Version: f.String("version"), Instructions: f.Raw("instructions"),
		Model: &hosted.ModelInput{
			BaseURL: f.String("model.baseUrl"), Name: f.String("model.name"),
			ConnectionID: f.String("model.connectionId"), RelayID: f.String("model.relayId"),
		},
		Variables: &variables, Tools: &tools, Guardrails: readGuardrails(f),
		RateLimit: &limit.Rate{}, CaptureContent: f.Bool("captureContent"),
	}
	change.Set(&in.RateLimit.PerMinute, f.Int("rateLimit.perMinute"))
	change.Set(&in.RateLimit.Burst, f.Int("rateLimit.burst"))
	return in, errors.Join(variablesErr, toolsErr, f.Err())
}

// readHostedVariables takes each value as text. One that was not edited keeps the JSON type that the API gave it.
func readHostedVariables(rows []form, stored hosted.Variables) (hosted.Variables, error) {
	variables := hosted.Variables{}
	var problems []error
	for _, row := range rows {
		name, text := row.Text("name"), ""
		change.Set(&text, row.Raw("value"))
		if variables[name] != nil {
			problems = append(problems, fault.Invalid(row.prefix+"name", "Another variable is named %q.", name))
		}
		if variables[name] = stored[name]; stored[name] == nil || text != stored.Text(name) {
			variables[name], _ = json.Marshal(text) // A string always encodes.
		}
	}
	return variables, errors.Join(problems...)
}

func readHostedTools(rows []form) ([]hosted.Tool, error) {
	tools := []hosted.Tool{}
	var problems []error
	for _, row := range rows {
		tool := hostedagents.ChosenTool(row.Text("agent"))
		tool.Name, tool.Stateful = row.Text("name"), *row.Bool("stateful")
		var inputErr, outputErr error
		tool.InputVariables, inputErr = readVariableMapping(row, "inputVariables")
		tool.OutputVariables, outputErr = readVariableMapping(row, "outputVariables")
		tools, problems = append(tools, tool), append(problems, inputErr, outputErr)
	}
	return tools, errors.Join(problems...)
}

// readVariableMapping reads lines of "remote = local", or of one name for both.
func readVariableMapping(row form, field string) (map[string]string, error) {
	mapping := map[string]string{}
	for _, line := range row.Lines(field) {
		remote, local, _ := strings.Cut(line, "=")
		remote = strings.TrimSpace(remote)
		if mapping[remote] != "" {
			return mapping, fault.Invalid(row.prefix+field, "%q is on two lines. Keep one.", remote)
		}
		mapping[remote] = cmp.Or(strings.TrimSpace(local), remote)
	}
	return mapping, nil
}

// blameToolChoices moves a problem with a tool's hostedAgent to the one select that stands for both kinds.
func blameToolChoices(err error) error {
	var problems []error
	for _, problem := range fault.All(err) {
		problems = append(problems, problem.At(strings.Replace(problem.Field, "].hostedAgent", "].agent", 1)))
	}
	return errors.Join(problems...)
}
