// Package password hashes and checks passwords with argon2id.
package password

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"portico/gateway/fault"
	"portico/gateway/input"
)

// The bounds of a password, in characters.
const (
	MinLength = 12
	MaxLength = 256
)

const (
	concurrentHashes = 2
	longestWait      = 10 * time.Second
	saltBytes        = 16
	keyBytes         = 32
	costFormat       = "m=%d,t=%d,p=%d"
	hashPrefix       = "$argon2id$v=19$"
)

type cost struct {
	memoryKiB, passes uint32
	lanes             uint8
}

// currentCost follows OWASP's Password Storage Cheat Sheet. Each hash records
// its own cost, so raising it leaves stored passwords valid.
var currentCost = cost{memoryKiB: 19 * 1024, passes: 2, lanes: 1}

// Hasher runs a few hashes at a time, so that a flood of sign-ins cannot take
// the memory and the cores that calls need.
type Hasher struct{ slots chan struct{} }

// NewHasher returns a Hasher that is safe for concurrent use.
func NewHasher() *Hasher { return &Hasher{slots: make(chan struct{}, concurrentHashes)} }

// AttemptsOn is the key of the attempts at a username's password, and the start of
// its keys by address. It is a hash, as people type passwords into the wrong field.
func AttemptsOn(username string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(input.Fold(username))))
}

// Validate refuses a password that is too short or too long.
func Validate(password string) error {
	switch length := utf8.RuneCountInString(password); {
	case length < MinLength:
		return fault.Invalid("password", "Use at least %d characters. A few unrelated words make a good password.", MinLength)
	case length > MaxLength:
		return fault.Invalid("password", "Use at most %d characters.", MaxLength)
	}
	return nil
}

// Hash returns the salted hash of a password in the PHC string format.
func (h *Hasher) Hash(ctx context.Context, password string) (string, error) {
	salt := make([]byte, saltBytes)
	rand.Read(salt)
	key, err := h.derive(ctx, password, salt, currentCost)
	if err != nil {
		return "", err
	}
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(hashPrefix+costFormat+"$%s$%s",
		currentCost.memoryKiB, currentCost.passes, currentCost.lanes, encode(salt), encode(key)), nil
}

// Matches reports whether hash was made from password. An empty hash matches
// nothing but takes as long as any other, which hides whether an account exists.
func (h *Hasher) Matches(ctx context.Context, hash, password string) (bool, error) {
	if hash == "" {
		_, err := h.Hash(ctx, password)
		return false, err
	}
	c, salt, want, err := parse(hash)
	if err != nil {
		return false, fmt.Errorf("read stored password hash: %w", err)
	}
	got, err := h.derive(ctx, password, salt, c)
	return err == nil && subtle.ConstantTimeCompare(got, want) == 1, err
}

func (h *Hasher) derive(ctx context.Context, password string, salt []byte, c cost) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	select {
	case h.slots <- struct{}{}:
		defer func() { <-h.slots }()
	case <-ctx.Done():
		return nil, fault.New(fault.Overloaded, "Too many passwords are being checked. Try again in a moment.")
	}
	// Keyboards differ in how they compose accented letters.
	return argon2.IDKey(norm.NFKC.Bytes([]byte(password)), salt, c.passes, c.memoryKiB, c.lanes, keyBytes), nil
}

func parse(hash string) (c cost, salt, key []byte, err error) {
	var encoded [2]string
	fields := strings.ReplaceAll(strings.TrimPrefix(hash, hashPrefix), "$", " ")
	if _, err = fmt.Sscanf(fields, costFormat+" %s %s", &c.memoryKiB, &c.passes, &c.lanes, &encoded[0], &encoded[1]); err != nil {
		return c, nil, nil, err
	}
	if salt, err = base64.RawStdEncoding.DecodeString(encoded[0]); err != nil {
		return c, nil, nil, err
	}
	key, err = base64.RawStdEncoding.DecodeString(encoded[1])
	return c, salt, key, err
}
