package credential

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"portico/gateway/fault"
)

const maxOrigins = 100

// AssetType says what an asset's value is.
type AssetType string

// The types' names are part of the API. The value of a credential is its password.
const (
	Text              AssetType = "text"
	Secret            AssetType = "secret"
	Bool              AssetType = "bool"
	Integer           AssetType = "integer"
	Credential        AssetType = "credential"
	WindowsCredential AssetType = "windows-credential"
	KeyValueList      AssetType = "key-value-list"
)

// AssetTypes lists every type, in the order that the console offers them.
var AssetTypes = []AssetType{Secret, Text, Bool, Integer, Credential, WindowsCredential, KeyValueList}

// Secret reports whether values of this type are write-only.
func (t AssetType) Secret() bool { return t != Text && t != Bool && t != Integer }

// HasUsername reports whether a user name goes with the value.
func (t AssetType) HasUsername() bool { return t == Credential || t == WindowsCredential }

// AssetInput creates or changes an asset. A nil field takes its default, or is kept.
type AssetInput struct {
	Name           *string         `json:"name,omitempty"`
	Type           *AssetType      `json:"type,omitempty" doc:"secret (the default), text, bool, integer, credential, windows-credential or key-value-list."`
	Value          json.RawMessage `json:"value,omitempty" doc:"A string. A bool, an integer or a key-value list may also be given as JSON."`
	Username       *string         `json:"username,omitempty"`
	AllowedOrigins *[]string       `json:"allowedOrigins,omitempty" doc:"The only origins that the value is sent to. With none, a secret goes only where whoever entered it chose. A lone * allows any."`
	Approve        []Destination   `json:"approve,omitempty" doc:"More destinations for a secret. Unless you entered its value, send that too."`
}

// applyTo returns a valid asset: old with a principal's changes, but for its binding.
func (in AssetInput) applyTo(old openAsset, principalID string) (openAsset, error) {
	next := old
	next.Name, next.Username = trim(valueOr(in.Name, old.Name)), trim(valueOr(in.Username, old.Username))
	next.FoldedName = strings.ToLower(next.Name)
	kind := AssetType(cmp.Or(strings.ToLower(trim(string(valueOr(in.Type, "")))), old.Type, string(Secret)))
	if !slices.Contains(AssetTypes, kind) {
		return openAsset{}, fault.Invalid("type", "The type must be %s.", oneOf(AssetTypes))
	}
	if next.Type = string(kind); !kind.HasUsername() {
		next.Username = ""
	}
	var originsErr, valueErr error
	next.AllowedOrigins.V, originsErr = cleanOrigins(valueOr(in.AllowedOrigins, old.AllowedOrigins.V))
	next.value, valueErr = in.value(old, kind, originsErr == nil && old.widenedBy(next.AllowedOrigins.V, principalID))
	return next, errors.Join(checkAssetName(next.Name), valueErr, checkUsername(next.Username), originsErr)
}

// typedValue is the mask if the input keeps the value.
func (in AssetInput) typedValue(old openAsset) string {
	var typed *string
	if given := gjson.ParseBytes(in.Value); given.Type != gjson.Null {
		typed = new(given.String())
	}
	return typedSecret(typed, old.value)
}

func (in AssetInput) value(old openAsset, kind AssetType, widened bool) (string, error) {
	value := in.typedValue(old)
	if value == old.value && !AssetType(old.Type).Secret() {
		return kind.clean(value) // It was read and sent back, whatever it begins with.
	}
	if value == Mask && old.value != "" && string(kind) != old.Type {
		// Otherwise a secret could be turned into text, and read.
		return "", fault.Invalid("value", "Changing the type needs the value again.")
	}
	value, err := keepSecret("value", value, old.value, widened)
	if err != nil {
		return "", err
	}
	return kind.clean(value)
}

func (t AssetType) clean(value string) (string, error) {
	switch {
	case value == "":
		return "", fault.Invalid("value", "Enter the value.")
	case len(value) > maxHeaderValue:
		return "", fault.Invalid("value", "A value can be at most 16 KiB.")
	case t == Bool:
		if value = strings.ToLower(value); value != "true" && value != "false" {
			return "", fault.Invalid("value", "A bool is true or false.")
		}
	case t == Integer:
		number, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return "", fault.Invalid("value", "An integer is a whole number of at most 18 digits, such as 42.")
		}
		return strconv.FormatInt(number, 10), nil
	case t != KeyValueList:
		return value, checkOneLine("value", value)
	}
	return value, nil
}

func checkAssetName(name string) error {
	if strings.Contains(name, "%") {
		return fault.Invalid("name", "A name cannot hold %%, which ends a reference. Enter the name alone, without %%ASSETS/.")
	}
	return checkName(name)
}

func checkUsername(username string) error {
	if len(username) > maxHeaderName {
		return fault.Invalid("username", "A user name can be at most %d characters.", maxHeaderName)
	}
	return checkOneLine("username", username)
}

// cleanOrigins takes a whole URL for its origin.
func cleanOrigins(typed []string) ([]string, error) {
	if len(typed) > maxOrigins {
		return nil, fault.Invalid("allowedOrigins", "There can be at most %d origins.", maxOrigins)
	}
	origins := []string{}
	for i, text := range typed {
		if text = trim(text); text == "" {
			continue
		}
		origin := exactOrigin(text)
		if text == AnyOrigin {
			origin = AnyOrigin
		}
		if origin == "" {
			return nil, fault.Invalid(fmt.Sprintf("allowedOrigins[%d]", i),
				"Entry %d is not an origin. Write each in full and without wildcards, as in https://agent.example.com.", i+1)
		}
		if !slices.Contains(origins, origin) {
			origins = append(origins, origin)
		}
	}
	if len(origins) > 1 && slices.Contains(origins, AnyOrigin) {
		return nil, fault.Invalid("allowedOrigins", "* allows every origin. Give it alone, or remove it.")
	}
	return origins, nil
}

// exactOrigin is empty unless the text is a URL with no wildcard in its host.
func exactOrigin(text string) string {
	if origin := originOf(trim(text)); !strings.Contains(origin, "*") {
		return origin
	}
	return ""
}

// widenedBy reports whether a principal needs the value again to set these allowed origins.
func (a openAsset) widenedBy(next []string, principalID string) bool {
	known := a.AllowedOrigins.V
	switch {
	case slices.Contains(known, AnyOrigin):
		return false
	case len(known) > 0 && len(next) == 0:
		return true
	case len(known) == 0 && (!a.bindable() || a.enteredBy(principalID)):
		return false
	}
	for _, to := range a.binding.SentTo {
		known = append(slices.Clip(known), to.Origin)
	}
	return slices.ContainsFunc(next, func(origin string) bool { return !slices.Contains(known, origin) })
}
