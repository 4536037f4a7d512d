// Package access tests sign-in, tokens and roles, and who may use each route.
package access

import (
	"testing"

	"portico/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
