package trace

import (
	"context"
	"maps"
	"slices"
	"strings"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/each"
	"portico/gateway/input"
)

// idsNamed gives the agents or callers that a filter's text stands for. It is nil for no text.
func (s *Service) idsNamed(ctx context.Context, p *access.Principal, kind, text string) ([]string, error) {
	if text == "" {
		return nil, nil
	}
	names, err := s.DB.ListNamesAlike(ctx, p.Tenant.ID, kind, input.FoldSearch(text))
	// What the principal may not know of must not hide the partial matches that it may.
	known := func(name db.RecordName) bool {
		return p.Can(&access.Folder{ID: name.FolderID, TenantID: p.Tenant.ID}, access.FolderAccess) || name.FolderID == ""
	}
	ids := each.Distinct(bestMatches(names, text, known), func(n db.RecordName) string { return n.ID })
	return append(ids, text), err
}

// bestMatches gives the names that hold the text, in any case and with any accents.
// If a known one is the text and no more, the longer ones are left out.
func bestMatches(names []db.RecordName, text string, known func(db.RecordName) bool) []db.RecordName {
	var whole, partial []db.RecordName
	wanted := input.FoldSearch(text)
	for _, n := range names {
		switch name, alias := input.FoldSearch(n.Name), input.FoldSearch(n.Alias); {
		case wanted == "":
		case name == wanted || alias == wanted:
			whole = append(whole, n)
		case strings.Contains(name, wanted) || strings.Contains(alias, wanted):
			partial = append(partial, n)
		}
	}
	if slices.ContainsFunc(whole, known) {
		return whole
	}
	return append(whole, partial...)
}

func (s *Service) actorsNamed(ctx context.Context, q db.AuditQuery, text string) (*db.NamesOrIDs, error) {
	if text == "" {
		return nil, nil
	}
	names, err := s.DB.ListAuditActorsAlike(ctx, q, input.FoldSearch(text))
	actors := &db.NamesOrIDs{IDs: []string{text}}
	for _, actor := range bestMatches(names, text, func(db.RecordName) bool { return true }) {
		if actor.ID == "" {
			actors.Names = append(actors.Names, actor.Name)
		} else {
			actors.IDs = append(actors.IDs, actor.ID)
		}
	}
	return actors, err
}

// objectsNamed selects the whole history of whatever once had the text in a name.
func (s *Service) objectsNamed(ctx context.Context, q db.AuditQuery, text string) (*db.NamesOrIDs, error) {
	if text == "" {
		return nil, nil
	}
	wanted := input.FoldSearch(text)
	alike, err := s.DB.ListAuditObjectsAlike(ctx, q, wanted)
	holds := func(name string) bool { return wanted != "" && strings.Contains(input.FoldSearch(name), wanted) }
	objects := &db.NamesOrIDs{IDs: []string{text}}
	for _, object := range alike {
		named := holds(object.Object)
		if !named && !slices.ContainsFunc(strings.Split(object.Names, "\n"), holds) {
			continue
		}
		if object.ObjectID != "" {
			objects.IDs = append(objects.IDs, object.ObjectID)
		}
		if named || object.ObjectID == "" {
			objects.Names = append(objects.Names, object.Object)
		}
	}
	return objects, err
}

// namesOf gives the present names of agents and callers by id or, of those that are gone, the last.
func (s *Service) namesOf(ctx context.Context, tenantID string, agentIDs, callerIDs []string) (map[string]db.RecordName, error) {
	names, err := s.DB.NamesOf(ctx, tenantID, db.AgentNames, agentIDs)
	if err != nil {
		return nil, err
	}
	callers, err := s.DB.NamesOf(ctx, tenantID, db.CallerNames, callerIDs)
	maps.Copy(names, callers)
	return names, err
}
