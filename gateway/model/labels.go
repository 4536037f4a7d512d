package model

import (
	"regexp"
	"slices"
	"strings"

	"portico/gateway/wire/rawjson"
)

// labelWords are what providers make the types, codes and parameter names of their errors from.
var labelWords = strings.Fields(`above access account active already api argument auth authentication available
	bad balance base billing budget call calls capacity choice completion connection content context credit data
	deactivated deadline decommissioned denied deployment disabled empty engine error exceed exceeded exhausted exists
	expired failed failure filter filtered forbidden format found function functions gateway generation hard header
	image implemented input insufficient internal invalid json key large length limit limited long many max message
	messages min missing model not operation organization output overloaded param parameter parse permission policy
	precondition prompt quota rate reached region request requests required resource response responsible ai role
	schema server service size stream string supported temperature timeout token tokens too tool tools type
	unauthenticated unauthorized unavailable unknown unprocessable entity unsupported url use validation value violation`)

var (
	labelShape = regexp.MustCompile(`^[A-Za-z_.-]{1,64}$`)
	labelWord  = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
)

// labelsOf gives the type, code and the like of an endpoint's error, each after a comma. Any
// field may quote the conversation, so one is given only if it is made of known words alone.
func labelsOf(body []byte) string {
	failure := rawjson.Value(body)
	for first := range failure.Items() { // Gemini wraps its error in a list, and vLLM in nothing.
		failure = first
		break
	}
	if inner := failure.Get("error"); inner.Kind() == '{' {
		failure = inner
	}
	var labels strings.Builder
	for _, field := range []string{"type", "code", "status", "param"} {
		if label := failure.Get(field).Unquoted(); isKnownLabel(label) {
			labels.WriteString(", " + field + " " + label)
		}
	}
	return labels.String()
}

func isKnownLabel(label string) bool {
	unknown := func(word string) bool { return !slices.Contains(labelWords, strings.ToLower(word)) }
	return labelShape.MatchString(label) && !slices.ContainsFunc(labelWord.FindAllString(label, -1), unknown)
}
