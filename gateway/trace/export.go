package trace

import (
	"encoding/csv"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf16"

	"portico/gateway/each"
)

const (
	csvType = "text/csv; charset=utf-8"
	// maxCell is the most that a cell of Excel holds, in UTF-16 units. More spills into the next row.
	maxCell = 32767
	cutMark = "… [cut: the JSON Lines export has it whole]"
)

// Export is a file that is written as it is read from the database.
type Export struct {
	name, contentType string
	write             func(io.Writer) error
}

// Send answers an HTTP request with the file.
func (e Export) Send(setHeader func(name, value string), body io.Writer) {
	setHeader("Content-Type", e.contentType)
	setHeader("Content-Disposition", `attachment; filename="`+e.name+`"`)
	if err := e.write(body); err != nil {
		// Breaking the connection keeps a part from passing for the whole.
		slog.Warn("An export broke off", "file", e.name, "error", err)
		panic(http.ErrAbortHandler)
	}
}

// feed gives each of its items to write, until that or the database fails.
type feed[T any] func(write func(T) error) error

// csvExport is a table that spreadsheets open as it is. Without the byte order mark, Excel misreads UTF-8.
func csvExport[T any](name string, head []string, items feed[T], cells func(T) []string) Export {
	return Export{name + ".csv", csvType, func(w io.Writer) error {
		if _, err := io.WriteString(w, "\ufeff"); err != nil {
			return err
		}
		table := csv.NewWriter(w)
		if err := table.Write(head); err != nil {
			return err
		}
		if err := items(func(item T) error { return table.Write(each.Map(cells(item), asCell)) }); err != nil {
			return err
		}
		table.Flush()
		return table.Error()
	}}
}

func asCell(text string) string { return fitted(asText(text)) }

// asText puts an apostrophe before what a spreadsheet would take for a formula.
// Some skip leading space first, and some accept the full-width signs.
func asText(cell string) string {
	shown := strings.TrimLeftFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	if strings.IndexAny(shown, "=+-@＝＋－＠") == 0 || strings.IndexAny(cell, "\t\r\n") == 0 {
		return "'" + cell
	}
	return cell
}

func fitted(cell string) string {
	units, fits := 0, 0
	for at, r := range cell {
		if units <= maxCell-len(cutMark) {
			fits = at
		}
		if units += utf16.RuneLen(r); units > maxCell {
			return cell[:fits] + cutMark
		}
	}
	return cell
}
