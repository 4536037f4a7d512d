// Package audit holds the pages of the audit log.
package audit

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"portico/gateway/trace"
	"portico/gateway/wire/rawjson"
	"portico/web/templates/ui"
)

// timestamp changes with everything else, and repeats the entry's own time.
const timestamp = "updatedAt"

// fieldChange is one value as it stood before and after. A side that lacks it is empty.
type fieldChange struct{ path, before, after string }

// long values read better as a difference of lines.
func (c fieldChange) long() bool { return strings.Contains(c.before+c.after, "\n") }

// changesOf lists the values that differ, in the order in which the entry holds them.
func changesOf(entry trace.AuditEntry) []fieldChange {
	var changes []fieldChange
	position := map[string]int{}
	walk("", rawjson.Value(entry.After), func(path, value string) {
		position[path] = len(changes)
		changes = append(changes, fieldChange{path: path, after: value})
	})
	walk("", rawjson.Value(entry.Before), func(path, value string) {
		if i, known := position[path]; known {
			changes[i].before = value
		} else {
			changes = append(changes, fieldChange{path: path, before: value})
		}
	})
	return slices.DeleteFunc(changes, func(c fieldChange) bool { return c.before == c.after || c.path == timestamp })
}

// walk visits each plain value under its path, such as headers[0].name.
func walk(path string, value rawjson.Value, visit func(path, value string)) {
	switch {
	case value.Kind() == '[':
		for i, item := range slices.Collect(value.Items()) {
			walk(path+"["+strconv.Itoa(i)+"]", item, visit)
		}
	case value.Kind() == '{':
		for name, member := range value.Members() {
			walk(strings.TrimPrefix(path+"."+name, "."), member, visit)
		}
	default:
		// A pasted card is JSON within a string.
		visit(path, ui.Indented(value.String()))
	}
}

// summary names the fields that an update touched.
func summary(entry trace.AuditEntry) string {
	if len(entry.Before) == 0 || len(entry.After) == 0 {
		return ""
	}
	var names []string
	before := maps.Collect(rawjson.Value(entry.Before).Members())
	after := maps.Collect(rawjson.Value(entry.After).Members())
	for _, side := range []map[string]rawjson.Value{before, after} {
		for name := range side {
			if !slices.Equal(before[name], after[name]) && name != timestamp {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

func toneOf(action string) ui.Tone {
	switch action[strings.LastIndex(action, ".")+1:] {
	case "create", "add":
		return ui.Success
	case "delete", "remove", "revoke":
		return ui.Danger
	}
	return ui.Neutral
}
