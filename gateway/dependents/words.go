package dependents

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"portico/db"
)

// maxNamed keeps a warning short enough to be read, and to fit a header.
const maxNamed = 8

var nouns = map[string]string{
	db.KindAgent: "agent", db.KindHostedAgent: "hosted agent", db.KindConnection: "connection", db.KindFolder: "folder",
	db.KindPersonalConnection: "personal connection", db.KindAccount: "connected account",
	db.KindUserConfig: "user configuration", db.KindGrant: "grant", db.KindToken: "access token",
	db.KindAsset: "asset", db.KindApp: "app", db.KindGroup: "group", db.KindLinkedUser: "linked user",
	db.KindOpenTask: "open task", db.KindTenantPolicy: "tenant guardrail", db.KindFolderPolicy: "folder guardrail",
}

// describe lists dependents in a phrase. What the viewer may not see is only counted.
func describe(visible []db.Dependent, personal []db.Tally) string {
	var phrases []string
	hidden, more := map[string]int{}, 0
	for _, dependent := range visible {
		switch {
		case dependent.Name == "":
			hidden[dependent.Kind]++
		case len(phrases) == maxNamed:
			more++
		default:
			phrases = append(phrases, name(dependent))
		}
	}
	if more > 0 {
		phrases = append(phrases, fmt.Sprint(more, " more"))
	}
	for _, kind := range slices.Sorted(maps.Keys(hidden)) {
		phrases = append(phrases, english.Plural(hidden[kind], nouns[kind], "")+" that you cannot see")
	}
	for _, tally := range personal {
		phrases = append(phrases, english.Plural(tally.Count, nouns[tally.Kind], ""))
	}
	return english.WordSeries(phrases, "and")
}

func name(dependent db.Dependent) string {
	switch dependent.Kind {
	case db.KindTenantPolicy:
		return "the tenant's guardrails"
	case db.KindFolderPolicy:
		return fmt.Sprintf("the guardrails of the folder %q", cmp.Or(dependent.FolderName, dependent.Name))
	}
	phrase := fmt.Sprintf("the %s %q", nouns[dependent.Kind], dependent.Name)
	if dependent.Kind == db.KindFolder || dependent.FolderName == "" {
		return phrase
	}
	return fmt.Sprintf("%s in %q", phrase, dependent.FolderName)
}
