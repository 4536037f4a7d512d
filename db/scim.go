package db

import (
	"context"
)

// SCIMUser is what an identity provider has said of a user. Its ID is the user's.
type SCIMUser struct {
	ID         string
	Issuer     string
	FoldedName string
	ExternalID string
	// Attributes is the resource as JSON, since a provider expects to read back what it sent.
	Attributes           string
	CreatedAt, UpdatedAt Time
}

// SCIMGroup is a group whose members an identity provider keeps up to date.
type SCIMGroup struct {
	ID                   string
	Issuer               string
	Name, FoldedName     string
	ExternalID           string
	CreatedAt, UpdatedAt Time
}

// SCIMQuery selects one issuer's users or groups. An empty field selects all.
type SCIMQuery struct {
	Issuer                     string
	ID, FoldedName, ExternalID string
	Offset, Limit              int
}

func (q SCIMQuery) where() (string, []any) {
	switch {
	case q.ID != "":
		return ` WHERE r.issuer = $1 AND r.id = $2`, []any{q.Issuer, q.ID}
	case q.FoldedName != "":
		return ` WHERE r.issuer = $1 AND r.folded_name = $2`, []any{q.Issuer, q.FoldedName}
	case q.ExternalID != "":
		return ` WHERE r.issuer = $1 AND r.external_id = $2`, []any{q.Issuer, q.ExternalID}
	}
	return ` WHERE r.issuer = $1 AND $2 = ''`, []any{q.Issuer, ""}
}

func listSCIM[Row any](ctx context.Context, d *DB, from string, q SCIMQuery) (rows []Row, total int, err error) {
	where, args := q.where()
	if total, err = one[int](ctx, d, `SELECT count(*) FROM `+from+where, args...); err != nil {
		return nil, 0, err
	}
	rows, err = many[Row](ctx, d, `SELECT r.* FROM `+from+where+` ORDER BY r.created_at, r.id LIMIT $3 OFFSET $4`,
		append(args, q.Limit, q.Offset)...)
	return rows, total, err
}

const linkedSCIMUsers = `scim_users r JOIN principals p ON p.id = r.id AND p.issuer = r.issuer`

// ListSCIMUsers gives a page, the oldest first, and counts all that match.
func (d *DB) ListSCIMUsers(ctx context.Context, q SCIMQuery) ([]SCIMUser, int, error) {
	return listSCIM[SCIMUser](ctx, d, linkedSCIMUsers, q)
}

// ListSCIMGroups gives a page, the oldest first, and counts all that match.
func (d *DB) ListSCIMGroups(ctx context.Context, q SCIMQuery) ([]SCIMGroup, int, error) {
	return listSCIM[SCIMGroup](ctx, d, `scim_groups r`, q)
}

// FindSCIMUser finds a user whom the issuer provisions.
func (d *DB) FindSCIMUser(ctx context.Context, issuer, id string) (SCIMUser, error) {
	return one[SCIMUser](ctx, d, `SELECT r.* FROM `+linkedSCIMUsers+` WHERE r.issuer = $1 AND r.id = $2`, issuer, id)
}

// FindSCIMGroup finds a group of the issuer.
func (d *DB) FindSCIMGroup(ctx context.Context, issuer, id string) (SCIMGroup, error) {
	return one[SCIMGroup](ctx, d, `SELECT * FROM scim_groups WHERE issuer = $1 AND id = $2`, issuer, id)
}

// CreateSCIMUser stores a user, in place of what another issuer said of them.
func (d *DB) CreateSCIMUser(ctx context.Context, user SCIMUser) error {
	if err := d.DeleteSCIMUser(ctx, user.ID); err != nil {
		return err
	}
	return d.insert(ctx, "scim_users", user)
}

// UpdateSCIMUser stores a user's changes.
func (d *DB) UpdateSCIMUser(ctx context.Context, user SCIMUser) error {
	return d.update(ctx, "scim_users", user)
}

// DeleteSCIMUser forgets what a provider said of a user, and the groups that it put them in.
func (d *DB) DeleteSCIMUser(ctx context.Context, id string) error {
	return d.exec(ctx, `DELETE FROM scim_users WHERE id = $1`, id)
}

// DeleteSCIMGroup deletes a group.
func (d *DB) DeleteSCIMGroup(ctx context.Context, id string) error {
	return d.execOne(ctx, `DELETE FROM scim_groups WHERE id = $1`, id)
}

// ListSCIMMembers gives the ids of a group's members, in order.
func (d *DB) ListSCIMMembers(ctx context.Context, groupID string) ([]string, error) {
	return many[string](ctx, d, `SELECT user_id FROM scim_members WHERE group_id = $1 ORDER BY user_id`, groupID)
}

// ChangeSCIMMembers adds some users to a group, and removes others. It must run inside Tx.
func (d *DB) ChangeSCIMMembers(ctx context.Context, groupID string, added, removed []string) error {
	args := func(userID string) []any { return []any{groupID, userID} }
	if err := batch(ctx, d, `INSERT INTO scim_members (group_id, user_id) VALUES ($1, $2)`, added, args); err != nil {
		return err
	}
	return batch(ctx, d, `DELETE FROM scim_members WHERE group_id = $1 AND user_id = $2`, removed, args)
}

// SCIMMembership says whether one user is in a group.
type SCIMMembership struct {
	Name, ExternalID string
	Member           bool
}

// ListSCIMMemberships gives every group of a user's issuer, or none unless the issuer provisions that user.
func (d *DB) ListSCIMMemberships(ctx context.Context, user Principal) ([]SCIMMembership, error) {
	return many[SCIMMembership](ctx, d, `SELECT g.name, g.external_id, m.user_id IS NOT NULL AS member
		FROM scim_users u JOIN scim_groups g ON g.issuer = u.issuer
		LEFT JOIN scim_members m ON m.group_id = g.id AND m.user_id = u.id
		WHERE u.id = $1 AND u.issuer = $2 ORDER BY g.name`, user.ID, user.Issuer)
}

// LastSCIMContact is when the issuer last spoke SCIM, or zero.
func (d *DB) LastSCIMContact(ctx context.Context, issuer string) (Time, error) {
	at, err := one[Time](ctx, d, `SELECT heard_at FROM scim_contacts WHERE issuer = $1`, issuer)
	return at, WhenAbsent(err, nil)
}

// NoteSCIMContact records that the issuer speaks SCIM now.
func (d *DB) NoteSCIMContact(ctx context.Context, issuer string) error {
	return d.exec(ctx, `INSERT INTO scim_contacts (issuer, heard_at) VALUES ($1, $2)
		ON CONFLICT (issuer) DO UPDATE SET heard_at = $2`, issuer, Now())
}
