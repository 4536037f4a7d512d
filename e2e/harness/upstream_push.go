package harness

import "strings"

// OfferingPush adds push notifications to the capabilities of a card.
func OfferingPush(card string) string {
	return strings.Replace(card, `"capabilities":{`, `"capabilities":{"pushNotifications":true,`, 1)
}
