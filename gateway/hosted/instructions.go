package hosted

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"portico/gateway/model"
)

// The tools that every hosted agent has.
const (
	SetVariable     = "set_variable"
	EndConversation = "end_conversation"
)

// BuiltInNames lists them.
var BuiltInNames = []string{SetVariable, EndConversation}

// placeholder matches {@TOOL: name}, {{variable}} and {variable}.
var placeholder = regexp.MustCompile(`\{\s*@(?i:tool)\s*:([^{}]*)\}|\{\{\s*([\pL\pN_.-]+)\s*\}\}|\{\s*([\pL\pN_.-]+)\s*\}`)

// toolReferences lists the tool names that instructions refer to.
func toolReferences(instructions string) []string {
	var names []string
	for _, match := range placeholder.FindAllStringSubmatch(instructions, -1) {
		if match[2] == "" && match[3] == "" {
			names = append(names, strings.TrimSpace(match[1]))
		}
	}
	return names
}

// Render gives the instructions as the model reads them. It fills them in one pass, so that a value
// is never read as a placeholder. Braces around anything but a variable or a tool stay as they are.
func (d Definition) Render(variables Variables) string {
	tools := slices.Concat(d.toolNames(), BuiltInNames)
	return placeholder.ReplaceAllStringFunc(d.Instructions, func(written string) string {
		match := placeholder.FindStringSubmatch(written)
		variable := cmp.Or(match[2], match[3])
		if _, known := variables[variable]; known && variable != "" {
			return variables.Text(variable)
		}
		if tool := matchName(tools, strings.TrimSpace(match[1])); tool != "" {
			return "`" + model.FunctionName(tool) + "`"
		}
		return written
	})
}

// matchName returns the one of names that is meant, in any letter case, or "".
func matchName(names []string, meant string) string {
	for _, name := range names {
		if strings.EqualFold(name, meant) {
			return name
		}
	}
	return ""
}
