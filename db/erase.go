package db

import (
	"context"
	"encoding/json"
	"log/slog"
	"math"
	"time"
)

// Erased counts what was removed of one person.
type Erased struct {
	CapturedCalls  int64 `json:"capturedCalls" doc:"Calls whose captured content was removed. Their traces stay."`
	Conversations  int64 `json:"conversations" doc:"With hosted agents."`
	Threads        int64 `json:"threads" doc:"The places where conversations at the MCP and chat doors went on."`
	Notifications  int64 `json:"notifications" doc:"Pending or logged."`
	PushConfigs    int64 `json:"pushConfigs"`
	Grants         int64 `json:"grants" doc:"To single agents."`
	AccessRequests int64 `json:"accessRequests"`
	Consents       int64 `json:"consents" doc:"Connected accounts and MCP clients, and consents to hosted agents' tools."`
}

type erasure struct {
	PrincipalID string
	Serial      int64
}

// ErasePerson removes what is stored of a principal's messages, and what they were granted or consented to.
// Calls that began before it store no content afterwards. It must run inside Tx.
func (d *DB) ErasePerson(ctx context.Context, id string) (erased Erased, err error) {
	if err := d.beginErasure(ctx, id); err != nil {
		return erased, err
	}
	defer d.overwriteDeleted(ctx)()
	const accounts = `FROM connections WHERE owner_id = $1 AND template_id IS NOT NULL`
	for _, step := range []struct {
		count *int64
		query string
	}{
		{&erased.CapturedCalls, `DELETE FROM trace_contents
			WHERE EXISTS (SELECT 1 FROM traces t WHERE t.id = trace_contents.trace_id AND t.caller_id = $1)`},
		{&erased.Conversations, `DELETE FROM conversations WHERE principal_id = $1`},
		{&erased.Threads, `DELETE FROM threads WHERE principal_id = $1`},
		{&erased.PushConfigs, `DELETE FROM push_configs WHERE principal_id = $1`},
		{&erased.Notifications, `DELETE FROM deliveries WHERE principal_id = $1`},
		{&erased.Grants, `DELETE FROM agent_grants WHERE principal_id = $1`},
		{&erased.AccessRequests, `DELETE FROM access_requests WHERE principal_id = $1`},
		{&erased.Consents, `DELETE FROM hosted_consents WHERE principal_id = $1`},
		{&erased.Consents, `DELETE FROM connected_clients WHERE user_id = $1`},
		{new(int64), `DELETE FROM consents WHERE user_id = $1`},
		{new(int64), `DELETE FROM user_configs WHERE connection_id IN (SELECT id ` + accounts + `)`},
		{&erased.Consents, `DELETE ` + accounts},
		{new(int64), `UPDATE connection_tokens SET epoch = epoch + 1, problem = '', sealed = NULL
			WHERE id IN (SELECT id FROM connections WHERE owner_id = $1)`},
	} {
		changed, err := d.affect(ctx, step.query, id)
		if err != nil {
			return erased, err
		}
		*step.count += changed
	}
	return erased, d.eraseReasons(ctx, id)
}

// beginErasure waits for those who are storing the person's words, and leaves the mark that later ones obey.
func (d *DB) beginErasure(ctx context.Context, id string) error {
	if err := d.LockCaller(ctx, id); err != nil {
		return err
	}
	if d.IsPostgres() {
		if err := d.exec(ctx, `LOCK TABLE trace_contents, threads IN SHARE ROW EXCLUSIVE MODE`); err != nil {
			return err
		}
	}
	return d.exec(ctx, `INSERT INTO erasures (principal_id, serial) VALUES ($1, $2)
		ON CONFLICT (principal_id) DO UPDATE SET serial = $2`, id, NewSerial(time.Now()))
}

// overwriteDeleted has SQLite zero what is deleted until stop is called, and empty its log after the
// commit. Otherwise both would keep the bytes until the space is used again.
func (d *DB) overwriteDeleted(ctx context.Context) (stop func()) {
	if d.IsPostgres() {
		return func() {}
	}
	warn := func(err error) {
		if err != nil {
			slog.Warn("The database's unused space may still hold what was erased", "error", err)
		}
	}
	ctx = context.WithoutCancel(ctx)
	warn(d.exec(ctx, `PRAGMA secure_delete = ON`))
	AfterCommit(ctx, func() { warn(d.emptyLog(ctx)) })
	return func() { warn(d.exec(ctx, `PRAGMA secure_delete = OFF`)) }
}

// eraseReasons keeps the audit entries of a person's access requests, without what they and the approver wrote.
func (d *DB) eraseReasons(ctx context.Context, id string) error {
	entries, err := many[AuditEntry](ctx, d,
		`SELECT * FROM audit WHERE action LIKE 'access-request.%' AND after LIKE $1`, `%"principalId":"`+id+`"%`)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		err := d.exec(ctx, `UPDATE audit SET before = $2, after = $3 WHERE id = $1`,
			entry.ID, withoutReason(entry.Before), withoutReason(entry.After))
		if err != nil {
			return err
		}
	}
	return nil
}

func withoutReason(request string) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(request), &fields) != nil {
		return ""
	}
	delete(fields, "reason")
	delete(fields, "note")
	kept, _ := json.Marshal(fields) // It was JSON a moment ago.
	return string(kept)
}

// dropErasedContents takes back, in the transaction that stored it, the content of calls that began before
// their caller was erased, and of the calls that those made.
func (d *DB) dropErasedContents(ctx context.Context, traces []Trace) error {
	began := func(t Trace) int64 {
		if t.ParentID != 0 {
			return min(t.ID, t.ParentID)
		}
		return t.ID
	}
	oldest := int64(math.MaxInt64)
	for _, t := range traces {
		oldest = min(oldest, began(t))
	}
	erasures, err := many[erasure](ctx, d, `SELECT * FROM erasures WHERE serial >= $1`, oldest)
	if err != nil || len(erasures) == 0 {
		return err
	}
	erasedAt := map[string]int64{}
	for _, e := range erasures {
		erasedAt[e.PrincipalID] = e.Serial
	}
	var late []int64
	for _, t := range traces {
		if serial, erased := erasedAt[t.CallerID]; erased && began(t) <= serial {
			late = append(late, t.ID)
		}
	}
	return batch(ctx, d, `DELETE FROM trace_contents WHERE trace_id = $1`, late, func(id int64) []any { return []any{id} })
}
