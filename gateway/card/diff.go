package card

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"portico/gateway/wire/rawjson"
)

// Canonical is the card indented with its members sorted, so that two cards which
// differ only in layout give the same text. Signatures are left out: Portico does
// not serve them, and some agents sign afresh on every request.
func (c *Card) Canonical() string {
	var text strings.Builder
	for _, doc := range c.documents {
		text.WriteString(rawjson.Indented(without(doc.root, "signatures")) + "\n")
	}
	return text.String()
}

// Diff shows how a card has changed as a unified diff. It is empty if the two
// differ only in layout.
func Diff(stored, published *Card) string {
	return udiff.Unified("stored", "published", stored.Canonical(), published.Canonical())
}

// Indent lays out JSON for reading, keeping its order. Other text is unchanged.
func Indent(text string) string {
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(text), "", "  ") != nil {
		return text
	}
	return indented.String()
}
