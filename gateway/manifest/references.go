package manifest

import "portico/gateway/guardrail"

// references turns the names in one entry into ids, and reports those that name nothing.
type references struct {
	*pass
	in   *place
	path string
	// unrouted is set if a relay was not found. Checking the entry would then mislead.
	unrouted bool
}

func (r *pass) referencesAt(in *place, path string) *references {
	return &references{pass: r, in: in, path: path}
}

func (f *references) relay(field, name string) string {
	id, err := f.names.relayID(name)
	if err != nil {
		f.unrouted = true
		f.missing(field, err, f.unusable[identity(kindRelay, name)])
	}
	return id
}

func (f *references) connection(field, name string) string {
	id, err := f.names.connectionID(f.in.Folder, name)
	if err != nil {
		f.missing(field, err, f.unusable[identity(kindConnection, name)] || f.unusable[identity(kindConnection, f.in.Name+"/"+name)])
	}
	return id
}

func (f *references) missing(field string, err error, reported bool) {
	if !reported {
		f.blame(f.path+"."+field, err)
	}
}

func (f *references) guardrails(wanted []Guardrail) []guardrail.Rule {
	rules := make([]guardrail.Rule, len(wanted))
	for i, one := range wanted {
		rules[i] = overlay(guardrail.Rule{}, one)
		rules[i].ConnectionID = f.connection(guardrail.Field(i, "connection"), one.Connection)
		if one.Model != nil {
			rules[i].Model.ConnectionID = f.connection(guardrail.Field(i, "model.connection"), one.Model.Connection)
		}
	}
	return rules
}
