package detect

import "slices"

// The entities of personal data.
const (
	Email      = "email"
	Phone      = "phone"
	CreditCard = "credit-card"
	IBAN       = "iban"
	USSSN      = "us-ssn"
	IPAddress  = "ip-address"
)

// PIIEntities lists every entity that [PII] knows.
func PIIEntities() []string { return []string{Email, Phone, CreditCard, IBAN, USSSN, IPAddress} }

// PII finds the given entities of personal data. If ownURL is set, the address
// in a link below it is no one's, and is passed over so that the link still works.
func PII(entities []string, ownURL string) Scanner {
	// Where two formats start at one place, the earlier wins.
	all := []format{
		{entity: Email, first: bytesOf(alnum|wideLetter) + "_", match: matchEmail},
		{first: bytesOf(hex), match: matchUUID},
		{entity: IBAN, first: bytesOf(letter), match: standingAlone(matchIBAN)},
		{entity: CreditCard, first: "23456", match: standingAlone(matchCard)},
		{entity: USSSN, first: bytesOf(digit), match: standingAlone(matchSSN)},
		{entity: IPAddress, first: bytesOf(digit), match: matchIPv4},
		{entity: IPAddress, first: bytesOf(hex) + ":", match: matchIPv6},
		{entity: Phone, first: bytesOf(digit) + "+(", match: standingAlone(matchPhone)},
	}
	all = slices.DeleteFunc(all, func(f format) bool { return f.entity != "" && !slices.Contains(entities, f.entity) })
	if ownURL != "" {
		all = append(all, spared(ownURL+"/"))
	}
	return newFormats(all)
}

func spared(literal string) format {
	return format{first: literal[:1], match: func(c *cursor, start int) (int, int) {
		if !c.has(start, literal) {
			return 0, 0
		}
		return start, start + len(literal)
	}}
}
