package detect_test

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/uuid"

	"portico/gateway/guardrail/detect"
)

var pii = detect.PII(detect.PIIEntities(), "")

func TestPersonalDataAsPeopleWriteIt(t *testing.T) {
	expectFound(t, pii, detect.Email, "ann@example.com", "Ann.O'Neil+a2a@mail.example.co.uk", "ANN@EXAMPLE.COM", "Ann@Example.Com",
		"josé@bücher.de", "иван@пример.рф", "4111111111111111@example.com", "_svc@example.io")
	expectFound(t, pii, detect.Phone, "+1 415 555 2671", "+14155552671", "+1 (415) 555-2671", "+1-415-555-2671", "(415) 555-2671", "(415)555-2671",
		"415-555-2671", "415.555.2671", "415 555 2671", "1-800-555-0199", "555-123-4567", "+44 20 7946 0958", "+44 (0)20 7946 0958", "(+44) 20 7946 0958",
		"020 7946 0958", "07700 900123", "06 12 34 56 78", "06.12.34.56.78", "+33 6 12 34 56 78", "030/12345678", "0049 30 9018 2000", "(02) 9876 5432",
		"+91 98765 43210", "(415)5552671", "(415) 5552671", "1 (415) 5552671", "1(415)5552671", "+1 4155552671", "+1(415)5552671",
		"(11) 91234-5678", "(020) 79460958", "020 79460958", "415\u2011555\u20112671")
	expectFound(t, pii, detect.CreditCard, "4111111111111111", "4111 1111 1111 1111", "4111-1111-1111-1111", "4111 - 1111 - 1111 - 1111",
		"4111  1111  1111  1111", "4111\u00a01111\u00a01111\u00a01111", "5555 5555 5555 4444", "2223003122003222", "3782 822463 10005", "378282246310005",
		"3056 930902 5904", "6011 1111 1111 1117", "3566002020360505", "4222222222222", "6205 5000 0000 0000 004")
	expectFound(t, pii, detect.IBAN, "DE89370400440532013000", "DE89 3704 0044 0532 0130 00", "de89-3704-0044-0532-0130-00",
		"GB82 WEST 1234 5698 7654 32", "FR14 2004 1010 0505 0001 3M02 606", "NL91ABNA0417164300", "NO93 8601 1117 947", "CH93 0076 2011 6238 5295 7")
	expectFound(t, pii, detect.USSSN, "078-05-1120", "123 45 6789")
	expectFound(t, pii, detect.IPAddress, "192.0.2.17", "10.0.0.1", "8.8.8.8", "2001:db8::1", "2001:0DB8:85a3:0000:0000:8a2e:0370:7334", "fe80::1", "::ffff:192.0.2.1")
}

func TestPersonalDataInContext(t *testing.T) {
	for text, want := range map[string]string{
		"4111 1111 1111 1111 123 12/29":           "<credit-card> 123 12/29",
		"4111 1111 1111 1111 5555 5555 5555 4444": "<credit-card> <credit-card>",
		"room 12 4111 1111 1111 1111":             "room 12 <credit-card>",
		"card-4111111111111111":                   "card-<credit-card>",
		"BE68 5390 0754 7034 from me":             "<iban> from me",
		"phone 415-5552671, fax 415555-2671":      "phone <phone>, fax <phone>",
		"Call 415 5552671 or tel 1-415-5552671":   "Call <phone> or tel <phone>",
		"mobile 98765 43210, cell 415.5552671":    "mobile <phone>, cell <phone>",
		"phone: +1.4155552671, phone 555-2671":    "phone: <phone>, phone <phone>",
		"415-555-2671x12, Tel+14155552671":        "<phone>x12, Tel<phone>",
		"/v1/cards/4111111111111111/charges":      "/v1/cards/<credit-card>/charges",
		"myCardNo=4111111111111111_1229":          "myCardNo=<credit-card>_1229",
		"SSN: 078051120":                          "SSN: <us-ssn>",
		"My phone number is 4155552671":           "My phone number is <phone>",
		"<ann@example.com>,bob@example.org":       "<<email>>,<email>",
		"'ann@example.com'":                       "'<email>'",
		"mailto:ann@example.com?subject=Hi":       "mailto:<email>?subject=Hi",
		"well...ann@example.comThanks":            "well...<email>Thanks",
		"192.0.2.1:8080 and 192.0.2.0/24":         "<ip-address>:8080 and <ip-address>/24",
		"192.0.2.1-192.0.2.9":                     "<ip-address>-<ip-address>",
		"[2001:db8::1]:443, ip:2001:db8::2: down": "[<ip-address>]:443, ip:<ip-address>: down",
	} {
		expect(t, pii, text, want)
	}
}

