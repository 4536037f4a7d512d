package db_test

import (
	"bytes"
	"testing"

	"portico/db"
	"portico/db/dbtest"
)

func TestSealOverKeepsNoPreviousKey(t *testing.T) {
	sealOver := func(stored []byte, current string, previous ...string) []byte {
		keys, err := db.NewKeyring(current, previous...)
		must(t, err)
		sealed, err := dbtest.Open(t, db.Config{Dir: t.TempDir(), Keys: keys}).SealOver(stored, "assets", "a", "value")
		must(t, err)
		return sealed
	}
	oldKey, newKey := db.NewKey(), db.NewKey()
	before := sealOver(nil, oldKey)
	after := sealOver(before, newKey, oldKey)
	if bytes.Equal(after, before) || !bytes.Equal(sealOver(after, newKey), after) {
		t.Error("the column must change with the key, and then stay")
	}
}
