// Package ownership tests that a task stays private to its caller.
package ownership

import (
	"testing"

	"portico/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
