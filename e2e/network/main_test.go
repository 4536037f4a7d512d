// Package network tests outbound connections, proxies and relays.
package network

import (
	"testing"

	"portico/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