func TestNoFalseAlarms(t *testing.T) {
	for _, text := range []string{
		// Order numbers and other codes.
		"Order 112-1234567-1234567", "order #4155552671", "ORD-2024-000123", "PO-415-555-2671", "invoice 078051120", "1234567890123456", "4111 1111 1111 1112",
		"1Z999AA10123456784", "9400 1000 0000 0000 0000 00", "ISBN 978-0-306-40615-7", "ISBN 0-306-40615-2", "ZIP 02134-1234", "0012-3456-7890", "DE89 3704 0044 0532 0130 01",
		"000-12-3456", "666-12-3456", "912-34-5678", "123-00-4567", "hotel booking 4155552671",
		// UUIDs and hashes.
		"550e8400-e29b-41d4-a716-446655440000", "41111111-1111-1111-1111-111111111111", "00000000-0000-0000-0000-000000000000", "01234567-0123-4567-8901-012345678901",
		"da39a3ee5e6b4b0d3255bfef95601890afd80709", "00:1a:2b:3c:4d:5e", "43:51:43:a1:b5:fc:8b:b7:0a:3a:a9:b1:0f:66:73:a8",
		"40128888-8888-4885-a1b2-0a1b2c3d4e5f", "abcdefab-4111-1111-1111-1111abcdef01", "id40128888-8888-4885-a1b2-0a1b2c3d4e5f", "9f3e_4111111111111111",
		"4111111111111111-9f3e", "9f3e_078-05-1120", "415-555-2671-a1b2c3", "aGVsbG8/4111111111111111+d29ybGQ=", "dGhpcyBpcw+14155552671/aB3x",
		"x9Kq2Lm_DE89370400440532013000", "00:1a:2b:ff:fe:3c:4d:5e", "1a2b:3c4d:5e6f:1a2b:3c4d:5e6f:1a2b:3c4d:5e6f:1a2b",
		"invoice 305-4412345", "phone bill 2024-01-15 10:30", "cell 1234567.891",
		// Dates and times.
		"2024-01-15", "2024-01-15T10:30:00.123456+02:00", "01-02-2024 10:30", "01.02.2024 12:00", "01/02/2024 09:15", "12:30:45", "1705314600", "1705314600123",
		"20240115103000", "2019 2020 2021 2022", "09:00-17:00", "2024-01-15 10:30:00 +0200 2024",
		// Versions.
		"v1.2.3", "1.26.8", "v1.2.3.4", "version 1.2.3.4", "Version: 10.2.0.1", "10.0.19041.1", "120.0.6099.109", "1.2.3.4.5", "react@18.2.0", "pkg@latest", "logo@2x.png",
		// Prices and measures.
		"$1,234.56", "€1.234.567,89", "1 234 567,89", "1 000 000 000", "4111111111111111.50", "0.4111111111111111", "+1234567.89", "+37.7749295", "+12 345", "100 200 3000", "0.123456789012",
		// Code.
		"std::vector", "dead::beef", "x[1::2]", "@handle", "a @ b.com",
	} {
		expect(t, pii, text, text)
	}
}

func TestRandomIdentifiersAreLeftAlone(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for range 50_000 {
		var b [48]byte
		_, _ = random.Read(b[:])
		// Digits alone are the hardest case.
		digits := strings.Map(func(r rune) rune { return '0' + r%10 }, hex.EncodeToString(b[:16]))
		text := strings.Join([]string{
			uuid.UUID(b[:16]).String(), uuid.MustParse(digits).String(), hex.EncodeToString(b[:20]),
			base64.StdEncoding.EncodeToString(b[:]), base64.URLEncoding.EncodeToString(b[:]),
		}, ", ")
		if got := marked(pii, text); got != text {
			t.Fatalf("%s gives %s", text, got)
		}
	}
}

func TestOnlyChosenEntitiesAreFound(t *testing.T) {
	expect(t, detect.PII([]string{detect.Phone}, ""), "ann@example.com, 415-555-2671, 10.0.0.1", "ann@example.com, <phone>, 10.0.0.1")
}

func TestLinksToPorticoItselfStayWhole(t *testing.T) {
	for own, cases := range map[string]map[string]string{
		"http://10.0.0.1:8080": {
			"Allow it: http://10.0.0.1:8080/consent":   "Allow it: http://10.0.0.1:8080/consent",
			"http://10.0.0.1:8080/?from=10.0.0.2":      "http://10.0.0.1:8080/?from=<ip-address>",
			"http://10.0.0.1:9090/, 10.0.0.1:8080/ ok": "http://<ip-address>:9090/, <ip-address>:8080/ ok",
		},
		"https://[2001:db8:1::7]": {"See https://[2001:db8:1::7]/consent": "See https://[2001:db8:1::7]/consent"},
	} {
		for text, want := range cases {
			expect(t, detect.PII(detect.PIIEntities(), own), text, want)
		}
	}
}
