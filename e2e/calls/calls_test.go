package calls

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

func TestBodiesPassByteForByte(t *testing.T) {
	rig := fixtures.StartCallRig(t)
	const request = "{ \"id\":9007199254740993,\r\n\"jsonrpc\":\"2.0\",\"method\":\"message/send\",\"x\":1e400," +
		`"params":{"message":{"messageId":"m","role":"user","parts":[{"kind":"text","text":"h\u00e9llo %ASSETS/Key%"}]}}}`
	const answer = `{"result" : {"kind":"message","messageId":"r","parts":[],"n":1.10} ,"id":9007199254740993,"jsonrpc":"2.0"}` + "\n"
	upstream, url := rig.Agent(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(http.StatusAccepted)
		_, _ = io.WriteString(w, answer)
	}, nil)
	for _, target := range []string{url, url + "/"} {
		reply := rig.Admin.Post(target, request).Expect(http.StatusAccepted)
		if got := upstream.Last(); got.Body != request || got.URI != "/rpc" || reply.Body != answer {
			t.Errorf("the agent got %s %q, and the caller %q", got.URI, got.Body, reply.Body)
		}
	}
}

func TestTheAgentCannotLearnWhoCalled(t *testing.T) {
	rig := fixtures.StartCallRig(t)
	fields := maps.Clone(fixtures.CallWithKey)
	fields["forwardHeaders"] = []string{"x-session"}
	upstream, url := rig.Agent(t, nil, fields)
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	rig.Admin.Send(url+"?who=caller", "hi",
		"Cookie", "caller", "User-Agent", "caller", "X-Forwarded-For", "caller", "Forwarded", "caller", "Baggage", "caller",
		"Tracestate", "caller", "X-Api-Key", "caller", "X_Api_Key", "caller", "Referer", "caller", "Accept-Encoding", "br",
		"Connection", "Upgrade, HTTP2-Settings, X-Api-Key", "Upgrade", "h2c", "HTTP2-Settings", "AAMAAABk",
		"Traceparent", "00-"+traceID+"-00f067aa0ba902b7-01", "X-Portico-Hop", "another-portico",
		"Accept", "application/json", "A2A-Version", "0.3.0", "X-A2A-Extensions", "urn:one", "Last-Event-ID", "7", "X-Session", "s1",
	).OK()

	got := upstream.Last()
	want := []string{
		"A2a-Version", "Accept", "Content-Length", "Content-Type", "Last-Event-Id", "Traceparent", "User-Agent",
		"X-A2a-Extensions", "X-Api-Key", "X-Portico-Hop", "X-Session",
	}
	if names := slices.Sorted(maps.Keys(got.Header)); !slices.Equal(names, want) {
		t.Errorf("the agent got the headers %v", names)
	}
	if seen := fmt.Sprint(got); strings.Contains(seen, "caller") || strings.Contains(seen, "00f067aa0ba902b7") {
		t.Errorf("the agent saw %s", seen)
	}
	for name, prefix := range map[string]string{
		"X-Api-Key": fixtures.CallSecret, "Traceparent": "00-" + traceID + "-", "X-Portico-Hop": "another-portico, ", "X-Session": "s1",
	} {
		if values := got.Header[name]; len(values) != 1 || !strings.HasPrefix(values[0], prefix) {
			t.Errorf("%s is %q", name, values)
		}
	}
	if version := got.Header.Get("A2A-Version"); version != "0.3" {
		t.Errorf("the patch number went on: %s", version)
	}
	rig.Admin.Send(url, "hi", "X-Portico-Hop", got.Header.Get("X-Portico-Hop")).Refused(http.StatusLoopDetected, "LOOP_DETECTED")
}

func TestAnAgentsErrorPassesMarkedAndMasked(t *testing.T) {
	rig := fixtures.StartCallRig(t)
	_, url := rig.Agent(t, func(w http.ResponseWriter, r *http.Request) {
		for _, name := range []string{"Set-Cookie", "WWW-Authenticate", "Location", "Server", "X-Portico-Error", "Content-Security-Policy"} {
			w.Header().Set(name, "forged")
		}
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusUnauthorized)
		key := r.Header.Get("X-Api-Key")
		fmt.Fprintf(w, "<script>1</script> bad key %s or %s", key, strings.ReplaceAll(key, "/", `\/`))
	}, fixtures.CallWithKey)

	reply := rig.Admin.Send(url, "hi").Expect(http.StatusUnauthorized).Has("bad key **** or ****")
	if headers := fmt.Sprint(reply.Header); strings.Contains(headers, "forged") || reply.Header.Get("X-Portico-Upstream-Status") != "401" ||
		!strings.Contains(reply.Header.Get("Content-Security-Policy"), "sandbox") {
		t.Errorf("the caller got %s", headers)
	}
	rig.Admin.Trace(reply.Header).Is("outcome", "agent-error").Lacks(fixtures.CallSecret)
}

