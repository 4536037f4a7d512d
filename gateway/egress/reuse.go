package egress

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// closeMargin is how long before a server's announced close a connection is given up.
const closeMargin = time.Second

type readKey struct{}

// AsRead marks the context of a POST that changes nothing. Like a GET, it is sent
// again if it meets a connection that the server has closed. A body needs GetBody.
func AsRead(ctx context.Context) context.Context { return context.WithValue(ctx, readKey{}, true) }

func isRepeatable(req *http.Request) bool {
	reads := req.Method == http.MethodGet || req.Method == http.MethodHead || req.Context().Value(readKey{}) != nil
	return reads && (!hasBody(req) || req.GetBody != nil)
}

func hasBody(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

// rewound copies a request that was sent, with its body at the start.
func rewound(req *http.Request) (again *http.Request, err error) {
	again = req.Clone(req.Context())
	if hasBody(req) {
		again.Body, err = req.GetBody()
	}
	return again, err
}

// isFarewell recognizes what some servers say as they close an idle connection.
func isFarewell(reply *http.Response) bool { return reply.StatusCode == http.StatusRequestTimeout }

// idleLife is how long a reply's connection may wait for the next request.
func idleLife(reply *http.Response) time.Duration {
	for _, line := range reply.Header["Keep-Alive"] {
		for parameter := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ',' || r == ';' }) {
			name, value, _ := strings.Cut(parameter, "=")
			if !strings.EqualFold(strings.TrimSpace(name), "timeout") {
				continue
			}
			if seconds, err := strconv.ParseFloat(strings.Trim(value, "\" \t"), 64); err == nil && seconds >= 0 {
				timeout := time.Duration(min(seconds, time.Hour.Seconds()) * float64(time.Second))
				return min(max(timeout-closeMargin, timeout/2), idleConnectionLife)
			}
		}
	}
	return idleConnectionLife
}
