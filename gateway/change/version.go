package change

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// maxShown bounds a field of a version, which every edit form carries.
const maxShown = 64 << 10

// SecretField is the name under which a version has the digest of an object's secrets.
const SecretField = "secret"

// A Version is what an object is set to: its fields by their JSON names, less the empty ones.
type Version map[string]json.RawMessage

// VersionOf takes an object as its Find operation gives it. It leaves out a field
// tagged `etag:"-"`, which is for what changes with nobody's edit, such as health.
// One tagged `etag:"secret"` holds the secrets as stored, sealed or hashed with a
// salt, so that their digest is no use for testing a guess.
func VersionOf(object any) Version {
	version := Version{}
	version.add(reflect.Indirect(reflect.ValueOf(object)))
	return version
}

func (v Version) add(object reflect.Value) {
	for field, value := range object.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch role := field.Tag.Get("etag"); {
		case role == "-" || isEmpty(value):
		case field.Anonymous && name == "":
			v.add(reflect.Indirect(value))
		case role == SecretField:
			v[SecretField] = fmt.Appendf(nil, "%q", digest(value.Interface()))
		case field.IsExported() && name != "-":
			encoded, _ := json.Marshal(value.Interface()) // The API answers with it, so it encodes.
			if len(encoded) > maxShown {
				encoded = fmt.Appendf(nil, `"Too long to show (digest %s)"`, digest(encoded))
			}
			v[cmp.Or(name, field.Name)] = encoded
		}
	}
}

func isEmpty(value reflect.Value) bool {
	return value.IsZero() || (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0
}

// Tag is equal for equal versions, on every replica.
func (v Version) Tag() string { return digest(v) }

func digest(value any) string {
	encoded, _ := json.Marshal(value)
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:16])
}
