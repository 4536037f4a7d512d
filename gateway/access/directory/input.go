package directory

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/each"
	"portico/gateway/fault"
	"portico/gateway/input"
)

var slugPattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

// Lower gives the stored spelling of a username, a slug or a scope.
func Lower(text string) string { return strings.ToLower(norm.NFC.String(input.Trim(text))) }

func checkSlug(field string, slug *string) error {
	if *slug = Lower(*slug); !slugPattern.MatchString(*slug) {
		return fault.Invalid(field, "Use 1 to 63 lower-case letters, digits and hyphens, with no hyphen at either end.")
	}
	return nil
}

// checkName is input.Rename where it makes no difference whether the name changed.
func checkName(field string, name *string, stored string) error {
	_, err := input.Rename(field, name, stored)
	return err
}

// CheckScopes tidies a list of scopes. It refuses a change of the stored ones to any that is not held.
func CheckScopes(scopes *[]string, stored, held []string) error {
	if *scopes = slices.Compact(slices.Sorted(slices.Values(each.Map(*scopes, Lower)))); len(*scopes) == 0 {
		return fault.Invalid("scopes", "Choose at least one scope: %s.", strings.Join(access.AllScopes, " or "))
	}
	for _, scope := range *scopes {
		if !slices.Contains(access.KnownScopes, scope) {
			return fault.Invalid("scopes", "There is no scope %.40q. The scopes are %s.",
				scope, strings.Join(access.KnownScopes, ", "))
		}
		if !access.Covers(held, scope) && !slices.Equal(*scopes, stored) {
			return fault.New(fault.ScopeMissing, "Your token lacks the %q scope, so it cannot grant it.", scope).At("scopes")
		}
	}
	return nil
}

// missing words the absence of a row.
func missing(err error, what string) error {
	return db.WhenAbsent(err, fault.New(fault.NotFound, "There is no such %s.", what))
}

// stillHolds takes the outcome of counting holdings. It refuses to delete what has any, and lists them.
func stillHolds(what, name string, holdings []db.Holding, err error) error {
	if err != nil || len(holdings) == 0 {
		return err
	}
	counts := each.Map(holdings, func(h db.Holding) string {
		noun := strings.ReplaceAll(h.Table, "_", " ")
		if h.Count == 1 {
			noun = strings.TrimSuffix(noun, "s")
		}
		return fmt.Sprintf("%d %s", h.Count, noun)
	})
	return fault.New(fault.Conflict, "The %s %q still holds %s. Delete what it holds first.", what, name,
		strings.Join(counts, ", "))
}

// Search asks for one stretch of a list that is ordered by name.
type Search struct {
	change.Page
	Text string `query:"search" doc:"Any part of a name."`
}

func (s Search) after(name string) db.NameRange {
	return db.NameRange{Search: s.Text, After: name, Limit: s.Size() + 1}
}
