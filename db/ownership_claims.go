package db

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"time"
)

// claims are ownerships in memory. They hold no pointer, so that the collector
// need not read them.
type claims map[claimKey]claim

type claim struct{ Owner, UsedAt int64 }

// claimKey is an ownership's key, padded, with its length in the last byte.
type claimKey [maxOwnershipKey + 1]byte

const maxOwnershipKey = 31

func claimKeyOf(key []byte) (k claimKey) {
	k[maxOwnershipKey] = byte(copy(k[:maxOwnershipKey], key))
	return k
}

func (k *claimKey) bytes() []byte { return k[:k[maxOwnershipKey]] }

// merge lets the earlier claim stand, renewed if the later is the same owner's.
// Only [Nobody] takes a key from its owner.
func (c claim) merge(later claim) claim {
	if c.Owner == later.Owner || later.Owner == Nobody {
		c.Owner, c.UsedAt = later.Owner, max(c.UsedAt, later.UsedAt)
	}
	return c
}

func (c claim) of(key []byte) Ownership {
	return Ownership{Key: key, Owner: c.Owner, UsedAt: At(time.UnixMicro(c.UsedAt))}
}

func (c claims) add(key claimKey, later claim) {
	if earlier, held := c[key]; held {
		later = earlier.merge(later)
	}
	c[key] = later
}

type keyedClaim struct {
	key claimKey
	claim
}

func (c claims) inKeyOrder() []keyedClaim {
	rows := make([]keyedClaim, 0, len(c))
	for key, held := range c {
		rows = append(rows, keyedClaim{key, held})
	}
	slices.SortFunc(rows, func(a, b keyedClaim) int { return bytes.Compare(a.key[:], b.key[:]) })
	return rows
}

// In the journal, a row is its key's length, its key, its owner and its last use.
const claimSize = 16

func encodeOwnerships(rows []Ownership) ([]byte, error) {
	encoded := make([]byte, 0, (1+maxOwnershipKey+claimSize)*len(rows))
	for _, row := range rows {
		if len(row.Key) > maxOwnershipKey {
			return nil, ErrBadValue
		}
		encoded = append(append(encoded, byte(len(row.Key))), row.Key...)
		encoded = binary.BigEndian.AppendUint64(encoded, uint64(row.Owner))
		encoded = binary.BigEndian.AppendUint64(encoded, uint64(row.UsedAt.UnixMicro()))
	}
	return encoded, nil
}

func (c claims) addEncoded(encoded []byte) error {
	for len(encoded) > 0 {
		end := 1 + int(encoded[0])
		if encoded[0] > maxOwnershipKey || len(encoded) < end+claimSize {
			return errors.New("the journal of task ownership is damaged: restore a backup")
		}
		c.add(claimKeyOf(encoded[1:end]), claim{int64(binary.BigEndian.Uint64(encoded[end:])), int64(binary.BigEndian.Uint64(encoded[end+8:]))})
		encoded = encoded[end+claimSize:]
	}
	return nil
}
