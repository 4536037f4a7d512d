package input

import (
	"errors"
	"net/url"
	"strconv"

	"portico/gateway/fault"
)

const maxURL = 4096

// ParseURL reads an absolute http(s) URL that holds no credentials. Its errors
// complete a sentence whose subject is the URL.
func ParseURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(Trim(text))
	switch {
	case err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "":
		return nil, errors.New("is not an absolute URL that starts with http:// or https://")
	case parsed.User != nil:
		return nil, errors.New("holds a user name or password, which belong in a header or a connection")
	}
	if _, err := strconv.ParseUint("0"+parsed.Port(), 10, 16); err != nil {
		return nil, errors.New("has a port above 65535")
	}
	return parsed, nil
}

// URL is [ParseURL] for a field, which also has a limit on its length.
func URL(field string, address *string) (*url.URL, error) {
	if *address = Trim(*address); len(*address) > maxURL {
		return nil, fault.Invalid(field, "The URL is longer than %d characters.", maxURL)
	}
	parsed, err := ParseURL(*address)
	if err != nil {
		return nil, fault.Invalid(field, "The URL %v.", err)
	}
	return parsed, nil
}
