// Package operations tests backups, keys, replicas, the demo and the release.
package operations

import (
	"testing"

	"portico/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
