package secret

import (
	"bufio"
	"encoding/json"
	"errors"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// maxMaskedLine is far more than is ever quoted of an error. A longer line is masked in pieces.
const maxMaskedLine = 32 << 10

// Echoes lists the forms in which a server might repeat the given values: whole,
// without a scheme word, and escaped for a URL. Longer forms come first.
// A header that only switches something on or off hides nothing.
func Echoes(values ...string) []string {
	var forms []string
	for _, value := range values {
		_, afterScheme, _ := strings.Cut(value, " ")
		for _, form := range []string{value, afterScheme, url.QueryEscape(value)} {
			if form != "" && form != "true" && form != "false" && !slices.Contains(forms, form) {
				forms = append(forms, form)
			}
		}
	}
	slices.SortStableFunc(forms, func(a, b string) int { return len(b) - len(a) })
	return slices.Clip(forms)
}

// Spellings lists all that [Mask] looks for.
func Spellings(secrets []string) (all [][]byte) {
	for _, secret := range secrets {
		for _, spelling := range slices.Compact(spellings(secret)) {
			all = append(all, []byte(spelling))
		}
	}
	return all
}

func spellings(secret string) []string {
	quoted, _ := json.Marshal(secret) // A string always marshals.
	minimal := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(secret)
	return []string{
		minimal, strings.ReplaceAll(minimal, "/", `\/`), string(quoted[1 : len(quoted)-1]), secret,
		url.PathEscape(secret), html.EscapeString(secret),
	}
}

var errorMember = regexp.MustCompile(`"error"\s*:\s*["{]`)

// maskedBody hides secrets in the errors of a reply, a line at a time: in all of
// a failed reply, and in the error events of a stream. Other text is left alone,
// since a key for a local model is often an ordinary word.
type maskedBody struct {
	io.Closer
	lines   *bufio.Reader
	secrets []string
	failed  bool
	pending []byte
	err     error
}

// MaskErrors makes a reply hide the secrets that its errors repeat.
func MaskErrors(reply *http.Response, secrets []string) {
	reply.ContentLength = -1
	reply.Header.Del("Content-Length")
	reply.Body = &maskedBody{
		Closer: reply.Body, lines: bufio.NewReaderSize(reply.Body, maxMaskedLine),
		secrets: secrets, failed: reply.StatusCode >= http.StatusBadRequest,
	}
}

func (b *maskedBody) Read(into []byte) (int, error) {
	for len(b.pending) == 0 {
		if b.err != nil {
			return 0, b.err
		}
		if b.pending, b.err = b.lines.ReadSlice('\n'); errors.Is(b.err, bufio.ErrBufferFull) {
			b.err = nil
		}
		if b.failed || errorMember.Match(b.pending) {
			b.pending = Mask(b.pending, b.secrets)
		}
	}
	n := copy(into, b.pending)
	b.pending = b.pending[n:]
	return n, nil
}
