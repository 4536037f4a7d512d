package access

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
)

// Prefixes tell people and secret scanners what a secret is.
const (
	TokenPrefix        = "portico_tk_"
	ClientSecretPrefix = "portico_cs_"
)

// NewSecret returns 256 random bits, which is why a fast hash may store them.
func NewSecret(prefix string) string {
	random := make([]byte, 32)
	rand.Read(random)
	return prefix + base64.RawURLEncoding.EncodeToString(random)
}

// HashOf is how a token, a sign-in or a code is stored.
func HashOf(secret string) []byte {
	hash := sha256.Sum256([]byte(secret))
	return hash[:]
}

// HexHashOf is HashOf for a text column.
func HexHashOf(secret string) string { return hex.EncodeToString(HashOf(secret)) }
