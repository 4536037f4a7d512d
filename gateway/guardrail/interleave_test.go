package guardrail

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"portico/gateway/fault"
)

// playSlowly lets more than maxPause go by before each event.
func playSlowly(t *testing.T, set *Set, events ...string) (got []string, err error) {
	synctest.Test(t, func(t *testing.T) {
		stream := set.Stream(&Report{})
		for _, event := range append(slices.Clip(events), completed) {
			time.Sleep(2 * maxPause)
			var out [][]byte
			if out, err = stream.Event(t.Context(), []byte(event)); err != nil {
				return
			}
			for _, event := range out {
				got = append(got, string(event))
			}
		}
	})
	return got, err
}

func playAtOnce(_ *testing.T, set *Set, events ...string) ([]string, error) {
	return playAll(set, events...)
}

const (
	dataChunk = `{"artifactUpdate":{"artifact":{"artifactId":"d","parts":[{"data":{}}]}}}`
	askedWell = `{"role":"ROLE_USER","parts":[{"text":"Well?"}]}`
)

func TestNeitherAPauseNorAnotherTextReleasesTheStartOfAMatch(t *testing.T) {
	sets := []*Set{setOf(t, builtins...), setOf(t, blocking(builtins)...)}
	asked := snapshot("WORKING", `"history":[`+askedWell+`]`)
	others := []string{dataChunk, chunk("o", "!", "append"), progress("!"), asked}
	for name, shape := range shapes {
		for _, match := range [][2]string{
			{"411", "1 1111 1111 1111"}, {"4111 1111 1111", " 1111"}, {"ann.smith", "@example.com"},
			{"AKIAIOSF", "ODNN7EXAMPLE"}, {"confiden", "tial"},
		} {
			for _, other := range others {
				events := []string{shape(0, "See"), shape(1, " "+match[0]), other, other, shape(2, match[1]+"!")}
				inSameCarrier := strings.Contains(other, "artifactId") == strings.Contains(events[0], "artifactId")
				if joined(other) == "!" && inSameCarrier && name != "file" && name != "appended" {
					continue // No client joins the two halves.
				}
				for _, set := range sets {
					for _, play := range []func(*testing.T, *Set, ...string) ([]string, error){playAtOnce, playSlowly} {
						if got, _ := play(t, set, events...); strings.Contains(joined(got...), match[0][:3]) {
							t.Errorf("%s around %s: %q", name, other, joined(got...))
						}
					}
				}
			}
		}
	}
}

func TestTokensThatTwoCarriersBringAreHeldInBoth(t *testing.T) {
	var events []string
	for n, token := range []string{"ann", ".smith", "@example", ".com"} {
		events = append(events, progress(token), chunk(fmt.Sprint(n), token, "lastChunk"))
	}
	if got, err := playAll(setOf(t, redactPII), events...); err != nil || strings.Contains(joined(got...), "ann") {
		t.Errorf("%q, %v", joined(got...), err)
	}
}

func TestNoShapeLeavesTheStartOfAnAddress(t *testing.T) {
	for name, shape := range shapes {
		var events []string
		for n, token := range []string{"To", " jo", "ann", ".smith", "@example", ".com"} {
			events = append(events, shape(n, token))
		}
		if got, err := playAll(setOf(t, redactPII), events...); err != nil || joined(got...) != "To [EMAIL]" {
			t.Errorf("%s: %q, %v", name, joined(got...), err)
		}
	}
}

func TestASlowTextKeepsItsOrder(t *testing.T) {
	for name, shape := range shapes {
		for _, between := range [][]string{nil, {dataChunk}} {
			var events []string
			for n, token := range []string{"It is ", "12", "34", "56", "!", " Good", "bye"} {
				events = append(append(events, shape(n, token)), between...)
			}
			if got, err := playSlowly(t, setOf(t, redactPII), events...); err != nil || joined(got...) != "It is 123456! Goodbye" {
				t.Errorf("%s: %q, %v", name, joined(got...), err)
			}
		}
	}
}

