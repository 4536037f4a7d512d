package card

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"

	"portico/gateway/wire/rawjson"
)

// maxSignatures bounds the work of verifying one card.
const maxSignatures = 32

// Signature is a detached JWS of a card.
type Signature struct {
	Protected string `json:"protected"`
	Signature string `json:"signature"`
}

// tokenClaims are left out of a card that is signed. An agent writes its own card, and
// with them a signature and the card that it covers would be a valid JWT of the signer's.
var tokenClaims = strings.Fields("iss sub aud exp nbf iat jti act")

// Sign adds signatures to a served card: one for each form in which an SDK would verify it.
func Sign(served []byte, sign func(payload []byte) (Signature, error)) ([]byte, error) {
	var root object
	if err := rawjson.Decode(served, &root); err != nil {
		return nil, fmt.Errorf("read the card to sign: %w", err)
	}
	maps.DeleteFunc(root, func(name string, _ any) bool {
		return slices.ContainsFunc(tokenClaims, func(claim string) bool { return strings.EqualFold(name, claim) })
	})
	var signed [][]byte
	var signatures []Signature
	for _, form := range formsOf(root) {
		if slices.ContainsFunc(signed, func(payload []byte) bool { return bytes.Equal(payload, form.payload) }) {
			continue
		}
		signature, err := sign(form.payload)
		if err != nil {
			return nil, err
		}
		signed, signatures = append(signed, form.payload), append(signatures, signature)
	}
	root["signatures"] = signatures
	return []byte(rawjson.Encode(root)), nil
}

// algorithms are all asymmetric: with a shared secret, whoever can verify can sign.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// Verify succeeds if one of the keys has signed each version of the card. A key or a
// key's URL that the card itself brings is never used. Errors quote nothing of the card.
func (c *Card) Verify(keys []jose.JSONWebKey) error {
	for _, doc := range c.documents {
		if err := verify(doc.root, keys); err != nil {
			return err
		}
	}
	return nil
}

func verify(root object, keys []jose.JSONWebKey) error {
	signatures := root.list("signatures")
	switch {
	case len(signatures) == 0:
		return errors.New("the card is not signed")
	case len(signatures) > maxSignatures:
		return fmt.Errorf("the card has more than %d signatures", maxSignatures)
	}
	var partly error
	for _, form := range formsOf(root) {
		switch {
		case !slices.ContainsFunc(signatures, func(entry any) bool { return signs(entry, form.payload, keys) }):
		case form.partial:
			partly = errors.New("the card has members or addresses that its signature does not cover")
		default:
			return nil
		}
	}
	return cmp.Or(partly, errors.New("the card was signed with another key, or changed after it was signed"))
}

func signs(entry any, payload []byte, keys []jose.JSONWebKey) bool {
	members := membersOf(entry)
	signed, err := jose.ParseDetached(members.text("protected")+".."+members.text("signature"), payload, algorithms)
	if err != nil {
		return false
	}
	header := signed.Signatures[0].Protected
	return slices.ContainsFunc(keys, func(key jose.JSONWebKey) bool {
		named := key.KeyID == "" || header.KeyID == "" || key.KeyID == header.KeyID
		suited := key.Algorithm == "" || key.Algorithm == header.Algorithm
		return named && suited && signed.DetachedVerify(payload, key.Key) == nil
	})
}
