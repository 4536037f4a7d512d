// Package records tests traces, the audit log, the overview and telemetry.
package records

import (
	"testing"

	"portico/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
