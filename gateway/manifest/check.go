package manifest

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"portico/gateway/access"
	agentcard "portico/gateway/card"
	"portico/gateway/credential/connection"
	"portico/gateway/each"
	"portico/gateway/fault"
	"portico/gateway/guardrail"
	"portico/gateway/input"
	"portico/gateway/registry"
	"portico/gateway/remote"
)

// Finding is something to say about the part of a document at a path.
type Finding struct {
	Path, Message string
	// Doubt is set for a name that the document does not define, which is right only if the server has it.
	Doubt bool
}

// checker gathers what can be told of a document with no server.
type checker struct{ findings []Finding }

// Check makes the checks that need nothing stored. [Service.Apply] makes these too, and the rest.
func (d *Document) Check() []Finding {
	c := &checker{}
	c.blame("policy", checkGuardrails(orZero(d.Policy).Guardrails))
	for i, app := range d.Apps {
		c.blame(item("", "apps", i), input.Name("name", &app.Name))
	}
	for i, role := range d.Roles {
		c.checkRole(item("", "roles", i), role)
	}
	for i, issuer := range d.Issuers {
		c.blame(item("", "issuers", i), access.CheckIssuerURL("issuer", &issuer.Issuer), required("audience", issuer.Audience))
	}
	for i, relay := range d.Relays {
		c.blame(item("", "relays", i), input.Name("name", &relay.Name))
	}
	for i, channel := range d.AlertChannels {
		c.blame(item("", "alertChannels", i), input.Name("name", &channel.Name), required("url", channel.URL))
	}
	for i, folder := range d.Folders {
		c.checkFolder(item("", "folders", i), folder)
	}
	return c.findings
}

func (c *checker) blame(path string, errs ...error) {
	for _, refusal := range fault.All(errors.Join(errs...)) {
		field := strings.TrimSuffix(path+"."+byName.Replace(refusal.Field), ".")
		c.findings = append(c.findings, Finding{Path: field, Message: byName.Replace(refusal.Message)})
	}
}

func required(field, value string) error {
	return refuseIf(isBlank(value), field, "This is required. Add it.")
}

func refuseIf(wrong bool, field, message string) error {
	if !wrong {
		return nil
	}
	return fault.Invalid(field, "%s", message)
}

func checkURL(field, address string) error {
	_, err := input.URL(field, &address)
	return err
}

func exactlyOne(values ...string) bool { return len(slices.DeleteFunc(values, isBlank)) == 1 }

func (c *checker) checkRole(path string, role Role) {
	c.blame(path, required("name", role.Name))
	known := each.Map(access.AllPermissions.Names(), input.Fold)
	for i, permission := range role.Permissions {
		c.blame(path, refuseIf(!slices.Contains(known, input.Fold(permission)), item("", "permissions", i),
			"There is no such permission. Choose among "+strings.Join(access.AllPermissions.Names(), ", ")+"."))
	}
}

func (c *checker) checkFolder(path string, folder Folder) {
	c.blame(path, input.Name("name", &folder.Name), checkGuardrails(folder.Guardrails), refuseIf(
		!isBlank(folder.Key) && uuid.Validate(input.Trim(folder.Key)) != nil,
		"key", "A folder's key is a UUID. Leave it out to have one made."))
	for i, m := range folder.Members {
		c.blame(item(path, "members", i), required("role", m.Role),
			refuseIf(!exactlyOne(m.User, m.App, m.Group), "", "A member has exactly one of user, app and group."))
	}
	for i, asset := range folder.Assets {
		c.blame(item(path, "assets", i), required("name", asset.Name))
	}
	for i, one := range folder.Connections {
		kindErr := input.OneOf("kind", connection.Kind(input.Fold(string(one.Kind))), connection.Kinds())
		c.blame(item(path, "connections", i), input.Name("name", &one.Name), kindErr, checkURL("serviceUrl", one.ServiceURL))
	}
	for i, agent := range folder.Agents {
		c.checkAgent(item(path, "agents", i), agent)
	}
	for i, agent := range folder.HostedAgents {
		c.blame(item(path, "hostedAgents", i), input.Name("name", &agent.Name), agent.RateLimit.Check(),
			checkURL("model.baseUrl", agent.Model.BaseURL), required("model.name", agent.Model.Name),
			checkGuardrails(agent.Guardrails))
	}
	for i, g := range folder.Grants {
		c.blame(item(path, "grants", i), g.mistakes()...)
	}
	c.doubtNames(path, folder)
}

func (c *checker) checkAgent(path string, a Agent) {
	c.blame(path, registry.CheckSlug(a.Slug), a.Settings.Check(remote.Settings{}), a.RateLimit.Check(),
		checkGuardrails(a.Guardrails), checkCard("cardJson", a.CardJSON), checkCard("cardJsonV1", a.CardJSONV1))
	if !isBlank(a.CardURL) {
		c.blame(path, checkURL("cardUrl", a.CardURL))
	} else if isBlank(a.CardJSON) && a.BuildCard == nil {
		c.findings = append(c.findings, Finding{path, "It has no cardUrl, cardJson or buildCard, so it must exist already.", true})
	}
}

func checkCard(field, text string) error {
	if _, err := agentcard.Parse([]byte(text)); err != nil && !isBlank(text) {
		return fault.Invalid(field, "This card cannot be used: %s.", err)
	}
	return nil
}

func checkGuardrails(wanted []Guardrail) error {
	_, err := guardrail.Validate(each.Map(wanted, func(g Guardrail) guardrail.Rule { return overlay(guardrail.Rule{}, g) }))
	return err
}

// elsewhere matches a reference that may be to another folder, or to something deleted.
var elsewhere = regexp.MustCompile(`/|^\s*` + deletedPrefix)

// doubtNames finds the references to a folder's own connections and agents that it does not list.
func (c *checker) doubtNames(path string, folder Folder) {
	connections := index(folder.Connections, func(one Connection) string { return input.Fold(one.Name) })
	agents := index(folder.Agents, func(a Agent) string { return input.Fold(a.Slug) })
	doubt := func(path, name string, listed bool) {
		if !listed && !isBlank(name) && !elsewhere.MatchString(name) {
			c.findings = append(c.findings, Finding{path, "The folder does not list " + name + ", so it must exist already.", true})
		}
	}
	for i, a := range folder.Agents {
		doubt(item(path, "agents", i)+".connection", a.Connection, connections[input.Fold(a.Connection)] != nil)
	}
	for i, a := range folder.HostedAgents {
		at := item(path, "hostedAgents", i)
		doubt(at+".model.connection", a.Model.Connection, connections[input.Fold(a.Model.Connection)] != nil)
		for j, tool := range a.Tools {
			doubt(item(at, "tools", j)+".agent", tool.Agent, !isBlank(tool.Folder) || agents[input.Fold(tool.Agent)] != nil)
		}
	}
	for i, g := range folder.Grants {
		doubt(item(path, "grants", i)+".agent", g.Agent, agents[input.Fold(g.Agent)] != nil)
	}
}
