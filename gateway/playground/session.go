package playground

import (
	"net/http"
	"net/url"

	"golang.org/x/net/http/httpguts"
)

// readSession reads a [Conversation]'s Session. The page may have been edited, so the
// pipeline sends only the agent's conversation headers, and checks whose they are.
func readSession(text string) http.Header {
	values, _ := url.ParseQuery(text) // What cannot be read starts a new session.
	session := http.Header{}
	for name := range values {
		if value := values.Get(name); httpguts.ValidHeaderFieldValue(value) {
			session.Set(name, value)
		}
	}
	return session
}

func writeSession(session http.Header) string { return url.Values(session).Encode() }
