// Package faults tests kills, failing storage, bad peers and the memory budget.
package faults

import (
	"testing"

	"portico/e2e/harness"
)

func TestMain(m *testing.M) { harness.MainAlone(m) }
