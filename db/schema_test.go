package db

import "testing"

func TestStarsAreSpelledOut(t *testing.T) {
	tables := schema{"pets": {"id", "name"}, "owners": {"id"}}
	for query, want := range map[string]string{
		"SELECT * FROM pets WHERE id IN (SELECT id FROM owners)": "SELECT id, name FROM pets WHERE id IN (SELECT id FROM owners)",
		"SELECT p.*, o.id FROM owners o JOIN pets p ON true":     "SELECT p.id, p.name, o.id FROM owners o JOIN pets p ON true",
		"SELECT 1, pets.*\n\tFROM pets":                          "SELECT 1, pets.id, pets.name\n\tFROM pets",
		"DELETE FROM pets WHERE id = $1 RETURNING *":             "DELETE FROM pets WHERE id = $1 RETURNING id, name",
		"SELECT * FROM (SELECT * FROM owners) o":                 "SELECT * FROM (SELECT id FROM owners) o",
		"SELECT count(*), 2 * 3 FROM pets":                       "SELECT count(*), 2 * 3 FROM pets",
	} {
		if got := tables.expand(query); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
