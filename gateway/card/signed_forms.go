package card

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json/jsontext"

	"portico/gateway/wire/rawjson"
)

// form is the bytes that one family of SDKs signs and verifies for a card. They disagree:
// Go takes the card as it travels, and the others what their own types keep of it.
type form struct {
	payload []byte
	// partial says that the card tells something that the payload leaves out.
	partial bool
}

// formsOf gives the forms that a card has, the most faithful first. They read names exactly, as the SDKs do.
func formsOf(root object) []form {
	card := without(root, "signatures")
	forms := []form{{payload: canonical(card)}, protobufForm(card), pydanticForm(card), goTypesForm(card)}
	return slices.DeleteFunc(forms, func(f form) bool { return f.payload == nil })
}

// canonical follows RFC 8785. It gives nil for a value that has no such form.
func canonical(value any) []byte {
	encoded, err := json.Marshal(value)
	text := jsontext.Value(encoded)
	if err != nil || text.Canonicalize() != nil {
		return nil
	}
	return text
}

// goTypesForm is what a client of a2a-go has to verify when it gets a card already
// decoded, as it does an extended one. That SDK signs the first form, so this one is never trusted.
func goTypesForm(card map[string]any) form {
	var typed a2a.AgentCard
	if card["supportedInterfaces"] == nil || json.Unmarshal(canonical(card), &typed) != nil {
		return form{}
	}
	return form{payload: canonical(&typed), partial: true}
}

// shape lists the members that an SDK's type has. A nil shape takes any value.
type shape map[string]shape

func shapeOf(plain string, nested shape) shape {
	all := shape{}
	maps.Copy(all, nested)
	for name := range strings.FieldsSeq(plain) {
		all[name] = nil
	}
	return all
}

func cardShape(members, capabilities, security string, interfaces shape) shape {
	const shared = "name description version documentationUrl iconUrl defaultInputModes defaultOutputModes securitySchemes "
	all := shapeOf(shared+members+" "+security, interfaces)
	all["provider"] = shapeOf("organization url", nil)
	all["skills"] = shapeOf("id name description tags examples inputModes outputModes "+security, nil)
	all["capabilities"] = shapeOf("streaming pushNotifications "+capabilities,
		shape{"extensions": shapeOf("uri description required params", nil)})
	return all
}

var (
	shape10 = cardShape("", "extendedAgentCard", "securityRequirements",
		shape{"supportedInterfaces": shapeOf("url protocolBinding protocolVersion tenant", nil)})
	shape03 = cardShape("url preferredTransport protocolVersion supportsAuthenticatedExtendedCard",
		"stateTransitionHistory", "security", shape{"additionalInterfaces": shapeOf("url transport", nil)})
)

// project gives what a type of this shape keeps of a value, less all that is empty, as the
// SDKs clean a card before they sign it. It sets lost if it drops anything else.
func (s shape) project(value any, lost *bool) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, member := range value {
			inner, known := s[name]
			switch member = inner.project(member, lost); {
			case member == nil:
			case known || s == nil:
				kept[name] = member
			case member != false:
				*lost = true
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case []any:
		var kept []any
		for _, item := range value {
			if item = s.project(item, lost); item != nil {
				kept = append(kept, item)
			}
		}
		if len(kept) > 0 {
			return kept
		}
	default:
		if value != "" {
			return value
		}
	}
	return nil
}

// cloneOf copies a card deeply, so that it can be edited.
func cloneOf(card map[string]any) (clone map[string]any) {
	encoded, err := json.Marshal(card)
	if err != nil || rawjson.Decode(encoded, &clone) != nil {
		return map[string]any{}
	}
	return clone
}

func without(members map[string]any, names ...string) map[string]any {
	kept := maps.Clone(members)
	for _, name := range names {
		delete(kept, name)
	}
	return kept
}
