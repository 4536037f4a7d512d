package manifest

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"portico/gateway/credential/connection"
	"portico/gateway/guardrail"
	"portico/gateway/hosted"
	"portico/gateway/registry"
)

func jsonNames(value any) (names []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}

// A setting that the document lacked would be lost by an export. To approve is an act, not a setting.
func TestDocumentHasEveryFieldOfTheAPI(t *testing.T) {
	for _, pair := range [][2]any{
		{registry.Spec{}, Agent{}},
		{connection.Spec{}, Connection{}},
		{guardrail.Rule{}, Guardrail{}},
		{guardrail.JudgeModel{}, Judge{}},
		{hosted.Spec{}, HostedAgent{}},
		{hosted.Model{}, Model{}},
		{hosted.Tool{}, Tool{}},
	} {
		for _, name := range jsonNames(pair[0]) {
			name = strings.Replace(byName.Replace(name), "folderKey", "folder", 1)
			if name != "personal" && name != "approve" && !slices.Contains(jsonNames(pair[1]), name) {
				t.Errorf("%T lacks %s", pair[1], name)
			}
		}
	}
}

func TestEverySecretOfAConnectionIsASecretField(t *testing.T) {
	got := convert(connectionSecrets(&connection.Secrets{}), func(secret connectionSecret) string { return secret.field })
	if want := jsonNames(connection.Secrets{}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
