package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/fault"
	"portico/gateway/hosted"
	"portico/gateway/input"
	"portico/web/templates/hostedagents"
)

func (h *Handler) editHostedAgent(c echo.Context) (templ.Component, error) {
	editor, err := h.hostedEditor(c)
	return hostedagents.Form(editor), err
}

func (h *Handler) saveHostedAgent(c echo.Context) error {
	editor, err := h.hostedEditor(c)
	if err != nil {
		return err
	}
	typed, err := decodeForm[hostedForm](c)
	draft, rowsErr := typed.definition(editor.Stored.Variables)
	var agent hosted.Agent
	if err = errors.Join(rowsErr, err); err == nil {
		edit := change.To(hosted.Spec{Definition: draft})
		agent, err = h.Hosted.SaveAgent(c.Request().Context(), principal(c), folderKey(c), releaseID(c), edit)
	}
	if err != nil {
		editor.Draft, editor.TypedVariables = draft, len(typed.Variables)
		return h.refuse(c, blameToolChoices(err), hostedagents.Form(editor))
	}
	return h.redirect(c, folderURL(c, "hosted-agents", agent.ReleaseID), "Deployed.")
}

// hostedEditor gathers the form of the route's agent, or of a new one.
func (h *Handler) hostedEditor(c echo.Context) (e hostedagents.Editor, err error) {
	if releaseID(c) == "" {
		e.Viewer, err = h.viewer(c, access.AgentsCreate)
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

// hostedForm is hostedagents.Form as it is posted.
type hostedForm struct {
	hosted.Definition
	Variables []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"variables"`
	Tools []struct {
		hosted.Tool
		InputVariables  []string `json:"inputVariables"`
		OutputVariables []string `json:"outputVariables"`
	} `json:"tools"`
}

// definition takes each variable as text. One that was not edited keeps the JSON type that the API gave it.
func (f hostedForm) definition(stored hosted.Variables) (hosted.Definition, error) {
	d := f.Definition
	dropHiddenFields(d.Guardrails)
	d.Variables, d.Tools = hosted.Variables{}, nil
	var problems []error
	for i, row := range f.Variables {
		name := input.Trim(row.Name)
		if d.Variables[name] != nil {
			problems = append(problems, fault.Invalid(fmt.Sprintf("variables[%d].name", i), "Another variable is named %q.", name))
		}
		if d.Variables[name] = stored[name]; stored[name] == nil || row.Value != stored.Text(name) {
			d.Variables[name], _ = json.Marshal(row.Value) // A string always encodes.
		}
	}
	for i, row := range f.Tools {
		tool := hostedagents.WithChoice(row.Tool)
		var inputErr, outputErr error
		tool.InputVariables, inputErr = readMapping(fmt.Sprintf("tools[%d].inputVariables", i), row.InputVariables)
		tool.OutputVariables, outputErr = readMapping(fmt.Sprintf("tools[%d].outputVariables", i), row.OutputVariables)
		d.Tools, problems = append(d.Tools, tool), append(problems, inputErr, outputErr)
	}
	return d, errors.Join(problems...)
}

// readMapping reads lines of "remote = local", or of one name for both.
func readMapping(field string, lines []string) (map[string]string, error) {
	mapping := map[string]string{}
	for _, line := range lines {
		remote, local, _ := strings.Cut(line, "=")
		remote = strings.TrimSpace(remote)
		if mapping[remote] != "" {
			return mapping, fault.Invalid(field, "%q is on two lines. Keep one.", remote)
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
