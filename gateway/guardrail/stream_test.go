package guardrail

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"portico/gateway/fault"
)

func TestOnlyTheUndecidedTailWaits(t *testing.T) {
	long := strings.Repeat("word ", 60)
	for name, c := range map[string]struct {
		events []string
		want   [][]string
	}{
		"split match": {
			[]string{chunk("a", "Pay 4111 1111"), chunk("a", " 1111 1111, now", "append"), chunk("a", " please", "append", "lastChunk")},
			[][]string{{"Pay "}, {"[CREDIT_CARD], "}, {"now please"}, nil},
		},
		"final status":  {[]string{chunk("a", "To "+email), completed}, [][]string{{"To "}, {"[EMAIL]", ""}, nil}},
		"end of stream": {[]string{chunk("a", "Hello you")}, [][]string{{"Hello "}, {"you"}}},
		"empty last chunk": {
			[]string{chunk("a", "Hello you"), `{"artifactUpdate":{"artifact":{"artifactId":"a","parts":[]},"append":true,"lastChunk":true}}`},
			[][]string{{"Hello "}, {"you", ""}, nil},
		},
		"replaced artifact": {[]string{chunk("a", "one two"), chunk("a", "three!")}, [][]string{{"one "}, {"two", "three!"}, nil}},
		"two artifacts": {
			[]string{chunk("a", "ann@"), chunk("b", "4111 1111"), chunk("a", "example.com!", "append"), chunk("b", " 1111 1111!", "append")},
			[][]string{nil, nil, {"[EMAIL]"}, {"[CREDIT_CARD]", "!", "!"}, nil},
		},
		"subscribing midway": {
			[]string{`{"task":{"id":"t","status":{"state":"TASK_STATE_WORKING"},"artifacts":[{"artifactId":"a","parts":[{"text":"Pay 4111 1111"}]}]}}`, chunk("a", " 1111 1111!", "append")},
			[][]string{{"Pay "}, {"[CREDIT_CARD]!"}, nil},
		},
		"progress notes stay whole": {
			[]string{progress("Searching..."), progress("Reading the card"), progress(card + " found!"), progress("Writing"), chunk("a", "Done!")},
			[][]string{{"Searching..."}, nil, {"Reading the card", "[CREDIT_CARD] found!"}, nil, {"Writing", "Done!"}, nil},
		},
		"split across status messages":      {[]string{progress("Pay 4111 1111"), progress(" 1111 1111!")}, [][]string{nil, {"Pay [CREDIT_CARD]", "!"}, nil}},
		"a long status message stays whole": {[]string{progress(long + "end"), completed}, [][]string{nil, {long + "end", ""}, nil}},
		"a note does not join an address":   {[]string{progress("Looking"), chunk("a", email+"!")}, [][]string{nil, {"Looking", "[EMAIL]!"}, nil}},
		"a data part keeps its place":       {[]string{chunk("a", "See table"), `{"artifactUpdate":{"artifact":{"artifactId":"a","parts":[{"data":1}]},"append":true}}`, completed}, [][]string{{"See "}, nil, {"table", "", ""}, nil}},
		"a message is whole":                {[]string{`{"message":{"parts":[{"text":"To ` + email + `"}]}}`}, [][]string{nil, {"To [EMAIL]"}}},
	} {
		steps, err := play(setOf(t, redactPII), &Report{}, c.events...)
		if diff := cmp.Diff(c.want, textsOf(steps)); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestHeldTextGoesOutInTheAgentsDialect(t *testing.T) {
	for event, want := range map[string]string{
		`{"jsonrpc":"2.0","id":9007199254740993,"result":{"kind":"artifact-update","taskId":"t","contextId":"c","artifact":{"artifactId":"a","parts":[{"kind":"text","text":"Hi you"}]}}}`: `{"jsonrpc":"2.0","id":9007199254740993,"result":{"kind":"artifact-update","taskId":"t","contextId":"c","artifact":{"artifactId":"a","parts":[{"kind":"text","text":"you"}]},"append":true}}`,
		`{"jsonrpc":"2.0","id":"7","result":` + chunk("a", "Hi you") + `}`: `{"jsonrpc":"2.0","id":"7","result":` + chunk("a", "you", "append") + `}`,
		chunk("a", "Hi you"): chunk("a", "you", "append"),
	} {
		if steps, err := play(setOf(t, redactPII), &Report{}, event); err != nil || !slices.Equal(steps[1], []string{want}) {
			t.Errorf("%v\n got %s\nwant %s", err, steps[1], want)
		}
	}
}

func TestABlockSendsNoneOfTheMatch(t *testing.T) {
	steps, err := play(setOf(t, blockPII), &Report{}, chunk("a", "Pay 4111 1111"), chunk("a", " 1111 1111", "append"), completed)
	if diff := cmp.Diff([][]string{{"Pay "}, nil, nil}, textsOf(steps)); !fault.Is(err, fault.GuardrailBlocked) || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestLoggingHoldsNothing(t *testing.T) {
	events := []string{chunk("a", "Pay 4111 1111"), chunk("a", " 1111 1111", "append"), progress("to " + email)}
	var report Report
	steps, err := play(setOf(t, Rule{Kind: PII, Action: Log}), &report, events...)
	if diff := cmp.Diff([][]string{events[:1], events[1:2], events[2:], nil}, steps); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	if want := "pii #1: log response, 1 credit-card in text; pii #1: log response, 1 email in text"; summary(report) != want {
		t.Error(summary(report))
	}
}

func TestManyOpenArtifactsLoseNoText(t *testing.T) {
	var events []string
	for i := range maxOpenLanes + 3 {
		events = append(events, chunk(fmt.Sprint(i), "x"))
	}
	steps, err := play(setOf(t, redactPII), &Report{}, events...)
	if got := received(steps); err != nil || got != strings.Repeat("x", len(events)) || len(steps[len(events)]) > fewArtifacts {
		t.Errorf("%v: %q, %d events at the end", err, got, len(steps[len(events)]))
	}
}

func received(steps [][]string) string { return strings.Join(slices.Concat(textsOf(steps)...), "") }

var fragments = []string{
	" ", " ", "\n", ".", ", ", "-", "the", "7", "é", "世界", "😀", `"`, email, card, "4111", "+1 (415) 555-2671", "DE89 3704 0044 0532 0130 00", "078-05-1120", "10.0.0.1",
	"Project\nFalcon", "CONFIDENTIAL", "cafe\u0301", "ACME-12345", "AKIA" + "IOSFODNN7EXAMPLE", "-----BEGIN PRIVATE KEY-----\nMIIE", "-----END PRIVATE KEY-----",
}

func drawChunks(t *rapid.T) []string {
	text := []rune(strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 1, 30).Draw(t, "text"), ""))
	var chunks []string
	for len(text) > 0 {
		size := min(len(text), rapid.IntRange(1, 40).Draw(t, "size"))
		chunks, text = append(chunks, string(text[:size])), text[size:]
	}
	return chunks
}

func TestHoweverATextIsCutTheCallerGetsTheSame(t *testing.T) {
	set := setOf(t, builtins...)
	rapid.Check(t, func(t *rapid.T) {
		chunks := drawChunks(t)
		whole, err := set.Text(t.Context(), Response, []byte(strings.Join(chunks, "")), &Report{})
		if err != nil {
			t.Fatal(err)
		}
		events := []string{chunk("a", chunks[0])}
		for _, text := range chunks[1:] {
			events = append(events, chunk("a", text, "append"))
		}
		ending := rapid.SampledFrom([][]string{nil, {completed}, {chunk("a", "", "append", "lastChunk")}}).Draw(t, "ending")
		if steps, err := play(set, &Report{}, append(events, ending...)...); err != nil || received(steps) != string(whole) {
			t.Fatalf("%v: %q gives %q, and whole %q", err, chunks, received(steps), whole)
		}
	})
}

// Status messages may stand alone, so each is read by itself too, which can only redact more.
func TestAStoredTaskShowsWhatItsStreamShowed(t *testing.T) {
	set := setOf(t, builtins...)
	rapid.Check(t, func(t *rapid.T) {
		var events, parts []string
		for _, text := range drawChunks(t) {
			events, parts = append(events, progress(text)), append(parts, `{"text":`+string(quote([]byte(text)))+`}`)
		}
		steps, err := play(set, &Report{}, events...)
		stored, storedErr := set.Reply(t.Context(), []byte(`{"artifacts":[{"parts":[`+strings.Join(parts, ",")+`]}]}`), FirstTurn, &Report{})
		if want := received([][]string{{string(stored)}}); err != nil || storedErr != nil || received(steps) != want {
			t.Fatalf("%v, %v: %s gives %q, and stored %q", err, storedErr, parts, received(steps), want)
		}
	})
}

func TestAStreamCannotFillMemoryWithItsIDs(t *testing.T) {
	set, long := setOf(t, redactPII), strings.Repeat("x", maxIDBytes)
	for name, event := range map[string]string{
		"artifact": chunk(long, "ann@exam"),
		"task":     strings.Replace(chunk("a", "ann@exam"), `"t"`, `"`+long+`"`, 1),
		"context":  strings.Replace(progress("ann@exam"), `"c"`, `"`+long+`"`, 1),
		"call":     `{"id":"` + long + `","result":` + chunk("a", "ann@exam") + `}`,
	} {
		if steps, err := play(set, &Report{}, event); err == nil || !strings.Contains(err.Error(), "ids are longer") || len(steps[0]) > 0 {
			t.Errorf("a long %s id gave %v, and %d events", name, err, len(steps[0]))
		}
	}
	if _, err := play(set, &Report{}, chunk(long[:maxIDBytes/2], "ann@exam")); err != nil {
		t.Errorf("an id within the limit: %v", err)
	}
}
