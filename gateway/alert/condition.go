package alert

import (
	"context"
	"slices"
	"strings"
	"time"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/each"
	"portico/gateway/input"
)

// maxText bounds a subject and a message, in characters. Escaped, it still fits a block of Slack's.
const maxText = 500

// Kind is one sort of alert.
type Kind struct {
	// Name is part of the API.
	Name  string
	Label string
	// Steady is for a condition that does not come and go by itself. It fires and resolves with no wait.
	Steady bool
	// Silencing is what it takes to silence one in a folder, beyond seeing it.
	Silencing access.Permissions
}

// A Source finds all the present conditions of its kinds. While it fails, their alerts stay as they are.
type Source struct {
	Kinds []Kind
	Find  func(context.Context, Scope) ([]Condition, error)
}

// Scope is the tenant that a source is asked about.
type Scope struct {
	TenantID string
	history  map[identity]*history
}

// Lately reports whether a condition holds, or held within the given time, which is at most 15 minutes.
func (s Scope) Lately(kind Kind, key string, within time.Duration) bool {
	past := s.history[identity{kind.Name, key}]
	return past != nil && (past.open != nil || time.Since(past.resolvedAt) < within)
}

// ResolvedAt is when a condition's alert last resolved, or zero if it did not in the last 15 minutes.
func (s Scope) ResolvedAt(kind Kind, key string) time.Time {
	if past := s.history[identity{kind.Name, key}]; past != nil {
		return past.resolvedAt
	}
	return time.Time{}
}

// Condition is something that is wrong now.
type Condition struct {
	Kind Kind
	// Key tells the conditions of one kind apart. It stays the same for as long as one lasts.
	Key string
	// Subject names the thing, such as "Agent Billing".
	Subject string
	// Message says what is wrong. It holds no secret.
	Message string
	// Page is where to mend it, as Site.ConsolePath takes it.
	Page string
	// Since is when it began, if that is known.
	Since time.Time
	// Urgent means that calls are failing now.
	Urgent bool
	// Fading keeps an alert firing, but starts none.
	Fading bool

	// Folder is nil for what only administrators and the owner see. Otherwise seeing it takes Needs there.
	Folder *access.Folder
	Needs  access.Permissions
	// OwnerID is a principal who sees it in any case, and is led to OwnerPage if that is set.
	OwnerID, OwnerPage string
	// Private hides it from everyone but the owner, and from every channel.
	Private bool
}

// facts keeps the start that the alert has, which is zero for a new one.
func (c Condition) facts(since, now time.Time) db.AlertFacts {
	if since.IsZero() {
		if since = c.Since.UTC(); since.IsZero() {
			since = now
		}
	}
	facts := db.AlertFacts{
		Subject: clip(c.Subject), Message: clip(c.Message), Page: c.Page, Since: since, Urgent: c.Urgent,
		OwnerID: c.OwnerID, OwnerPage: c.OwnerPage, Private: c.Private,
	}
	if c.Folder != nil {
		facts.FolderID, facts.FolderKey, facts.FolderName = c.Folder.ID, c.Folder.Key, c.Folder.Name
		facts.InWorkspace = c.Folder.OwnerID != ""
	}
	if c.Needs != access.FolderAccess {
		facts.Needs = c.Needs.Names()
	}
	return facts
}

func clip(text string) string {
	return input.Shorten(strings.Join(strings.Fields(text), " "), maxText)
}

// Kinds lists every kind of alert.
func (s *Service) Kinds() []Kind { return s.kinds }

func (s *Service) kindNames() []string {
	return each.Map(s.kinds, func(k Kind) string { return k.Name })
}

// kind makes do for one that only a newer replica has.
func (s *Service) kind(name string) Kind {
	if i := slices.IndexFunc(s.kinds, func(k Kind) bool { return k.Name == name }); i >= 0 {
		return s.kinds[i]
	}
	return Kind{Name: name, Label: name, Silencing: access.AllPermissions}
}
