package detect_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"portico/gateway/guardrail/detect"
)

// mark writes "<entity>" in place of each match.
func mark(text string, found []detect.Span) string {
	var out strings.Builder
	from := 0
	for _, span := range found {
		out.WriteString(text[from:span.Start] + "<" + span.Entity + ">")
		from = span.End
	}
	return out.String() + text[from:]
}

func marked(scanner detect.Scanner, text string) string {
	found, _ := scanner.Scan([]byte(text), 0, true)
	return mark(text, found)
}

// inChunks scans as a stream does, keeping no more than the contract allows.
func inChunks(scanner detect.Scanner, chunks []string) (out string, mostHeld int) {
	var text string
	var found []detect.Span
	from := 0
	for i, chunk := range chunks {
		text += chunk
		kept := max(0, from-detect.Lookbehind)
		spans, decided := scanner.Scan([]byte(text[kept:]), from-kept, i == len(chunks)-1)
		for _, span := range spans {
			found = append(found, detect.Span{Start: span.Start + kept, End: span.End + kept, Entity: span.Entity})
		}
		from = kept + decided
		mostHeld = max(mostHeld, len(text)-from)
	}
	return mark(text, found), mostHeld
}

// expect checks a text whole, and one character at a time.
func expect(t *testing.T, scanner detect.Scanner, text, want string) {
	t.Helper()
	if got := marked(scanner, text); got != want {
		t.Errorf("%q gives %q, want %q", text, got, want)
	} else if got, _ := inChunks(scanner, strings.Split(text, "")); got != want {
		t.Errorf("%q in characters gives %q, want %q", text, got, want)
	}
}

func expectFound(t *testing.T, scanner detect.Scanner, entity string, samples ...string) {
	t.Helper()
	for _, sample := range samples {
		for _, frame := range []string{"%", "See %.", "(%)", "x=%, then 7 more", "请联系%谢谢", `{"a":"one\n%\ntwo"}`} {
			expect(t, scanner, strings.Replace(frame, "%", sample, 1), strings.Replace(frame, "%", "<"+entity+">", 1))
		}
	}
}

func pattern(t testing.TB, expression string) *detect.Pattern {
	t.Helper()
	p, err := detect.NewPattern(expression)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func allScanners(t testing.TB) map[string]detect.Scanner {
	return map[string]detect.Scanner{
		"pii":         pii,
		"secrets":     detect.Secrets(),
		"words":       detect.Words([]string{"ab", "ab ba", "straße", "việt"}, false),
		"whole words": detect.Words([]string{"ab", "ab ba", "é"}, true),
		"pattern":     pattern(t, `(?im)\bab{1,3}\b|^4\d{2}|1{2,6}$|b.?a`),
	}
}

var fragments = []string{
	"a", "b", "ab", "BA", " ", "\n", "-", ".", "@", ":", "::", "+", "(", ")", `\n`, `\`, "1", "0", "4111", "1111", "555", "415", "12", "10.0.0.1",
	"ann@example.com", "4111 1111 1111 1111", "DE89 3704 0044 0532 0130 00", "078-05-1120", "2001:db8::1", "phone ", "_", "/", "aB3x", "9f3e", "40128888-8888-4885-", "x", "ssn ", "version ",
	"é", "e\u0301", "\u0301", "\u0323", "viê", "t", "STRASSE", "\u200b", "\u00a0", "世", "sk-", "AKIA", "IOSFODNN7EXAMPLE", "Bearer ", "://",
	"eyJhbGciOiJIUzI1", "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----",
}

func TestCuttingATextChangesNoMatch(t *testing.T) {
	for name, scanner := range allScanners(t) {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 1, 60).Draw(t, "text"), "")
			chunks := []string{""}
			for _, r := range text {
				if chunks[len(chunks)-1] += string(r); rapid.Bool().Draw(t, "cut") {
					chunks = append(chunks, "")
				}
			}
			if got, _ := inChunks(scanner, chunks); got != marked(scanner, text) {
				t.Fatalf("%q gives %q, and whole %q", chunks, got, marked(scanner, text))
			}
		}))
	}
}

func TestHeldTextIsBounded(t *testing.T) {
	for name, scanner := range allScanners(t) {
		for _, unit := range []string{"a", "a.", "1", "1 ", "a@b.", "a\u200b", "\u0301", "ab ", " ", "a:", "DE89 "} {
			chunks := []string{"ab"}
			for range 12 {
				chunks = append(chunks, strings.Repeat(unit, 200/len(unit)))
			}
			if _, held := inChunks(scanner, chunks); held > detect.MaxHold {
				t.Errorf("%s holds %d bytes of %q repeated", name, held, unit)
			}
		}
	}
}

func TestOnlyAPossibleMatchIsHeld(t *testing.T) {
	for _, c := range []struct {
		scanner    detect.Scanner
		text, held string
	}{
		{pii, "Nothing to see here! ", ""},
		{pii, "Working...", ""},
		{pii, "Write to ann", "ann"},
		{pii, "The card is 4111 1111", "4111 1111"},
		{detect.Secrets(), "The key follows", ""},
		{detect.Secrets(), "Key: -----BEGIN PRIVATE KEY-----\nMIIE\n", "-----BEGIN PRIVATE KEY-----\nMIIE\n"},
		{detect.Words([]string{"project falcon"}, false), "About Project F", "Project F"},
		{detect.Words([]string{"project falcon"}, false), "About Project X", ""},
		{pattern(t, `ACME-\d{6}`), "Ticket ACME-12", "ACME-12"},
		{pattern(t, `ACME-\d{6}`), "Ticket ACME-x", ""},
	} {
		if _, decided := c.scanner.Scan([]byte(c.text), 0, false); c.text[decided:] != c.held {
			t.Errorf("%q holds %q, want %q", c.text, c.text[decided:], c.held)
		}
	}
}

func FuzzScan(f *testing.F) {
	for _, fragment := range fragments {
		f.Add("a "+fragment+".", 4)
	}
	f.Add("\xc3@\xc3.\xff\xe2\x80", 1)
	scanners := allScanners(f)
	f.Fuzz(func(t *testing.T, text string, cut int) {
		runes := []rune(text)
		cut = min(max(cut, 0), len(runes))
		for name, scanner := range scanners {
			marked(scanner, text) // a file need not be UTF-8
			if got, _ := inChunks(scanner, []string{string(runes[:cut]), string(runes[cut:])}); got != marked(scanner, string(runes)) {
				t.Errorf("%s: cutting %q at %d gives %q", name, text, cut, got)
			}
		}
	})
}
