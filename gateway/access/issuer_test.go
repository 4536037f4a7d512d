package access

import "testing"

func TestIssuerURLs(t *testing.T) {
	for issuer, valid := range map[string]bool{
		"https://login.example.com":          true,
		"https://login.example.com/realm/a/": true,
		"http://127.0.0.1:9000":              true,
		"http://localhost:9000":              true,
		"http://login.example.com":           false,
		"https://me:secret@example.com":      false,
		"https://example.com?tenant=a":       false,
		"login.example.com":                  false,
		"":                                   false,
	} {
		if err := CheckIssuerURL("issuer", &issuer); (err == nil) != valid {
			t.Errorf("%q: %v", issuer, err)
		}
	}
}
