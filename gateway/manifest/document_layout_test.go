package manifest

import (
	"encoding/json"
	"testing"
)

func TestAgentsAreWrittenAsExportsHaveThem(t *testing.T) {
	for _, want := range []string{
		`{"name":"F","agents":[{"slug":""}],"hostedAgents":[{"name":"","model":{"baseUrl":"","name":""}}]}`,
		`{"name":"F","agents":[{"slug":"a","name":"A","active":false,"relay":"r","timeoutSeconds":1,"bridge":true,` +
			`"captureContent":true,"rateLimit":{"perMinute":1},"guardrails":[{"kind":"pii","action":"log"}],"caPem":"c","cardUrl":"u"}]}`,
		`{"name":"F","hostedAgents":[{"name":"H","releaseId":"r","version":"1","model":{"baseUrl":"u","name":"m"},` +
			`"variables":{"off":false},"guardrails":[{"kind":"pii","action":"log"}],"rateLimit":{"perMinute":1},"captureContent":true}]}`,
	} {
		var folder Folder
		if err := json.Unmarshal([]byte(want), &folder); err != nil {
			t.Fatal(err)
		}
		if got, err := json.Marshal(folder); err != nil || string(got) != want {
			t.Errorf("got  %s, %v\nwant %s", got, err, want)
		}
	}
}
