package card

import "portico/gateway/each"

// Summary gives a description of the agent, and its skills, as callers may read them:
// like a served card, with no address on the card's own hosts or on those of hide.
func (c *Card) Summary(description string, hide []string) (string, []Skill) {
	source := newRewriter(c.documents[0].root, Offer{Hide: hide}, c.documents)
	skills := each.Map(source.skills(), func(served servedSkill) Skill { return served.Skill })
	return source.hidden.text(description), skills
}

// ConversationSkill is the one skill of a hosted agent.
func ConversationSkill(name, description string) Skill {
	return Skill{ID: "conversation", Name: name, Description: description, Tags: []string{"conversation"}}
}
