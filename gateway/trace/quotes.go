package trace

import "regexp"

// quotation also matches a quote that was cut short, and the rest of an HTTP parser's
// complaint about a line, which it does not always put in quotes.
var quotation = regexp.MustCompile(`(?s)"(\\.|[^"\\])*("|\\?$)|(malformed (MIME header|HTTP)[a-z :]*:) .*`)

// WithoutQuotes takes out of an error's text what it quotes of a request or a reply.
// Parsers quote what they could not read, and that may be message content.
func WithoutQuotes(text string) string { return quotation.ReplaceAllString(text, `$3"…"`) }
