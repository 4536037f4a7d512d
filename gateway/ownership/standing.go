package ownership

import (
	"context"
	"slices"

	"portico/db"
	"portico/gateway/fault"
)

// standing is how an id relates to a caller. Of an id's standings at several
// destinations, the greatest counts.
type standing int

const (
	unowned standing = iota
	// expired is a task of the caller's that was not used for the retention.
	expired
	// mineIdle is such a context. It stays the caller's, but vouches for no task.
	mineIdle
	// mineStale is the caller's, with a last use that is due for renewal.
	mineStale
	mine
	theirs
	// repeated is an id that the agent gave to two callers.
	repeated
)

func (s standing) isFree() bool  { return s <= expired }
func (s standing) isMine() bool  { return mineIdle <= s && s <= mine }
func (s standing) isInUse() bool { return s == mineStale || s == mine }
func (s standing) isTaken() bool { return s >= theirs }

// elsewhere is the standing of an id that is yet to be stored at a current destination.
func (s standing) elsewhere() standing {
	if s == mine {
		return mineStale
	}
	return s
}

// standings holds those of some refs. Any other is unowned.
type standings map[ref]standing

func (s standings) some(refs []ref, test func(standing) bool) bool {
	return slices.ContainsFunc(refs, func(r ref) bool { return test(s[r]) })
}

func (s standings) those(refs []ref, test func(standing) bool) []ref {
	return slices.DeleteFunc(slices.Clone(refs), func(r ref) bool { return !test(s[r]) })
}

func (s standings) allMine(refs []ref) bool {
	return !s.some(refs, func(found standing) bool { return !found.isMine() })
}

// holders are stored rows by their keys.
type holders map[key]db.Ownership

func holdersOf(rows []db.Ownership) holders {
	stored := make(holders, len(rows))
	for _, row := range rows {
		stored[key(row.Key)] = row
	}
	return stored
}

// standings looks refs up at all of the agent's destinations at once.
func (s *Service) standings(ctx context.Context, scope Scope, refs []ref) (standings, error) {
	keys := append(scope.keys(scope.Current, refs...), scope.pastKeys(refs...)...)
	keys = append(keys, scope.keys(scope.Peers, refs...)...)
	rows, err := s.DB.FindOwnerships(ctx, bytesOf(keys))
	if err != nil {
		return nil, err
	}
	found, owner, stored := make(standings, len(refs)), scope.owner(), holdersOf(rows)
	for i, r := range refs {
		found[r], _ = s.judge(scope, owner, r, scope.keysOfNth(i, keys), stored)
	}
	return found, nil
}

// judge gives a ref's standing, and whether it is taken at any destination. current are its keys at the current ones.
func (s *Service) judge(scope Scope, owner int64, r ref, current []key, stored holders) (found standing, taken bool) {
	at := func(keys []key) (least, greatest standing) {
		least = repeated
		for _, k := range keys {
			here := s.standingAt(k, owner, stored)
			least, greatest = min(least, here), max(greatest, here)
		}
		return least, greatest
	}
	least, found := at(current)
	if least != found {
		found = found.elsewhere()
	}
	_, former := at(scope.keys(scope.Former, r))
	_, linked := at(scope.keys(scope.Linked, r))
	if found == unowned && !former.isTaken() {
		if found = s.atPeers(scope, owner, r, stored); found != unowned {
			former = unowned // It has since come to live at a peer.
		}
	}
	if found = max(found, former.elsewhere()); found == unowned || linked == repeated {
		found = linked.elsewhere()
	}
	for _, k := range current {
		if row, held := stored[k]; found.isTaken() {
			s.recent.put(k, db.Nobody, s.now())
		} else if held {
			s.recent.put(k, owner, row.UsedAt.Time)
		}
	}
	return found, found.isTaken() || linked.isTaken()
}

func (s *Service) standingAt(k key, owner int64, stored holders) standing {
	row, held := stored[k]
	switch idle := s.now().Sub(row.UsedAt.Time); {
	case !held:
		return unowned
	case row.Owner == db.Nobody:
		return repeated
	case row.Owner != owner:
		return theirs
	case idle > s.expiresAfter() && k.kind() == taskKind:
		return expired
	case idle > s.expiresAfter():
		return mineIdle
	case idle > s.renewAfter():
		return mineStale
	}
	return mine
}

// What a caller is told of a call that the database failed.
const (
	notContacted  = "The agent was not contacted."
	replyWithheld = "The agent was contacted, but its reply is withheld."
)

// unavailable is nil for no cause.
func unavailable(cause error, contact string) error {
	if cause == nil {
		return nil
	}
	return fault.New(fault.StorageUnavailable,
		"Portico's database, which keeps tasks private, is full, locked or out of reach. %s Try again shortly.", contact,
	).Because(cause)
}
