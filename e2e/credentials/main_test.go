// Package credentials tests connections, assets and consent, and that no secret shows.
package credentials

import (
	"testing"

	"portico/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