func TestRefusalsAreInTheCallersDialect(t *testing.T) {
	rig := fixtures.StartCallRig(t)
	upstream, url := rig.Agent(t, nil, nil)
	_, inactive := rig.Agent(t, nil, harness.JSON{"active": false})
	member, outsider := rig.Admin.App(rig.Folder, "member"), rig.Admin.App("", "")

	rig.As("").Send(url, "hi").Refused(401, "UNAUTHENTICATED").Is("jsonrpc", "2.0").Has(`"id":null`)
	rig.As("wrong").Post(url+"/message:send", "{}").Refused(401, "UNAUTHENTICATED").Is("error.status", "UNAUTHENTICATED")
	rig.As("").Get(url+"/.well-known/agent-card.json").Refused(401, "UNAUTHENTICATED").Has("card needs the token too")
	member.Get(url).OK().Is("url", url)
	refused := member.Send(url, "hi").Refused(403, "PERMISSION_DENIED").Has("Agents.View")
	rig.Admin.Trace(refused.Header).Is("outcome", "refused").Is("reason", "PERMISSION_DENIED").Is("callerId", member.ID)
	rig.Admin.Send(inactive, "hi").Refused(400, "AGENT_INACTIVE")
	rig.Admin.Get(url[:strings.LastIndex(url, "/")]+"/.well-known/agent-card.json").Refused(404, "NOT_FOUND").Has("trailing slash")
	rig.Admin.Get(url+"/../secret").Refused(404, "NOT_FOUND")
	rig.Admin.Send(url, "hi", "A2A-Version", "2.0").OK().Is("error.code", "-32009").Has("2.0")
	rig.Admin.Get(url, "A2A-Version", "2.0").Expect(400).Has("VERSION_NOT_SUPPORTED")
	if hidden, missing := outsider.Send(url, "hi").Refused(404, "NOT_FOUND"), rig.Admin.Send(url+"-x", "hi"); hidden.Body != missing.Body {
		t.Errorf("a hidden agent gives %s, a missing one %s", hidden.Body, missing.Body)
	}
	if received := upstream.Received(); len(received) > 0 {
		t.Errorf("the agent was contacted: %v", received)
	}
}

func TestPorticosErrorsRepeatTheRequestsID(t *testing.T) {
	rig := fixtures.StartCallRig(t)
	upstream, url := rig.Agent(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, nil)
	ids := []string{`7`, `"7"`, `9007199254740993`}
	for _, id := range ids {
		body := `{"jsonrpc":"2.0","id":` + id + `,"method":"message/send","params":{"message":{"messageId":"m","parts":[]}}}`
		rig.Admin.Post(url, body).Refused(502, "AGENT_UNREACHABLE").Has(`"id":` + id + `,`).Lacks(strings.TrimPrefix(upstream.URL, "http://"))
	}
	if sent := len(upstream.Received()); sent != len(ids) {
		t.Errorf("%d calls were sent %d times", len(ids), sent)
	}
}

func TestOneRedirectWithinTheOriginIsFollowed(t *testing.T) {
	rig := fixtures.StartCallRig(t)
	elsewhere := harness.NewUpstream(t, nil)
	redirecting := func(status int, to string) string {
		_, url := rig.Agent(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/rpc/" {
				harness.Echo(w, r)
				return
			}
			http.Redirect(w, r, to, status)
		}, fixtures.CallWithKey)
		return url
	}
	long := strings.Repeat("long ", 20_000)
	rig.Admin.Send(redirecting(307, "/rpc/"), "hi").OK().Has("echo: hi")
	rig.Admin.Send(redirecting(308, "/rpc/"), long).OK().Has("echo: " + long)
	for _, url := range []string{redirecting(302, "/rpc/"), redirecting(307, "/again"), redirecting(307, elsewhere.URL)} {
		if reply := rig.Admin.Send(url, "hi").Refused(502, "AGENT_BAD_RESPONSE"); reply.Header.Get("Location") != "" {
			t.Error("Location reached the caller")
		}
	}
	if len(elsewhere.Received()) > 0 {
		t.Error("the key went to another origin")
	}
}

func TestBodiesPastALimitAreRefused(t *testing.T) {
	rig := fixtures.StartCallRig(t, "--max-body", "1MiB")
	gzipping := func(text string) string {
		_, url := rig.Agent(t, func(w http.ResponseWriter, _ *http.Request) {
			var packed bytes.Buffer
			packer := gzip.NewWriter(&packed)
			fmt.Fprintf(packer, `{"jsonrpc":"2.0","id":1,"result":{"kind":"message","messageId":"r","parts":[{"kind":"text","text":%q}]}}`, text)
			_ = packer.Close()
			w.Header().Set("Content-Encoding", "gzip")
			harness.WriteJSON(w, packed.String())
		}, nil)
		return url
	}
	rig.Admin.Send(gzipping("unpacked"), "hi").OK().Has("unpacked")
	rig.Admin.Send(gzipping(strings.Repeat("0", 8<<20)), "hi").Refused(502, "AGENT_BAD_RESPONSE").Has("1.0 MiB")

	upstream, url := rig.Agent(t, nil, nil)
	rig.Admin.Send(url, strings.Repeat("x", 1<<20), "Expect", "100-continue").Refused(413, "TOO_LARGE")
	deep := `{"jsonrpc":"2.0","id":1,"method":"message/send","params":{"metadata":{"a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}}}`
	rig.Admin.Post(url, deep).Has(`"error"`, "128")
	if len(upstream.Received()) > 0 {
		t.Error("the agent was contacted")
	}
}

func TestCardsAdvertiseThePublicURL(t *testing.T) {
	rig := fixtures.StartCallRig(t, "--public-url", "https://Agents.example.com/")
	_, url := rig.Agent(t, nil, nil)
	local := strings.Replace(url, "https://agents.example.com", rig.URL, 1)
	card := rig.Admin.Get(local+"/.well-known/agent.json", "X-Forwarded-Host", "forged.example").OK().Is("url", url).Lacks("127.0.0.1")
	rig.Admin.Get(local, "If-None-Match", card.Header.Get("ETag")).Expect(http.StatusNotModified)
	rig.Admin.Get(local+"?A2A-Version=1.0", "If-None-Match", card.Header.Get("ETag")).OK().Is("supportedInterfaces.0.url", url)
}
