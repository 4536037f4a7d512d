package input

import (
	"strings"
	"testing"

	"portico/gateway/fault"
)

func TestANameHasOneSpelling(t *testing.T) {
	for typed, want := range map[string]string{"\ufeff Ada \r\n": "Ada", "cafe\u0301": "café", "نامه\u200cها": "نامه\u200cها"} {
		if name := typed; Name("name", &name) != nil || name != want {
			t.Errorf("%q became %q", typed, name)
		}
	}
	for _, name := range []string{"", " \u200b", "a\u202eb", "a\nb", "a\u2028b", "a\u200bb", "a\xffb", strings.Repeat("é", MaxName+1)} {
		if err := Name("name", &name); err == nil || fault.From(err).Field != "name" {
			t.Errorf("%q gives %v", name, err)
		}
	}
	if !SameName(" CAFÉ", "cafe\u0301") || SameName("cafe", "café") {
		t.Error("only accents should tell these apart")
	}
	if stored := "a\u202eb"; !keeps(stored) {
		t.Error("a stored name is refused")
	}
}

func keeps(stored string) bool {
	changed, err := Rename("name", &stored, stored)
	return !changed && err == nil
}

func TestOnlyWholeWebURLsPass(t *testing.T) {
	for address, ok := range map[string]bool{
		"\ufeff HTTPS://a.example:8443/x?y=1\n": true, "http://[::1]": true, "a.example": false, "ftp://a.example": false, "http://:80": false,
		"https://u:p@a.example": false, "http://a.example:65536": false, "http://a.example/" + strings.Repeat("x", maxURL): false,
	} {
		if _, err := URL("url", &address); (err == nil) != ok {
			t.Errorf("%.40q gives %v", address, err)
		}
	}
}

func TestACursorIsReadBackOrRefused(t *testing.T) {
	if key, err := ReadCursor[string](Cursor("é & ü")); key != "é & ü" || err != nil {
		t.Errorf("read %q, %v", key, err)
	}
	for _, cursor := range []string{"billing", "%%", Cursor(7), Cursor("a\x00")} {
		if _, err := ReadCursor[string](cursor); !fault.Is(err, fault.InvalidInput) {
			t.Errorf("%q gives %v", cursor, err)
		}
	}
}
