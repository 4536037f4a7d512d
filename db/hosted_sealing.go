package db

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"
	"fmt"
	"slices"
)

// sealOverhead is the nonce and the tag that sealing adds to a part.
const sealOverhead = 28

// A part is sealed under its name and its turn's number, so that it opens nowhere else.
// What belongs to the whole conversation has the number 0.
const (
	partMemory     = "memory"
	partReply      = "reply"
	partDigest     = "digest"
	partFiles      = "files"
	partTranscript = "transcript"
	partRequest    = "request"
	partDraft      = "draft"
)

// conversationKey seals all of one conversation. Only this key is sealed with the
// master key, so that rotating that, or checking it at the start, reads no messages.
type conversationKey struct {
	conversationID string
	secret         []byte
	aead           cipher.AEAD
}

// newConversationKey gives the value of the column `sealed`.
func (d *DB) newConversationKey(id string) []byte {
	return d.keys.seal(randomBytes(keySize), "conversations", id)
}

func (d *DB) openConversationKey(id string, sealed []byte) (conversationKey, error) {
	secret, err := d.keys.unseal(sealed, "conversations", id)
	if err != nil {
		return conversationKey{}, err
	}
	block, err := aes.NewCipher(secret)
	if err != nil {
		return conversationKey{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return conversationKey{id, secret, aead}, err
}

// seal stores nothing as nothing, which lets a query tell what a turn has.
func (k conversationKey) seal(part string, turn int, plain []byte) []byte {
	if len(plain) == 0 || string(plain) == "null" && part != partDraft {
		return []byte{}
	}
	return k.aead.Seal(nil, nil, plain, fmt.Append(nil, part, turn)) //nolint:gosec // This cipher draws its own nonce.
}

func (k conversationKey) sealJSON(part string, turn int, value any) ([]byte, error) {
	plain, err := json.Marshal(value)
	return k.seal(part, turn, plain), err
}

// open overwrites sealed, to spare a copy.
func (k conversationKey) open(part string, turn int, sealed []byte) ([]byte, error) {
	if len(sealed) == 0 {
		return nil, nil
	}
	plain, err := k.aead.Open(sealed[:0], nil, sealed, fmt.Append(nil, part, turn))
	if err != nil {
		return nil, fmt.Errorf("the %s of conversation %s is damaged or belongs to another row", part, k.conversationID)
	}
	return plain, nil
}

func (k conversationKey) openText(part string, turn int, sealed []byte, into *string) error {
	plain, err := k.open(part, turn, sealed)
	*into = string(plain)
	return err
}

func (k conversationKey) openJSON(part string, turn int, sealed []byte, into any) error {
	plain, err := k.open(part, turn, sealed)
	if err != nil || len(plain) == 0 {
		return err
	}
	if json.Unmarshal(plain, into) != nil { // The decoder's error may quote the content.
		return fmt.Errorf("the %s of conversation %s cannot be decoded", part, k.conversationID)
	}
	return nil
}

// Charge is told how many more bytes of a conversation a read loads. Its error ends the read.
type Charge func(ctx context.Context, bytes int64) error

// loadedUnasked is how much a read loads before it is charged, which spares small ones a round trip.
const loadedUnasked = 32 << 10

// Measured is part of each row of a charged read.
type Measured struct {
	// Total is the size of all the rows' sealed values.
	Total int64
}

func (m Measured) total() int64 { return m.Total }

// charged runs a query that leaves its sealed values out if their total is more than $1.
// It is then run again, once that total has been charged.
//
// Lengths must be MATERIALIZED before a window function sees them: SQLite otherwise
// copies the whole values into the window, and measures them there.
func charged[T interface{ total() int64 }](
	ctx context.Context, d *DB, charge Charge, query string, args ...any,
) ([]T, error) {
	for paid := int64(0); ; {
		room := max(paid, loadedUnasked)
		rows, err := many[T](ctx, d, query, slices.Concat([]any{room}, args)...)
		if err != nil || len(rows) == 0 {
			return nil, err
		}
		total := rows[0].total()
		if total > paid {
			err, paid = charge(ctx, total-paid), total
		}
		if err != nil {
			return nil, err
		}
		if total <= room {
			return rows, nil
		}
	}
}

// first gives the only row of a read, or ErrNotFound.
func first[T any](rows []T, err error) (row T, _ error) {
	if len(rows) == 0 {
		return row, cmp.Or(err, ErrNotFound)
	}
	return rows[0], err
}
