package db

import "context"

// SignIn is one browser's stay in the console, known by the hash of its cookie's secret.
type SignIn struct {
	ID        string `json:"id"`
	UserID    string `json:"-"`
	Hash      []byte `json:"-"`
	Method    string `json:"method"`
	Address   string `json:"address"`
	UserAgent string `json:"userAgent"`
	CreatedAt Time   `json:"createdAt"`
	ExpiresAt Time   `json:"expiresAt"`
}

// Code is a secret that works once, known by its hash.
type Code struct {
	Hash      []byte
	Purpose   string
	UserID    Ref
	Details   JSON[CodeDetails]
	ExpiresAt Time
}

// CodeDetails describe the token that a code is good for.
type CodeDetails struct {
	TenantID  string   `json:"tenantId,omitempty"`
	Scopes    []string `json:"scopes,omitempty"`
	Challenge string   `json:"challenge,omitempty"`
	// Client is set for an MCP client's code.
	Client ApprovedClient `json:"client,omitzero"`
}

// Attempts counts the tries at a password under one key, until they are forgotten.
type Attempts struct {
	Attempts  int
	ExpiresAt Time
}

// FindSignInByHash finds a sign-in.
func (d *DB) FindSignInByHash(ctx context.Context, hash []byte) (SignIn, error) {
	return one[SignIn](ctx, d, `SELECT * FROM sign_ins WHERE hash = $1`, hash)
}

// ListSignIns lists a user's current sign-ins, the newest first.
func (d *DB) ListSignIns(ctx context.Context, userID string) ([]SignIn, error) {
	return many[SignIn](ctx, d, `SELECT * FROM sign_ins WHERE user_id = $1 AND expires_at > $2 ORDER BY created_at DESC`, userID, Now())
}

// DeleteSignIn ends one sign-in of a user, and returns it. It must run inside Tx.
func (d *DB) DeleteSignIn(ctx context.Context, userID, id string) (SignIn, error) {
	return one[SignIn](ctx, d, `DELETE FROM sign_ins WHERE user_id = $1 AND id = $2 RETURNING *`, userID, id)
}

// DeleteSignIns ends all of a user's sign-ins but one, and voids their unused codes.
func (d *DB) DeleteSignIns(ctx context.Context, userID, exceptID string) error {
	if err := d.exec(ctx, `DELETE FROM codes WHERE user_id = $1`, userID); err != nil {
		return err
	}
	return d.exec(ctx, `DELETE FROM sign_ins WHERE user_id = $1 AND id <> $2`, userID, exceptID)
}

// FindCode finds a code that has not expired.
func (d *DB) FindCode(ctx context.Context, purpose string, hash []byte) (Code, error) {
	return one[Code](ctx, d, `SELECT * FROM codes WHERE hash = $1 AND purpose = $2 AND expires_at > $3`, hash, purpose, Now())
}

// SpendCode deletes a code. Of several callers, all but one get ErrNotFound.
func (d *DB) SpendCode(ctx context.Context, hash []byte) error {
	return d.execOne(ctx, `DELETE FROM codes WHERE hash = $1`, hash)
}

// DeleteCodes voids every code of one purpose.
func (d *DB) DeleteCodes(ctx context.Context, purpose string) error {
	return d.exec(ctx, `DELETE FROM codes WHERE purpose = $1`, purpose)
}

// CountAttempt adds one to the key's count, which starts anew, lasting until
// the given time, if it had expired. It must run inside Tx.
func (d *DB) CountAttempt(ctx context.Context, key string, until Time) (Attempts, error) {
	if err := d.exec(ctx, `DELETE FROM password_attempts WHERE key = $1 AND expires_at <= $2`, key, Now()); err != nil {
		return Attempts{}, err
	}
	return one[Attempts](ctx, d, `INSERT INTO password_attempts (key, attempts, expires_at) VALUES ($1, 1, $2)
		ON CONFLICT (key) DO UPDATE SET attempts = password_attempts.attempts + 1 RETURNING attempts, expires_at`, key, until)
}

// UncountAttempt takes back one attempt.
func (d *DB) UncountAttempt(ctx context.Context, key string) error {
	return d.exec(ctx, `UPDATE password_attempts SET attempts = attempts - 1 WHERE key = $1 AND attempts > 0`, key)
}

// ForgetAttempts clears every key that starts with prefix, which holds no wildcard.
func (d *DB) ForgetAttempts(ctx context.Context, prefix string) error {
	return d.exec(ctx, `DELETE FROM password_attempts WHERE key LIKE $1`, prefix+"%")
}

// DeleteExpiredSignIns deletes the sign-ins, codes and counts of attempts that expired before the given time.
func (d *DB) DeleteExpiredSignIns(ctx context.Context, before Time) error {
	for _, table := range []string{"sign_ins", "codes", "password_attempts"} {
		if err := d.exec(ctx, `DELETE FROM `+table+` WHERE expires_at < $1`, before); err != nil {
			return err
		}
	}
	return nil
}