func TestMuchBehindHalfAMatchDoesNotPushItOut(t *testing.T) {
	set, long := setOf(t, redactPII), strings.Repeat("!", maxQueued+1)
	got, err := playAll(set, progress("4111 1111"), chunk("a", long), progress(" 1111 1111"))
	if text := strings.ReplaceAll(joined(got...), "!", ""); err != nil || text != "[CREDIT_CARD]" {
		t.Errorf("got %q, %v", text, err)
	}
	got, err = playAll(set, progress("4111 1111"), `{"statusUpdate":{"metadata":{"a":"`+long+`"}}}`)
	if !fault.Is(err, fault.AgentBadResponse) || len(got) > 0 {
		t.Errorf("got %q, %v", joined(got...), err)
	}
}

// A snapshot repeats the text so far, as a draft of its artifact or as the history of its status messages.
func TestSnapshotsAmongChunksShowNoMatchAndChangeNothingElse(t *testing.T) {
	set := setOf(t, redactPII)
	rapid.Check(t, func(t *rapid.T) {
		// A text that is shorter than minRepeat is not seen to be repeated.
		text := "See " + drawText(t, append(slices.Clone(harmless[:5]), card+",", "ann@1111.com,"))
		whole, _ := set.Text(t.Context(), Response, []byte(text), &Report{})
		inArtifact := rapid.Bool().Draw(t, "in an artifact")
		var events []string
		history := rapid.SampledFrom([][]string{nil, {askedWell}}).Draw(t, "history")
		for runes, end := []rune(text), 0; end < len(runes); {
			start := end
			end = min(len(runes), end+rapid.IntRange(1, 20).Draw(t, "size"))
			piece, isSnapshot := string(runes[start:end]), rapid.Bool().Draw(t, "snapshot")
			history = append(history, gjson.Get(message("m", piece), "message").Raw)
			switch {
			case isSnapshot && inArtifact:
				draft := gjson.Get(chunk("a", string(runes[:end])), "artifactUpdate.artifact").Raw
				events = append(events, snapshot("WORKING", `"artifacts":[`+draft+`]`))
			case isSnapshot:
				events = append(events, snapshot("WORKING", `"history":[`+strings.Join(history, ",")+`]`))
			case inArtifact:
				events = append(events, chunk("a", piece, "append"))
			default:
				events = append(events, progress(piece))
			}
		}
		got, err := playAll(set, events...)
		if err != nil || strings.Contains(joined(got...), "11") {
			t.Fatalf("%v: %q became %q\n%s", err, text, joined(got...), strings.Join(events, "\n"))
		}
		if inArtifact && text == string(whole) && replacedText(got, "a") != text {
			t.Fatalf("%q ends as %q\n%s", text, replacedText(got, "a"), strings.Join(events, "\n"))
		}
	})
}

func TestUTF16IsReadWhereverItIsCut(t *testing.T) {
	set := setOf(t, redactPII)
	for mark, format := range map[string]string{"\xff\xfe": "%c\x00", "\xfe\xff": "\x00%c"} {
		file := mark
		for _, r := range "Pay " + card + " now" {
			file += fmt.Sprintf(format, r)
		}
		for size := 3; size < len(file); size++ {
			var events []string
			for part := range slices.Chunk([]byte(file), size) {
				events = append(events, fileChunk(len(events), string(part)))
			}
			got, err := playAll(set, events...)
			text := strings.Fields(strings.ReplaceAll(joined(got...), "\x00", ""))
			if err != nil || strings.Join(text, " ") != mark+"Pay [CREDIT_CARD] now" || len(joined(got...))%2 != 0 {
				t.Errorf("in chunks of %d: %q, %v", size, joined(got...), err)
			}
		}
	}
}

func TestAShortChunkInREST03IsReadInBothWays(t *testing.T) {
	for name, wrap := range map[string]func(string) string{"once": func(s string) string { return s }, "twice": b64} {
		for _, chunks := range [][]string{{"bill", "@example.com"}, {"ann", "@ex", "ample.com"}, {"411", "111", "1111111111"}} {
			var events []string
			for n, text := range chunks {
				events = append(events, dialects[2](fileChunk(n, wrap(text))))
			}
			got, err := playAll(setOf(t, redactPII), events...)
			var text string
			for _, event := range got {
				content := []byte(joined(event))
				if name == "twice" {
					content, _ = base64.StdEncoding.AppendDecode(nil, content)
				}
				text += string(content)
			}
			if err != nil || (text != "[EMAIL]" && text != "[CREDIT_CARD]") {
				t.Errorf("%q encoded %s: %q, %v", chunks, name, text, err)
			}
		}
	}
}
