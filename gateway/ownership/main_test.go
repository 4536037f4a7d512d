package ownership

import (
	"testing"

	"portico/db/dbtest"
)

func TestMain(m *testing.M) {
	defer dbtest.StopPostgres()
	m.Run()
}
