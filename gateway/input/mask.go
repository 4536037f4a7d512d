package input

import (
	"strings"

	"portico/gateway/fault"
)

// Mask stands for a stored secret. It is what reads back, and saving it again keeps the secret.
const Mask = "****"

// Masked is a secret as it reads back.
func Masked(secret string) string {
	if secret == "" {
		return ""
	}
	return Mask
}

// KeepSecret returns the value to store for a secret field. The mask cannot stand for
// a secret that has moved, so that nobody sends one they do not know somewhere new.
func KeepSecret(field, typed, stored string, moved bool) (string, error) {
	switch typed = Trim(typed); {
	case typed != Mask && strings.HasPrefix(typed, Mask):
		return "", fault.Invalid(field,
			"A value cannot begin with %s, which stands for the stored one. Enter the new value alone.", Mask)
	case typed != Mask:
		return typed, nil
	case stored == "":
		return "", fault.Invalid(field, "There is no stored value for %s to keep. Enter the value.", Mask)
	case moved:
		return "", SecretMoved(field)
	}
	return stored, nil
}

// SecretMoved refuses a change that needs a secret to be entered again.
func SecretMoved(field string) error {
	return fault.Invalid(field, "This change would send the stored secret somewhere new. Enter it again.")
}
