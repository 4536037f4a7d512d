package guardrail

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"portico/gateway/fault"
)

// A shape is one way in which an agent sends the nth chunk of a text.
type shape func(n int, text string) string

func message(id, text string) string {
	return fmt.Sprintf(`{"message":{"messageId":%q,"role":"ROLE_AGENT","parts":[{"text":%s}]}}`, id, quote([]byte(text)))
}

func fileChunk(n int, content string) string {
	return fmt.Sprintf(`{"artifactUpdate":{"taskId":"t","artifact":{"artifactId":"f","parts":[{"raw":%q}]},"append":%t}}`, b64(content), n > 0)
}

func snapshot(state, members string) string {
	return `{"task":{"id":"t",` + members + `,"status":{"state":"TASK_STATE_` + state + `"}}}`
}

var shapes = map[string]shape{
	"appended":        func(_ int, text string) string { return chunk("a", text, "append") },
	"replaced":        func(_ int, text string) string { return chunk("r", text) },
	"new artifacts":   func(n int, text string) string { return chunk(fmt.Sprint(n), text) },
	"whole artifacts": func(n int, text string) string { return chunk(fmt.Sprint(n), text, "lastChunk") },
	"status":          func(_ int, text string) string { return progress(text) },
	"one message":     func(_ int, text string) string { return message("m", text) },
	"new messages":    func(n int, text string) string { return message(fmt.Sprint(n), text) },
	"file":            fileChunk,
}

// dialects rewrite an event of REST 1.0.
var dialects = []func(event string) string{
	func(event string) string { return event },
	func(event string) string { return `{"jsonrpc":"2.0","id":1,"result":` + event + `}` },
	strings.NewReplacer(`"ROLE_AGENT","parts"`, `"ROLE_AGENT","content"`, `{"raw":`, `{"file_with_bytes":`, `"taskId"`, `"task_id"`).Replace,
	func(event string) string {
		inner := strings.NewReplacer(`{"text":`, `{"kind":"text","text":`, "TASK_STATE_WORKING", "working").Replace(gjson.Get(event, "@values.0").Raw)
		return `{"jsonrpc":"2.0","id":1,"result":` + inner + `}`
	},
}

// joined is what a client shows that puts together all the text it is sent.
func joined(events ...string) string {
	var text strings.Builder
	var read func(key, value gjson.Result) bool
	read = func(key, value gjson.Result) bool {
		switch {
		case key.Str == "text":
			text.WriteString(value.Str)
		case key.Str == "raw" || key.Str == "file_with_bytes":
			content, _ := base64.StdEncoding.DecodeString(value.Str)
			text.Write(content)
		case value.IsObject() || value.IsArray():
			value.ForEach(read)
		}
		return true
	}
	for _, event := range events {
		gjson.Parse(event).ForEach(read)
	}
	return text.String()
}

// replacedText is what a client ends with that replaces an artifact unless told to append.
func replacedText(events []string, artifact string) (text string) {
	for _, event := range events {
		if gjson.Get(event, "@dig:artifactId|0").Str != artifact {
			continue
		}
		if !gjson.Get(event, "@dig:append|0").Bool() {
			text = ""
		}
		text += joined(event)
	}
	return text
}

var (
	harmless = []string{"the", "Hello", "é", "世界", "😀", "in 2024,", "order 1234567,", "Project X,", "a @ b", "sk-learn"}
	// Each match has "11" in it, and nothing else does.
	sensitive = map[Kind][]string{
		PII:     {card, "4111111111111111", "078-05-1111", "(415) 555-1111", "ann@1111.com"},
		Secrets: {"AKIA" + "IOSFODNN1111MPLE"},
		Words:   {"café 11"},
		Regex:   {"ACME-1111"},
	}
)

func drawText(t *rapid.T, words []string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 12).Draw(t, "words"), " ")
}

// drawEvents cuts a text at random, and sends each chunk in one of a few shapes.
func drawEvents(t *rapid.T, text string) (events []string) {
	names := rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(shapes))), 1, 4).Draw(t, "shapes")
	dialect := rapid.SampledFrom(dialects).Draw(t, "dialect")
	for rest := []rune(text); len(rest) > 0; {
		size := min(len(rest), rapid.IntRange(1, 20).Draw(t, "size"))
		name, piece := rapid.SampledFrom(names).Draw(t, "shape"), string(rest[:size])
		if rest = rest[size:]; name == "file" { // A file is cut by bytes.
			cut := rapid.IntRange(0, len(piece)).Draw(t, "cut")
			events, piece = append(events, dialect(fileChunk(len(events), piece[:cut]))), piece[cut:]
		}
		events = append(events, dialect(shapes[name](len(events), piece)))
	}
	return events
}

