package card

import "portico/gateway/wire"

// combinedCard is a 0.3 card with what a reader of 1.0 needs besides.
type combinedCard struct {
	card03
	SupportedInterfaces []interface10 `json:"supportedInterfaces"`
	// Without its 1.0 spelling of a scheme, a2a-go's 1.0 client refuses the whole card.
	SecuritySchemes      map[string]combinedScheme `json:"securitySchemes"`
	SecurityRequirements []requirement10           `json:"securityRequirements"`
}

type combinedScheme struct {
	scheme03
	scheme10
}

// ServeCombined is [Card.Serve] for a caller who may be of either version.
func (c *Card) ServeCombined(v03, v10 Offer) ([]byte, error) {
	older := newRewriter(c.root(wire.V03), v03, c.documents).as03()
	newer := newRewriter(c.root(wire.V10), v10, c.documents).as10()
	both := combinedCard{
		card03:              older,
		SupportedInterfaces: newer.SupportedInterfaces,
		SecuritySchemes: map[string]combinedScheme{
			schemeName: {older.SecuritySchemes[schemeName], newer.SecuritySchemes[schemeName]},
		},
		SecurityRequirements: newer.SecurityRequirements,
	}
	both.Capabilities.ExtendedAgentCard = newer.Capabilities.ExtendedAgentCard
	// a2a-go's 0.3 client reads no other interfaces once these are there.
	for _, binding := range v03.Bindings {
		both.SupportedInterfaces = append(both.SupportedInterfaces, interface10{v03.URL, binding, wire.V03})
	}
	return encode(both)
}
