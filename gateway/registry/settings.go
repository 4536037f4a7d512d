package registry

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"portico/gateway/card"
	"portico/gateway/change"
	"portico/gateway/credential"
	"portico/gateway/egress"
	"portico/gateway/fault"
	"portico/gateway/wire"
)

const (
	maxListed  = 50
	maxTimeout = 24 * 60 * 60
)

// identifyingHeaders would tell the agent who called, or hand it their token.
var identifyingHeaders = []string{
	"Authorization", "Cookie", "Forwarded", "X-Forwarded-For", "X-Real-Ip", "User-Agent", "Baggage", "Tracestate",
}

// apply changes the settings that need nothing but the input to be checked.
func (s *Settings) apply(in AgentInput) error {
	setTrimmed(&s.CAPEM, in.CAPEM)
	change.Set(&s.TimeoutSeconds, in.TimeoutSeconds)
	change.Set(&s.Bridge, in.Bridge)
	change.Set(&s.SharedTasks, in.SharedTasks)
	change.Set(&s.CaptureContent, in.CaptureContent)
	change.Set(&s.RateLimit, in.RateLimit)
	mistakes := []error{
		setList(&s.ForwardHeaders, in.ForwardHeaders, "forwardHeaders", forwardable),
		setList(&s.ConversationHeaders, in.ConversationHeaders, "conversationHeaders", forwardable),
		setList(&s.PushOrigins, in.PushOrigins, "pushOrigins", pushOrigin),
		setList(&s.ExtraMethods, in.ExtraMethods, "extraMethods", extraMethod),
		s.setEndpoint(in.Endpoint),
		s.RateLimit.Check(),
	}
	if s.TimeoutSeconds < 0 || s.TimeoutSeconds > maxTimeout {
		mistakes = append(mistakes, fault.Invalid("timeoutSeconds", "The silence limit is from 1 to %d seconds, or 0 for the default.", maxTimeout))
	}
	for _, name := range s.ConversationHeaders {
		if !listsHeader(s.ForwardHeaders, name) {
			mistakes = append(mistakes, fault.Invalid("conversationHeaders", "%s is not forwarded. List it among the forwarded headers too.", name))
		}
	}
	return errors.Join(mistakes...)
}

func (s *Settings) setEndpoint(typed *card.Override) error {
	if typed == nil {
		return nil
	}
	s.Endpoint = card.Override{URL: trimmed(&typed.URL), Dialect: readDialect(typed.Dialect)}
	var mistakes []error
	if s.Endpoint.URL != "" {
		mistakes = append(mistakes, checkURL("endpoint.url", "The endpoint", s.Endpoint.URL))
	}
	if s.Endpoint.Dialect != "" {
		mistakes = append(mistakes, checkDialect("endpoint.dialect", s.Endpoint.Dialect))
	}
	return errors.Join(mistakes...)
}

func readDialect(typed wire.Dialect) wire.Dialect {
	return wire.Dialect(strings.ToLower(strings.TrimSpace(string(typed))))
}

func checkDialect(field string, dialect wire.Dialect) error {
	if !dialect.Valid() {
		return fault.Invalid(field, "A dialect is one of jsonrpc-0.3, jsonrpc-1.0, rest-0.3, rest-1.0 and rest-cx.")
	}
	return nil
}

// setList stores the typed items as clean spells them, without blanks and repeats.
// clean explains an item that it refuses.
func setList(list, typed *[]string, field string, clean func(string) (item, refusal string)) error {
	if typed == nil {
		return nil
	}
	if len(*typed) > maxListed {
		return fault.Invalid(field, "At most %d can be listed.", maxListed)
	}
	*list = nil
	for _, text := range *typed {
		if text = trimmed(&text); text == "" {
			continue
		}
		item, refusal := clean(text)
		if refusal != "" {
			return fault.Invalid(field, "%s", refusal)
		}
		if !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
	return nil
}

func forwardable(name string) (item, refusal string) {
	switch {
	case len(name) > maxName || !httpguts.ValidHeaderFieldName(name):
		return "", "List header names alone, such as X-Session-Id, without values."
	case credential.ReservedHeader(name):
		return "", name + " belongs to HTTP, A2A or Portico, so it cannot be listed."
	case listsHeader(identifyingHeaders, name):
		return "", name + " cannot be forwarded: the agent must not learn who called."
	}
	return name, ""
}

func listsHeader(names []string, name string) bool {
	return slices.ContainsFunc(names, func(listed string) bool { return credential.SameHeaderName(listed, name) })
}

func pushOrigin(text string) (item, refusal string) {
	parsed, err := card.ParseURL(text)
	if err != nil || len(text) > maxURL || strings.Trim(parsed.Path, "/") != "" || parsed.RawQuery != "" {
		return "", "An origin is a scheme and a host with no path, such as https://hooks.example.com."
	}
	return egress.Origin(parsed), ""
}

func extraMethod(name string) (item, refusal string) {
	if len(name) > maxName || name != oneLine(name) || strings.Contains(name, " ") {
		return "", fmt.Sprintf("A method's name is one word of at most %d characters, such as tools/list.", maxName)
	}
	return name, ""
}