func playAll(set *Set, events ...string) ([]string, error) {
	steps, err := play(set, &Report{}, events...)
	return slices.Concat(steps...), err
}

func blocking(rules []Rule) (blocks []Rule) {
	for _, rule := range rules {
		rule.Action = Block
		blocks = append(blocks, rule)
	}
	return blocks
}

func TestNoMixOfShapesChangesAHarmlessText(t *testing.T) {
	sets := []*Set{setOf(t, builtins...), setOf(t, blocking(builtins)...)}
	rapid.Check(t, func(t *rapid.T) {
		text := drawText(t, harmless)
		events := drawEvents(t, text)
		got, err := playAll(rapid.SampledFrom(sets).Draw(t, "set"), events...)
		if err != nil || joined(got...) != text {
			t.Fatalf("%v: %q became %q\n%s", err, text, joined(got...), strings.Join(events, "\n"))
		}
		for _, artifact := range []string{"a", "r", "0", "1"} {
			if got, want := replacedText(got, artifact), replacedText(events, artifact); got != want {
				t.Fatalf("artifact %s ends as %q, want %q", artifact, got, want)
			}
		}
	})
}

func TestNoMixOfShapesCarriesAMatchPast(t *testing.T) {
	for _, rule := range builtins {
		if rule.Kind == Words {
			rule.Words = sensitive[Words]
		}
		t.Run(string(rule.Kind), carriesNoMatchPast(setOf(t, rule), setOf(t, blocking([]Rule{rule})...), sensitive[rule.Kind]))
	}
}

func carriesNoMatchPast(redacts, blocks *Set, matches []string) func(*testing.T) {
	words := slices.Clone(harmless[:5])
	for _, match := range matches {
		words = append(words, match+",")
	}
	return rapid.MakeCheck(func(t *rapid.T) {
		text := drawText(t, words) + " " + rapid.SampledFrom(matches).Draw(t, "last")
		whole, _ := redacts.Text(t.Context(), Response, []byte(text), &Report{})
		events := drawEvents(t, text)
		repeats := rapid.Bool().Draw(t, "the whole text follows")
		if repeats {
			events = append(events, chunk("final", text))
		}
		got, err := playAll(redacts, events...)
		if err != nil || strings.Contains(joined(got...), "11") || (repeats && replacedText(got, "final") != string(whole)) {
			t.Fatalf("%v: %q became %q\n%s", err, text, joined(got...), strings.Join(events, "\n"))
		}
		if got, err = playAll(blocks, events...); !fault.Is(err, fault.GuardrailBlocked) || strings.Contains(joined(got...), "11") {
			t.Fatalf("%v: a block let %q pass\n%s", err, joined(got...), strings.Join(events, "\n"))
		}
	})
}

func TestEveryShapeIsJoinedForEveryRule(t *testing.T) {
	url, _ := newChecker(t)
	tokens := []string{"It is forb", "idden: 4111 11", "11 1111", " 1111"}
	for name, shape := range shapes {
		var events []string
		for n, token := range tokens {
			events = append(events, shape(n, token), `{"statusUpdate":{"status":{"state":"TASK_STATE_WORKING"}}}`)
		}
		events = append(events, shape(9, strings.Join(tokens, "")), completed)
		if got, err := playAll(setOf(t, redactPII), events[:8]...); err != nil || joined(got...) != "It is forbidden: [CREDIT_CARD]" {
			t.Errorf("%s: %q, %v", name, joined(got...), err)
		}
		got, err := playAll(setOf(t, Rule{Kind: Webhook, Action: Block, URL: url}), events[:8]...)
		if !fault.Is(err, fault.GuardrailBlocked) || joined(got...) != "" {
			t.Errorf("%s, webhook: %q, %v", name, joined(got...), err)
		}
		if got, _ = playAll(setOf(t, redactPII), events...); name != "appended" && name != "file" && joined(got...) != strings.Repeat("It is forbidden: [CREDIT_CARD]", 2) {
			t.Errorf("%s, then the whole text: %q", name, joined(got...))
		}
	}
}

