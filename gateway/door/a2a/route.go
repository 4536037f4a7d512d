// Package a2a is the door of A2A over HTTP. It parses a request, hands it to the
// pipeline, and writes the frames that come back.
package a2a

import (
	"net/http"
	"strings"
	"time"

	"portico/gateway/pipeline"
	"portico/gateway/wire"
)

const prefix = "agenthub_/a2a/"

// Serves reports whether a path is under a tenant's A2A prefix.
func Serves(path string) bool {
	_, path = segment(strings.TrimPrefix(path, "/"))
	_, path = segment(path)
	return strings.HasPrefix(path, prefix)
}

// Door is the handler of the paths that Serves accepts.
type Door struct {
	Pipeline *pipeline.Pipeline
	// Timeout is how long a caller may take to send its body, or leave a reply unread.
	Timeout time.Duration
}

func (d Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 {
		// This also bounds how long the server discards the body of a refused call.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(d.Timeout))
	}
	caller, to, path := routeOf(r.URL.EscapedPath())
	out := &output{ResponseWriter: w, timeout: d.Timeout}
	caller.Authorization, caller.Writer = r.Header.Get("Authorization"), out
	in, whole := requestOf(r, path), true
	for f, err := range d.Pipeline.Do(r.Context(), caller, to, in) {
		if in.WantsCard && err == nil {
			revalidate(w.Header(), r, f)
		}
		if whole = out.send(f, err); !whole {
			break
		}
	}
	if !whole {
		panic(http.ErrAbortHandler) // A broken stream must not look like a finished one.
	}
}

// routeOf reads /{org}/{tenant}/agenthub_/a2a/[remote/]{folderKey}/{agent}{below}.
// What is missing stays empty, for the pipeline to refuse after authentication.
func routeOf(path string) (caller pipeline.Caller, to pipeline.Address, below string) {
	caller.Org, path = segment(strings.TrimPrefix(path, "/"))
	caller.Tenant, path = segment(path)
	path, remote := strings.CutPrefix(strings.TrimPrefix(path, prefix), "remote/")
	to.Hosted = !remote
	to.FolderKey, path = segment(path)
	if strings.HasPrefix(path, ".well-known/") {
		return caller, to, "/" + path
	}
	to.Agent, _ = segment(path)
	return caller, to, path[len(to.Agent):]
}

func segment(path string) (first, rest string) {
	first, rest, _ = strings.Cut(path, "/")
	return first, rest
}

func requestOf(r *http.Request, path string) pipeline.Request {
	line, isRoute := wire.NewRequest(r.Method, path, r.URL.RawQuery, r.Header)
	return pipeline.Request{
		Line: line, IsRoute: isRoute, Header: r.Header, Body: r.Body, Length: r.ContentLength,
		StatedVersion: wire.Version(wire.StatedVersion(r.Header, r.URL.RawQuery)),
		WantsCard:     (r.Method == http.MethodGet || r.Method == http.MethodHead) && isCardPath(path),
	}
}

func isCardPath(path string) bool {
	return path == "" || path == "/" || path == "/.well-known/agent-card.json" || path == "/.well-known/agent.json"
}
