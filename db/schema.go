package db

import (
	"context"
	"regexp"
	"strings"
)

var (
	starPattern  = regexp.MustCompile(`(SELECT|RETURNING|,)\s+(?:(\w+)\.)?\*`)
	tablePattern = regexp.MustCompile(`\b(?:FROM|JOIN|INTO|UPDATE)\s+(\w*)(?:\s+(?:AS\s+)?([a-z]\w*))?`)
)

// schema lists each table's columns as this version's migrations left them.
type schema map[string][]string

func (d *DB) loadSchema(ctx context.Context) error {
	query := `SELECT t.name AS table_name, c.name AS column_name FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' ORDER BY c.cid`
	if d.IsPostgres() {
		query = `SELECT table_name, column_name FROM information_schema.columns
			WHERE table_schema = current_schema() ORDER BY ordinal_position`
	}
	rows, err := many[struct{ TableName, ColumnName string }](ctx, d, query)
	d.schema = schema{}
	for _, row := range rows {
		d.schema[row.TableName] = append(d.schema[row.TableName], `"`+row.ColumnName+`"`)
	}
	return err
}

// expand spells out each * of a table. A column that a newer version adds would
// otherwise have no field to go to, and would void PostgreSQL's prepared statements.
// In a join, write alias.*: a bare * stands for the first table only.
func (s schema) expand(query string) string {
	if !strings.Contains(query, "*") {
		return query
	}
	var expanded strings.Builder
	copied := 0
	for _, at := range starPattern.FindAllStringSubmatchIndex(query, -1) {
		keywordEnd, end := at[3], at[1]
		qualifier, scope := strings.TrimSpace(query[keywordEnd:end-1]), query[end:]
		if query[at[0]:keywordEnd] == "RETURNING" {
			scope = query
		}
		if names := s[tableIn(scope, strings.TrimSuffix(qualifier, "."))]; names != nil {
			expanded.WriteString(query[copied:keywordEnd] + " " + qualifier + strings.Join(names, ", "+qualifier))
			copied = end
		}
	}
	return expanded.String() + query[copied:]
}

// tableIn finds the table that has the alias or, given none, the first.
func tableIn(query, alias string) string {
	for _, match := range tablePattern.FindAllStringSubmatch(query, -1) {
		if alias == "" || alias == match[1] || alias == match[2] {
			return match[1]
		}
	}
	return ""
}
