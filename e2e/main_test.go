// Package e2e tests that released programs and data keep working. The packages
// below it test the real binary by subject.
package e2e

import (
	"testing"

	"portico/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
