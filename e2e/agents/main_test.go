// Package agents tests registering remote agents, and configuration as a file.
package agents

import (
	"testing"

	"portico/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
