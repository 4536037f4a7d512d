package hosted

import (
	"cmp"
	"slices"

	"portico/gateway/card"
	"portico/gateway/wire"
	"portico/gateway/wire/rawjson"
)

// cards holds the three forms of an agent's card.
type cards struct{ v10, v03, both []byte }

// forVersion matches A2A-Version exactly: anything else gets the card that every SDK reads.
func (c cards) forVersion(stated string) []byte {
	switch wire.Version(stated) {
	case wire.V10:
		return c.v10
	case wire.V03:
		return c.v03
	default:
		return c.both
	}
}

// capabilities has only the fields that both versions of A2A define.
type capabilities struct {
	Streaming         bool `json:"streaming"`
	PushNotifications bool `json:"pushNotifications"`
}

func cardsOf(d Definition, url string) (c cards, err error) {
	description := cmp.Or(d.Description, d.Name)
	plain, err := card.Parse([]byte(encode(struct {
		Name         string       `json:"name"`
		Description  string       `json:"description"`
		Version      string       `json:"version"`
		URL          string       `json:"url"`
		Capabilities capabilities `json:"capabilities"`
		InputModes   []string     `json:"defaultInputModes"`
		OutputModes  []string     `json:"defaultOutputModes"`
		Skills       []card.Skill `json:"skills"`
	}{
		d.Name, description, d.Version, url, capabilities{Streaming: true},
		slices.Concat([]string{"text/plain", "text/*"}, textTypes, imageTypes),
		[]string{"text/plain", "application/octet-stream", "*/*"},
		[]card.Skill{{ID: "conversation", Name: d.Name, Description: description, Tags: []string{"conversation"}}},
	})))
	if err != nil {
		return c, err
	}
	offer := card.Offer{Version: wire.V10, URL: url, Bindings: []wire.Binding{wire.JSONRPC, wire.REST}}
	if c.v10, err = plain.Serve(offer); err != nil {
		return c, err
	}
	offer.Version = wire.V03
	if c.v03, err = plain.Serve(offer); err != nil {
		return c, err
	}
	c.both = combine(c.v03, c.v10, offer)
	return c, nil
}

// combine adds supportedInterfaces to a 0.3 card. They list 0.3 too, as a2a-go's
// 0.3 client reads nothing else once they are there. The scheme also gets its
// 1.0 spelling, without which a2a-go's 1.0 client refuses the whole card.
func combine(v03, v10 []byte, offer card.Offer) []byte {
	type supported struct {
		URL     string       `json:"url"`
		Binding wire.Binding `json:"protocolBinding"`
		Version wire.Version `json:"protocolVersion"`
	}
	var interfaces []supported
	for _, version := range []wire.Version{wire.V10, wire.V03} {
		for _, binding := range offer.Bindings {
			interfaces = append(interfaces, supported{offer.URL, binding, version})
		}
	}
	scheme := []string{"securitySchemes", "portico", "httpAuthSecurityScheme"}
	both := rawjson.Value(v03).With(rawjson.Value(encode(interfaces)), "supportedInterfaces")
	return both.With(rawjson.Value(v10).Get(scheme...), scheme...)
}
