package terminal

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"portico/gateway/each"
)

const (
	gap = 2
	// narrowest is how far a column of prose may shrink.
	narrowest = 12
)

// A Column of prose may be cut short to fit a terminal. Others hold what people copy, and never are.
type Column struct {
	Title string
	Prose bool
}

// A Table prints rows under one heading, in one batch or in several.
type Table struct {
	Columns []Column
	widths  []int
}

// Print adds rows to what the table has printed.
func (t *Table) Print(rows [][]string) {
	if len(rows) > 0 {
		Out.Printf("%s", t.format(rows, Out.width()))
	}
}

func (t *Table) format(rows [][]string, limit int) string {
	if t.widths == nil {
		t.widths = make([]int, len(t.Columns))
		rows = slices.Insert(rows, 0, each.Map(t.Columns, func(column Column) string { return column.Title }))
	}
	for _, row := range rows {
		for i := range row {
			row[i] = cmp.Or(Line(row[i]), "-")
			t.widths[i] = max(t.widths[i], widthOf(row[i]))
		}
	}
	t.fit(limit)
	var text strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			cell = shorten(cell, t.widths[i])
			if text.WriteString(cell); i < len(row)-1 {
				text.WriteString(strings.Repeat(" ", t.widths[i]-widthOf(cell)+gap))
			}
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// fit takes from the widest column of prose until the table is within the limit.
func (t *Table) fit(limit int) {
	total := -gap
	for _, columnWidth := range t.widths {
		total += columnWidth + gap
	}
	for ; limit > 0 && total > limit; total-- {
		widest, most := -1, narrowest
		for i, column := range t.Columns {
			if column.Prose && t.widths[i] > most {
				widest, most = i, t.widths[i]
			}
		}
		if widest < 0 {
			return
		}
		t.widths[widest]--
	}
}

// Fields prints labels and values, given in turn. It leaves out empty values.
func Fields(pairs ...string) {
	widest := 0
	for pair := range slices.Chunk(pairs, 2) {
		widest = max(widest, len(pair[0]))
	}
	for pair := range slices.Chunk(pairs, 2) {
		if value := Line(pair[1]); value != "" {
			Out.Printf("%-*s%s\n", widest+gap, pair[0], value)
		}
	}
}

func shorten(text string, limit int) string {
	if limit <= 0 || widthOf(text) <= limit {
		return text
	}
	used := 0
	for i, r := range text {
		if used += cells(r); used >= limit {
			return text[:i] + "…"
		}
	}
	return text
}

func widthOf(text string) (total int) {
	for _, r := range text {
		total += cells(r)
	}
	return total
}

func cells(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}
