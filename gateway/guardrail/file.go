package guardrail

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

var wideEncodings = map[string]encoding.Encoding{
	"text/plain; charset=utf-16le": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"text/plain; charset=utf-16be": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// minLegacyText is the shortest content that is taken for text though it is not
// UTF-8. A few digits are base64 too, and decode to what looks like Latin-1.
const minLegacyText = 16

// inlineFile reads a file by what it holds, whatever type it claims. Under 0.3
// REST the Go SDK puts base64 inside the base64, and others do not.
func (w *walker) inlineFile(p *passage, t token, maybeTwice bool) {
	content, err := decodeBase64(t.text())
	if err != nil || !bytes.HasPrefix(t.json, []byte(`"`)) {
		w.fail(errNotBase64)
		return
	}
	layers := 1
	if maybeTwice && (!w.encodesOnce || len(content) >= minLegacyText) {
		switch inner, err := base64.StdEncoding.AppendDecode(nil, content); {
		case err != nil:
			w.encodesOnce = true
		case sniff(inner).readable && (utf8.Valid(inner) || len(inner) >= minLegacyText || bytes.HasSuffix(content, []byte("="))):
			content, layers = inner, 2
		default:
			w.unreadFiles++ // and the outer layer is read, in case that was the file
		}
	}
	kind := sniff(content)
	if !kind.plain {
		w.unreadFiles++
	}
	if !kind.readable || len(content) == 0 {
		return
	}
	// Neither conversion fails: both replace what they cannot convert.
	if kind.wide != nil {
		content, _ = kind.wide.NewDecoder().Bytes(content)
	}
	encode := func(text []byte) []byte {
		if kind.wide != nil {
			text, _ = kind.wide.NewEncoder().Bytes(text)
		}
		for range layers {
			text = base64.StdEncoding.AppendEncode(nil, text)
		}
		return text
	}
	w.addPart(p, &part{start: t.start, end: t.end(), original: content, text: content, encode: encode})
}

// fileKind says how far a file can be read. One that is readable but not plain,
// such as a Latin-1 export, is screened and still counts as not read.
type fileKind struct {
	readable, plain bool
	wide            encoding.Encoding
}

func sniff(content []byte) fileKind {
	mediaType := http.DetectContentType(content)
	if wide, ok := wideEncodings[mediaType]; ok {
		return fileKind{readable: true, plain: true, wide: wide}
	}
	if wide := unmarkedUTF16(content); wide != nil {
		return fileKind{readable: true, wide: wide}
	}
	valid := utf8.Valid(content) || (strings.HasPrefix(mediaType, "text/") && utf8.Valid(withoutCutRunes(content)))
	return fileKind{
		readable: valid || strings.HasPrefix(mediaType, "text/"),
		plain:    valid && mediaType != "application/octet-stream" && mediaType != "application/pdf",
	}
}

// withoutCutRunes leaves out the characters that a chunk shares with its neighbours.
func withoutCutRunes(chunk []byte) []byte {
	for n := 1; n < utf8.UTFMax && len(chunk) > 0 && !utf8.RuneStart(chunk[0]); n++ {
		chunk = chunk[1:]
	}
	return withoutCutRune(chunk)
}

// unmarkedUTF16 knows the later chunks of a file in UTF-16, which have no byte order mark, by their zeros.
func unmarkedUTF16(chunk []byte) encoding.Encoding {
	if len(chunk)%2 != 0 || bytes.IndexByte(chunk, 0) < 0 {
		return nil
	}
	var zeros [2]int
	for i, b := range chunk {
		if b == 0 {
			zeros[i%2]++
		}
	}
	for high, order := range []unicode.Endianness{unicode.BigEndian, unicode.LittleEndian} {
		if zeros[high] > len(chunk)/4 && zeros[1-high] == 0 {
			return unicode.UTF16(order, unicode.IgnoreBOM)
		}
	}
	return nil
}

// decodeBase64 takes both alphabets, padded or not, as protobuf's JSON does.
func decodeBase64(text []byte) ([]byte, error) {
	alphabet := base64.RawStdEncoding
	if bytes.ContainsAny(text, "-_") {
		alphabet = base64.RawURLEncoding
	}
	return alphabet.AppendDecode(nil, bytes.TrimRight(text, "=\r\n"))
}
