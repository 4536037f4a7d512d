package hosted

import (
	"cmp"
	"errors"
	"slices"

	"portico/gateway/card"
	"portico/gateway/wire"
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
	v10 := card.Offer{Version: wire.V10, URL: url, Bindings: []wire.Binding{wire.JSONRPC, wire.REST}}
	v03 := v10
	v03.Version = wire.V03
	var errs [3]error
	c.v10, errs[0] = plain.Serve(v10)
	c.v03, errs[1] = plain.Serve(v03)
	c.both, errs[2] = plain.ServeCombined(v03, v10)
	return c, errors.Join(errs[:]...)
}
