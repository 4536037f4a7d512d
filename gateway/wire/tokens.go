package wire

import (
	"portico/gateway/fault"
	"portico/gateway/wire/rawjson"
)

// MaxTokens bounds the values, keys and brackets of a body that is decoded. Each
// costs up to a few hundred bytes, so a body's size alone says little.
const MaxTokens = 500_000

// CountTokens counts the JSON tokens of a text, and stops just past [MaxTokens].
func CountTokens(text []byte) (count int) {
	s := rawjson.NewScanner(rawjson.WithoutMark(text))
	for s.Token(); s.OK() && count <= MaxTokens; s.Token() {
		count++
	}
	_ = s.Close() // Whoever decodes the text reports what is wrong with it.
	return count
}

func hasTooManyTokens(text []byte) bool {
	return len(text) > MaxTokens && CountTokens(text) > MaxTokens
}

func checkRequestTokens(body []byte) error {
	if hasTooManyTokens(body) {
		return fault.New(fault.TooLarge,
			"The request has more than %d JSON values, keys and brackets, which is more than Portico decodes. Send large data as a file.", MaxTokens)
	}
	return nil
}

func checkReplyTokens(body []byte) error {
	if hasTooManyTokens(body) {
		return fault.New(fault.AgentBadResponse,
			"The agent's reply has more than %d JSON values, keys and brackets, which is more than Portico decodes. Have it return large data as a file.", MaxTokens)
	}
	return nil
}
