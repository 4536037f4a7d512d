// Package guardrails tests the screening of messages, and rate limits.
package guardrails

import (
	"testing"

	"portico/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
