package detect

import (
	"bytes"
	"strings"
)

// The entities that [Secrets] finds.
const (
	Secret     = "secret"
	PrivateKey = "private-key"
)

const (
	// MaxToken is the most bytes of a token, or of each part of a JWT, that are read and held.
	MaxToken = 8 << 10
	// MaxPrivateKey is the most bytes of a private key that are read and held.
	MaxPrivateKey = 64 << 10
)

// token is a family of keys that start with a fixed prefix.
type token struct {
	prefixes []string
	body     class
	shortest int
}

var tokens = []token{
	{[]string{"AKIA", "ASIA"}, upper | digit, 16},                                   // AWS
	{[]string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"}, urlToken, 30}, // GitHub
	{[]string{"glpat-", "glrt-", "gldt-"}, urlToken, 20},                            // GitLab
	{[]string{"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"}, urlToken, 10},  // Slack
	{[]string{"sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"}, alnum, 16}, // Stripe
	{[]string{"sk-proj-", "sk-ant-", "sk-svcacct-", "sk-or-"}, urlToken, 20},        // OpenAI, Anthropic, OpenRouter
	{[]string{"AIza", "ya29.", "GOCSPX-"}, urlToken, 28},                            // Google
	{[]string{"npm_", "hf_", "gsk_", "xai-", "dop_v1_", "shpat_"}, alnum, 30},       // npm, Hugging Face, Groq, xAI, DigitalOcean, Shopify
	{[]string{"pypi-AgE", "hvs.", "dckr_pat_"}, urlToken, 24},                       // PyPI, Vault, Docker
}

// Secrets finds the common formats of API key, token and private key.
func Secrets() Scanner {
	all := []format{{entity: PrivateKey, first: "-", match: matchPrivateKey}}
	for _, family := range tokens {
		for _, prefix := range family.prefixes {
			all = append(all, prefixed(prefix, family.after(prefix)))
		}
	}
	return newFormats(append(all,
		prefixed("sk-", matchBareKey),
		prefixed("://", matchURLPassword),
		dotted("eyJ", 10, 2, 0), // JSON Web Token
		dotted("SG.", 20, 30),   // SendGrid
		assigned("bearer ", urlToken|base64Sign|dot, 20),
		assigned("aws_secret_access_key", alnum|base64Sign, 40),
		assigned("secretaccesskey", alnum|base64Sign, 40),
		assigned("accountkey", alnum|base64Sign, 40), // Azure Storage
		assigned("hooks.slack.com/services/", alnum|base64Sign, 20),
	))
}

func prefixed(prefix string, match func(*cursor, int) (int, int)) format {
	return format{entity: Secret, first: prefix[:1], second: toLower(prefix[1]), match: match}
}

func (t token) after(prefix string) func(*cursor, int) (int, int) {
	return func(c *cursor, start int) (int, int) {
		if !c.has(start, prefix) {
			return 0, 0
		}
		body := start + len(prefix)
		if end := c.skip(body, t.body, MaxToken); end-body >= t.shortest {
			return start, end
		}
		return 0, 0
	}
}

// matchBareKey takes "sk-" keys, but not a name such as "sk-learn-for-beginners-guide".
func matchBareKey(c *cursor, start int) (int, int) {
	const prefix, shortest = "sk-", 20
	body := start + len(prefix)
	if !c.has(start, prefix) || c.skip(body, urlToken, shortest) < body+shortest {
		return 0, 0
	}
	if isEncoded(encodedBefore(c, start), nil) {
		return 0, 0
	}
	if c.skip(body, alnum, shortest) < body+shortest && c.skip(body, lower|joiner, shortest) == body+shortest {
		return 0, 0
	}
	return start, c.skip(body, urlToken, MaxToken)
}

// dotted matches a prefix, then parts joined by dots that are at least so long.
func dotted(prefix string, shortest ...int) format {
	return prefixed(prefix, func(c *cursor, start int) (int, int) {
		// Starting again after each hyphen would read one long run many times.
		if !c.has(start, prefix) || c.is(start-1, joiner) {
			return 0, 0
		}
		end := start + len(prefix)
		for n, size := range shortest {
			if n > 0 {
				if c.at(end) != '.' {
					return 0, 0
				}
				end++
			}
			part := end
			if end = c.skip(part, urlToken, MaxToken); end-part < size {
				return 0, 0
			}
		}
		return start, end
	})
}

// assigned matches a value that has no form of its own by the lower-case name before it.
func assigned(name string, body class, shortest int) format {
	const maxGap = 8
	match := func(c *cursor, i int) (int, int) {
		if !c.hasFold(i, name) {
			return 0, 0
		}
		start := i + len(name)
		for start < i+len(name)+maxGap && bytes.IndexByte([]byte(` =:"'`), c.at(start)) >= 0 {
			start++
		}
		if c.skip(start, body, shortest) < start+shortest || c.skip(start, lower|joiner|dot, shortest) == start+shortest {
			return 0, 0
		}
		return start, start + len(bytes.TrimRight(c.text[start:c.skip(start, body, MaxToken)], "."))
	}
	return format{entity: Secret, first: name[:1] + strings.ToUpper(name[:1]), second: name[1], named: true, match: match}
}

// matchURLPassword finds the password in "postgres://user:password@host".
func matchURLPassword(c *cursor, i int) (int, int) {
	const longest = 128
	if !c.has(i, "://") {
		return 0, 0
	}
	colon := c.skip(i+len("://"), urlToken|mailSign, longest)
	if c.at(colon) != ':' {
		return 0, 0
	}
	end := colon + 1
	for end < colon+longest && c.at(end) > ' ' && bytes.IndexByte([]byte(`@/"`), c.at(end)) < 0 {
		end++
	}
	if end == colon+1 || c.at(end) != '@' {
		return 0, 0
	}
	return colon + 1, end
}

const (
	pemBegin  = "-----BEGIN "
	pemEnd    = "-----END "
	pemDashes = "-----"
	maxLabel  = 40
)

// matchPrivateKey reads a PEM or PGP block. One with no footer runs to the end
// of the text, because part of a key is a secret too.
func matchPrivateKey(c *cursor, start int) (int, int) {
	if !c.has(start, pemBegin) {
		return 0, 0
	}
	label := start + len(pemBegin)
	body := labelEnd(c, label)
	if !bytes.Contains(c.text[label:body], []byte("PRIVATE KEY")) {
		return 0, 0
	}
	end := min(len(c.text), start+MaxPrivateKey)
	footer := bytes.Index(c.text[body:end], []byte(pemEnd))
	if footer < 0 {
		for c.at(end)&0xC0 == 0x80 && end > body { // not in the middle of a character
			end--
		}
		return start, end
	}
	end = labelEnd(c, body+footer+len(pemEnd))
	if c.has(end, pemDashes) {
		end += len(pemDashes)
	}
	return start, end
}

func labelEnd(c *cursor, start int) int {
	end := start
	for end < start+maxLabel && (c.is(end, upper|digit) || c.at(end) == ' ') {
		end++
	}
	return end
}
