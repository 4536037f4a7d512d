package calls

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
	"portico/e2e/sdk"
)

const dialectTask = `{"id":"t1","contextId":"c1","status":{"state":"TASK_STATE_COMPLETED"}}`

// dialectCard has one 1.0 interface.
func dialectCard(url, binding, tenant string) string {
	return fmt.Sprintf(`{"name":"One interface","capabilities":{"streaming":true},
		"supportedInterfaces":[{"url":%q,"protocolBinding":%q,"protocolVersion":"1.0","tenant":%q}]}`, url, binding, tenant)
}

func TestDialects(t *testing.T) {
	fixtures.RunDialectScenes(t, map[string]func(*testing.T, fixtures.DialectScene){
		"REST passes through":                         restPassesThrough,
		"an interface's tenant":                       tenantIsHiddenAndPutBack,
		"the bridge is off until turned on":           bridgeIsOptIn,
		"a card that claims the wrong version":        overrideSetsTheDialect,
		"a CX Agent Studio app":                       cxAppIsReached,
		"an agent that answers submitted":             bridgeWaitsForTheResult,
		"extension headers":                           bridgeRenamesExtensions,
		"errors":                                      bridgeTranslatesErrors,
		"extended cards":                              extendedCardsAreRewritten,
		"push configurations, lists and subscription": otherOperationsCrossTheBridge,
		"push origins":                                pushNeedsAListedOrigin,
	})
}

func restPassesThrough(t *testing.T, s fixtures.DialectScene) {
	const reply = `{ "task": ` + dialectTask + `, "unknown": 1.50 }`
	up := fixtures.DialectUpstream(t, reply)
	url := s.Admin.Register(s.Folder, up, harness.JSON{"cardJson": dialectCard(up.URL+"/a%2Fb/?key=1", "HTTP+JSON", "")}).URL
	s.Caller.Get(url+"?A2A-Version=1.0").OK().Is("supportedInterfaces.#.protocolBinding", `["HTTP+JSON"]`).Is("supportedInterfaces.0.url", url)

	if got := s.Caller.Post(url+"/message:send", fixtures.DialectHello).OK(); got.Body != reply {
		t.Errorf("the caller got %s", got.Body)
	}
	if got := up.Last(); got.URI != "/a%2Fb/message:send?key=1" || got.Body != fixtures.DialectHello || got.Header.Get("A2A-Version") != "1.0" {
		t.Errorf("the agent got %+v", got)
	}
	s.Caller.Get(url + "/tasks/t1?historyLength=2&id=other&key=2").OK()
	if got := up.Last(); got.Method != http.MethodGet || got.URI != "/a%2Fb/tasks/t1?key=1&historyLength=2" {
		t.Errorf("the agent got %+v", got)
	}

	for _, path := range []string{"/admin", "/tasks/../../admin", "/tasks/%2e%2e", "/tasks/t1/pushNotificationConfigs/..%2F..%2Fx", "/tasks/t1/x"} {
		s.Caller.Get(url + path).Expect(http.StatusNotFound)
	}
	s.Caller.Post(url+"/v1/message:send", fixtures.DialectHello).Expect(http.StatusBadRequest).Has("VERSION_NOT_SUPPORTED", "bridge")
	s.Caller.Post(url, fixtures.DialectCall("SendMessage", fixtures.DialectHello), "A2A-Version", "1.0").Is("error.code", "-32009").Has("/message:send")
	if count := len(up.Received()); count != 2 {
		t.Errorf("the agent got %d requests, want 2", count)
	}
}

