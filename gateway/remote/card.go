package remote

import (
	"slices"

	"portico/gateway/agent"
	"portico/gateway/card"
	"portico/gateway/wire"
)

// Bindings lists those in which callers of a version are served, the best
// first. It is empty if the version is not served.
func (a *Agent) Bindings(version wire.Version) []wire.Binding {
	var bindings []wire.Binding
	for _, dialect := range a.Dialects {
		if dialect.Version() == version {
			bindings = append(bindings, dialect.Binding())
		}
	}
	for _, binding := range []wire.Binding{wire.JSONRPC, wire.REST} {
		if a.Bridge && !slices.Contains(bindings, binding) {
			bindings = append(bindings, binding)
		}
	}
	// a2a-go reads only the main interface of a 0.3 card whose interfaces share a
	// URL, and every 0.3 client speaks JSON-RPC.
	if version == wire.V03 && len(bindings) > 1 {
		return []wire.Binding{wire.JSONRPC, wire.REST}
	}
	return bindings
}

// Card implements [agent.Backend]. If the version is not served, the error says what to ask for.
func (a *Agent) Card(stated wire.Version) ([]byte, error) {
	switch version, _ := wire.ParseVersion(string(stated)); version {
	case wire.V10:
		return a.card10()
	case wire.V03:
		return a.card03()
	}
	return nil, wire.Errorf(wire.CodeVersionNotSupported,
		`A2A version %.20q is not supported. Send the header "A2A-Version: %s".`, stated, a.Dialects[0].Version())
}

// extendedCard rewrites the agent's extended card as Card does its public one.
func (a *Agent) extendedCard(version wire.Version, published []byte) ([]byte, error) {
	offer, err := a.offer(version)
	if err != nil {
		return nil, err
	}
	served, err := a.Published.ServeExtended(published, offer)
	if err != nil {
		return nil, agent.BadResponse("The agent's extended card cannot be read.").Because(err)
	}
	return served, nil
}

func (a *Agent) serve(version wire.Version) ([]byte, error) {
	offer, err := a.offer(version)
	if err != nil {
		return nil, err
	}
	return a.Published.Serve(offer)
}

func (a *Agent) offer(version wire.Version) (card.Offer, error) {
	offer := card.Offer{
		Version: version, URL: a.URL, Bindings: a.Bindings(version), Name: a.Name, Description: a.Description,
		NoPush: a.Screen.WithholdsReplies(),
	}
	if len(offer.Bindings) == 0 {
		return offer, wire.Errorf(wire.CodeVersionNotSupported, "This agent has no endpoint for A2A version %s. "+
			`Send the header "A2A-Version: %[2]s", or add ?A2A-Version=%[2]s to the card's URL. `+
			"Or turn on the agent's bridge, which translates between the versions.", version, a.Dialects[0].Version())
	}
	for _, endpoint := range a.Endpoints {
		offer.Hide = append(offer.Hide, endpoint.URL)
	}
	return offer, nil
}
