package db

import "context"

// Trace is the record of one call. Only what is filtered on has a column; the
// rest is JSON in Details.
type Trace struct {
	ID        int64
	ParentID  int64
	TenantID  string
	FolderID  string
	AgentID   string
	CallerID  string
	Operation string
	Outcome   string
	TaskID    string
	ContextID string
	Details   string
	// InBlock keeps the trace out of the SQL indexes. See [TraceBlocker].
	InBlock bool
}

// TraceContent is the captured message content of a call, sealed.
type TraceContent struct {
	ID      string
	TraceID int64
	Sealed  []byte
}

// TraceBatch is traces with their content, and the blocks that they were placed in.
type TraceBatch struct {
	Traces   []Trace
	Contents []TraceContent
	Blocks   []*TraceBlock
}

// CreateTraces stores a batch in one transaction. Storing it again is harmless.
func (d *DB) CreateTraces(ctx context.Context, b TraceBatch) error {
	return d.Tx(WithoutSync(ctx), func(ctx context.Context) error {
		err := d.insertTraces(ctx, b.Traces)
		if err == nil && len(b.Blocks) > 0 {
			err = batch(ctx, d, `INSERT INTO trace_blocks (id, first_id, last_id, bloom) VALUES ($1, $2, $3, $4)
				ON CONFLICT (id) DO UPDATE SET first_id = $2, last_id = $3, bloom = $4`,
				b.Blocks, func(b *TraceBlock) []any { return []any{b.ID, b.FirstID, b.LastID, b.Bloom} })
		}
		if err != nil || len(b.Contents) == 0 {
			return err
		}
		err = batch(ctx, d, `INSERT INTO trace_contents (id, trace_id, sealed) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			b.Contents, func(c TraceContent) []any { return []any{c.ID, c.TraceID, c.Sealed} })
		if err != nil {
			return err
		}
		return d.dropErasedContents(ctx, b.Traces)
	})
}

const insertTraces = `INSERT INTO traces (id, parent_id, tenant_id, folder_id, agent_id, caller_id,
	operation, outcome, task_id, context_id, details, in_block) `

var traceRows = newBulkInsert(insertTraces, 12, `ON CONFLICT DO NOTHING`)

func (d *DB) insertTraces(ctx context.Context, traces []Trace) error {
	if !d.IsPostgres() {
		values := make([]any, 0, len(traces)*traceRows.columns)
		for _, t := range traces {
			values = append(values, t.ID, t.ParentID, t.TenantID, t.FolderID, t.AgentID, t.CallerID,
				t.Operation, t.Outcome, t.TaskID, t.ContextID, t.Details, t.InBlock)
		}
		return traceRows.run(ctx, d, values)
	}
	// PostgreSQL spends more on starting a statement than on its row, so each column goes as an array.
	var ids, parentIDs []int64
	var texts [9][]string
	var inBlock []bool
	for _, t := range traces {
		ids, parentIDs, inBlock = append(ids, t.ID), append(parentIDs, t.ParentID), append(inBlock, t.InBlock)
		for i, text := range [...]string{
			t.TenantID, t.FolderID, t.AgentID, t.CallerID, t.Operation, t.Outcome, t.TaskID, t.ContextID, t.Details,
		} {
			texts[i] = append(texts[i], text)
		}
	}
	return d.exec(ctx, insertTraces+`SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::text[], $5::text[],
		$6::text[], $7::text[], $8::text[], $9::text[], $10::text[], $11::text[], $12::boolean[]) ON CONFLICT DO NOTHING`,
		ids, parentIDs, texts[0], texts[1], texts[2], texts[3], texts[4], texts[5], texts[6], texts[7], texts[8], inBlock)
}