func TestTextsThatAreSaidAgainOrInterleaved(t *testing.T) {
	draft := func(text string) string {
		return snapshot("WORKING", `"artifacts":[{"artifactId":"a","parts":[{"text":"`+text+`"}]}]`)
	}
	wide := func(text string) string { return strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	for want, events := range map[string][]string{
		"Pay [CREDIT_CARD]Pay [CREDIT_CARD]Pay [CREDIT_CARD]!": {chunk("a", "Pay 4111 1111"), chunk("a", "Pay 4111 1111 1111"), chunk("a", "Pay "+card+"!")},
		"Use [CREDIT_CARD]Use [CREDIT_CARD]!":                  {draft("Use 4111 1111 1111"), draft("Use " + card + "!")},
		"mail [EMAIL]mail [EMAIL]":                             {progress("mail ann"), progress("@example.com"), progress("mail " + email)},
		"[CREDIT_CARD]":                                        {progress("4242 "), progress("4242 "), progress("4242 "), progress("4242")},
		"[CREDIT_CARD][CREDIT_CARD]":                           {progress("4111 11"), chunk("0", "4111 11"), progress("11 1111"), chunk("1", "11 1111"), progress(" 1111"), chunk("2", " 1111")},
		"a category":                                           {progress("a"), progress(" cat"), progress("egory")},
		"[CREDIT_CARD]Wait!!":                                  {progress("4111 1111"), chunk("a", "Wait!"), progress(" 1111 1111!")},
		"On [CREDIT_CARD]!":                                    {snapshot("WORKING", `"history":[{"role":"ROLE_AGENT","parts":[{"text":"On 4111 1111"}]}]`), progress(" 1111 1111!")},
		"\xff\xfe" + wide("[CREDIT_CARD]!"):                    {fileChunk(0, "\xff\xfe"+wide("4111 1111")), fileChunk(1, wide(" 1111 1111!"))},
		"[REDACTED]!":                                          {fileChunk(0, "caf\xc3"), fileChunk(1, "\xa9!")},
	} {
		set := setOf(t, redactPII, Rule{Kind: Words, Action: Redact, Words: []string{"cat", "café"}, WholeWords: true})
		if got, err := playAll(set, events...); err != nil || joined(got...) != want {
			t.Errorf("got %q, %v, want %q", joined(got...), err, want)
		}
	}
}

func TestAPausedArtifactLetsOthersPassAndStaysHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream := setOf(t, redactPII).Stream(&Report{})
		for _, step := range [][2]string{
			{chunk("a", "Pay 4111 1111"), "Pay "},
			{progress("Still busy!"), "Still busy!"},
			{chunk("a", " 1111 1111!", "append"), "[CREDIT_CARD]!"},
		} {
			time.Sleep(2 * maxPause)
			out, err := stream.Event(t.Context(), []byte(step[0]))
			if got := joinedBytes(out); err != nil || got != step[1] {
				t.Errorf("got %q, %v, want %q", got, err, step[1])
			}
		}
	})
}

func joinedBytes(events [][]byte) (text string) {
	for _, event := range events {
		text += joined(string(event))
	}
	return text
}

func TestAnUnfinishedStreamReleasesNoHalfMatch(t *testing.T) {
	url, _ := newChecker(t)
	for name, shape := range shapes {
		for rule, want := range map[*Rule]string{&redactPII: "card ", &blockPII: "card ", {Kind: Webhook, Action: Block, URL: url}: ""} {
			for _, last := range []string{`{}`, `{"error":{"code":-32603}}`} {
				stream, got := setOf(t, *rule).Stream(&Report{}), ""
				stream.Unfinished = true
				for _, event := range []string{shape(0, "card 4111 1111"), shape(1, " 1111 111"), last} {
					out, _ := stream.Event(t.Context(), []byte(event))
					got += joinedBytes(out)
				}
				if out, err := stream.End(t.Context()); err != nil || got+joinedBytes(out) != want {
					t.Errorf("%s, %s, %s: got %q, %v", name, rule.Kind, last, got+joinedBytes(out), err)
				}
			}
		}
	}
}
