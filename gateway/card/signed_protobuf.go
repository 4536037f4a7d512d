package card

import (
	"cmp"
	"slices"
)

// schemeMembers gives the 1.0 member for each type of security scheme of 0.3.
var schemeMembers = map[string]string{
	"apiKey": "apiKeySecurityScheme", "http": "httpAuthSecurityScheme", "oauth2": "oauth2SecurityScheme",
	"openIdConnect": "openIdConnectSecurityScheme", "mutualTLS": "mtlsSecurityScheme",
}

// protobufForm is that of the 1.0 SDKs for Python and JavaScript, which read
// a card into A2A's protobuf message. Python's upgrades a 0.3 card first.
func protobufForm(published map[string]any) form {
	card := cloneOf(published)
	upgradeInterfaces(card)
	upgradeSecurity(card)
	capabilities := membersOf(card["capabilities"])
	if capabilities != nil && card["supportsAuthenticatedExtendedCard"] == true && capabilities["extendedAgentCard"] == nil {
		capabilities["extendedAgentCard"] = true
	}
	for _, extension := range objectsIn(capabilities["extensions"]) {
		if extension["required"] == false { // The message cannot tell it from one that is not there.
			delete(extension, "required")
		}
	}
	card = without(card,
		"url", "preferredTransport", "protocolVersion", "additionalInterfaces", "supportsAuthenticatedExtendedCard")
	var lost bool
	signed := membersOf(shape10.project(card, &lost))
	return form{payload: canonical(signed), partial: lost || !coversAddresses(signed, published)}
}

// coversAddresses matters as a 1.0 card may repeat its interfaces for 0.3 outside its signature.
func coversAddresses(signed, published object) bool {
	covered := map[string]bool{}
	for _, declared := range declaredInterfaces(signed) {
		covered[declared.url] = true
	}
	for _, declared := range declaredInterfaces(published) {
		if !covered[declared.url] {
			return false
		}
	}
	return true
}

func upgradeInterfaces(card map[string]any) {
	if _, upgraded := card["supportedInterfaces"]; upgraded || card["url"] == nil {
		return
	}
	main := object{"url": card["url"], "transport": cmp.Or(object(card).text("preferredTransport"), "JSONRPC")}
	var interfaces []any
	for _, entry := range slices.Insert(objectsIn(card["additionalInterfaces"]), 0, main) {
		interfaces = append(interfaces, map[string]any{
			"url": entry["url"], "protocolBinding": entry["transport"],
			"protocolVersion": cmp.Or(object(card).text("protocolVersion"), "0.3.0"),
		})
	}
	card["supportedInterfaces"] = interfaces
}

func upgradeSecurity(card map[string]any) {
	for _, holder := range append(objectsIn(card["skills"]), card) {
		if holder["securityRequirements"] == nil {
			holder["securityRequirements"] = upgradeRequirements(holder["security"])
		}
		delete(holder, "security")
	}
	schemes := membersOf(card["securitySchemes"])
	for name, value := range schemes {
		scheme := membersOf(value)
		member, is03 := schemeMembers[scheme.text("type")]
		switch {
		case !is03:
		case scheme[member] != nil:
			schemes[name] = map[string]any{member: scheme[member]}
		default:
			scheme["location"] = scheme["in"]
			schemes[name] = map[string]any{member: without(scheme, "type", "in")}
		}
	}
}

func upgradeRequirements(security any) (requirements []any) {
	for _, requirement := range objectsIn(security) {
		schemes := map[string]any{}
		for name, scopes := range requirement {
			schemes[name] = map[string]any{"list": scopes}
		}
		requirements = append(requirements, map[string]any{"schemes": schemes})
	}
	return requirements
}