func tenantIsHiddenAndPutBack(t *testing.T, s fixtures.DialectScene) {
	up := fixtures.DialectUpstream(t, `{"jsonrpc":"2.0","id":7,"result":{"tenant":"acme-7","taskId":"t1","id":"p1","url":"u"}}`)
	register := func(binding string) string {
		return s.Admin.Register(s.Folder, up, harness.JSON{"cardJson": harness.OfferingPush(dialectCard(up.URL+"/a", binding, "acme-7")), "sharedTasks": true, "bridge": true}).URL
	}
	rpc, rest := register("JSONRPC"), register("HTTP+JSON")
	s.Caller.Get(rpc, "A2A-Version", "1.0").OK().Lacks("acme-7")
	for _, call := range []string{
		fixtures.DialectCall("GetTaskPushNotificationConfig", `{"taskId":"t1","id":"p1"}`),
		fixtures.DialectCall("GetTaskPushNotificationConfig", `{"tenant":"rival","taskId":"t1","id":"p1"}`),
		fixtures.DialectCall("tasks/pushNotificationConfig/get", `{"tenant":"rival","id":"t1","pushNotificationConfigId":"p1"}`),
	} {
		s.Caller.Post(rpc, call, "A2A-Version", "1.0").OK().Has("p1").Lacks("acme-7")
		if got := up.Last().Body; !strings.Contains(got, `"tenant":"acme-7"`) || strings.Contains(got, "rival") {
			t.Errorf("the agent got %s", got)
		}
	}
	s.Caller.Post(rest+"/tasks/t1:cancel?tenant=rival", `{"tenant":"rival"}`)
	if got := up.Last(); got.URI != "/a/acme-7/tasks/t1:cancel" || got.Body != `{"tenant":"acme-7"}` {
		t.Errorf("the agent got %+v", got)
	}
}

func extendedCardsAreRewritten(t *testing.T, s fixtures.DialectScene) {
	for _, agent := range []sdk.Agent{sdk.GoAgent10(t), sdk.GoCompatAgent(t)} {
		url := agent.Register(s.Admin, s.Folder, harness.JSON{"bridge": true}).URL
		for endpoint, reply := range map[string]harness.Reply{
			"result.url":                       s.Caller.Post(url, `{"jsonrpc":"2.0","id":7,"method":"agent/getAuthenticatedExtendedCard"}`),
			"result.supportedInterfaces.0.url": s.Caller.Post(url, fixtures.DialectCall("GetExtendedAgentCard", `{}`), "A2A-Version", "1.0"),
			"url":                              s.Caller.Get(url + "/v1/card"),
			"supportedInterfaces.0.url":        s.Caller.Get(url + "/extendedAgentCard"),
		} {
			reply.OK().Is(endpoint, url).Has("extended-skill", "earer").Lacks(agent.URL + "/")
		}
	}
}

func pushNeedsAListedOrigin(t *testing.T, s fixtures.DialectScene) {
	up := fixtures.DialectUpstream(t, `{"jsonrpc":"2.0","id":7,"result":{}}`)
	fields := func() harness.JSON {
		return harness.JSON{
			"cardJson": harness.OfferingPush(up.Card()), "sharedTasks": true, "pushOrigins": []string{"https://hooks.example"},
		}
	}
	rpc, rest := s.Register(up, "jsonrpc-0.3", fields()), s.Register(up, "rest-0.3", fields())
	forms := [][2]string{
		{rpc, fixtures.DialectCall("tasks/pushNotificationConfig/set", `{"taskId":"t1","pushNotificationConfig":{"url":"URL"}}`)},
		{rpc, fixtures.DialectCall("CreateTaskPushNotificationConfig", `{"task_id":"t1","url":"URL"}`)},
		{rpc, fixtures.DialectCall("message/send", `{"message":{},"configuration":{"pushNotificationConfig":{"url":"URL"}}}`)},
		{rpc, fixtures.DialectCall("SendMessage", `{"message":{},"configuration":{"task_push_notification_config":{"url":"URL"}}}`)},
		{rest + "/v1/message:send", `{"message":{},"configuration":{"pushNotification":{"url":"URL"}}}`},
		{rest + "/v1/tasks/t1/pushNotificationConfigs", `{"config":{"pushNotificationConfig":{"url":"URL"}}}`},
	}
	for _, form := range forms {
		for _, refused := range []string{"https://other.example/", "http://hooks.example/", "https://hooks.example@other.example/"} {
			s.Caller.Post(form[0], strings.Replace(form[1], "URL", refused, 1)).Has("pushOrigins")
		}
		s.Caller.Post(form[0], strings.Replace(form[1], "URL", "https://hooks.example/done", 1)).OK().Lacks("error")
	}
	if count := len(up.Received()); count != len(forms) {
		t.Errorf("the agent got %d requests, want %d", count, len(forms))
	}
}
