// Package hosted tests hosted agents and the playground.
package hosted

import (
	"testing"

	"portico/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
