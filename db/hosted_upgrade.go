package db

import (
	"context"
	"fmt"
	"log/slog"
)

// A transaction of the upgrade ends once it has sealed upgradeBytes. Each row counts as
// upgradeRowBytes more, which bounds their number.
const (
	upgradeBytes    = 8 << 20
	upgradeRowBytes = 8 << 10
	upgradeRows     = upgradeBytes / upgradeRowBytes
)

// sealConversations seals what format 10 stored in clear. It holds one turn in memory at a
// time and commits as it goes, so a start that is interrupted leaves the rest to the next.
func (d *DB) sealConversations(ctx context.Context) error {
	due, err := one[bool](ctx, d, `SELECT EXISTS (SELECT 1 FROM pending_vacuum)
		OR EXISTS (SELECT 1 FROM conversations WHERE memory <> '')`)
	if err != nil || !due {
		return err
	}
	unlock, err := d.Lock(ctx, "seal conversations")
	if err != nil {
		return err
	}
	defer unlock()
	for begun := false; ; begun = true {
		ids, err := many[string](ctx, d, `SELECT id FROM conversations WHERE memory <> '' ORDER BY id LIMIT $1`, upgradeRows)
		if err == nil && len(ids) == 0 {
			return d.vacuumIfPending(ctx)
		}
		if err == nil {
			if !begun {
				slog.Info("Sealing the hosted conversations that an earlier version stored")
			}
			err = d.Tx(ctx, func(ctx context.Context) error { return d.sealSome(ctx, ids) })
		}
		if err != nil {
			return fmt.Errorf("seal hosted conversations (nothing is lost, and the next start goes on): %w", err)
		}
	}
}

func (d *DB) sealSome(ctx context.Context, ids []string) error {
	left := upgradeBytes
	for _, id := range ids {
		if err := d.sealConversation(ctx, id, &left); err != nil || left <= 0 {
			return err
		}
	}
	return nil
}

// sealConversation empties the column memory last, as that marks the work as done.
func (d *DB) sealConversation(ctx context.Context, id string, left *int) error {
	type clearConversation struct{ Sealed, Memory, Reply []byte }
	row, err := one[clearConversation](ctx, d, `SELECT sealed, memory, reply FROM conversations WHERE id = $1`, id)
	if err != nil {
		return WhenAbsent(err, nil) // Another replica may have expired it.
	}
	if len(row.Sealed) == 0 {
		row.Sealed = d.newConversationKey(id)
	}
	key, err := d.openConversationKey(id, row.Sealed)
	if err != nil {
		return err
	}
	numbers, err := many[int](ctx, d, `SELECT number FROM turns
		WHERE conversation_id = $1 AND octet_length(transcript) > 0 ORDER BY number LIMIT $2`, id, upgradeRows)
	if err != nil {
		return err
	}
	for _, number := range numbers {
		size, err := d.sealTurn(ctx, key, number)
		if err != nil {
			return err
		}
		if *left -= size + upgradeRowBytes; *left <= 0 {
			return d.exec(ctx, `UPDATE conversations SET sealed = $2 WHERE id = $1`, id, row.Sealed)
		}
	}
	if err := d.sealDraft(ctx, key); err != nil {
		return err
	}
	*left -= len(row.Memory) + len(row.Reply) + upgradeRowBytes
	return d.exec(ctx, `UPDATE conversations SET sealed = $2, sealed_memory = $3, sealed_reply = $4, memory = '', reply = ''
		WHERE id = $1`, id, row.Sealed, key.seal(partMemory, 0, row.Memory), key.seal(partReply, 0, row.Reply))
}

// sealTurn leaves alone a part that has no clear text. A replica of format 10 may
// have ended a turn after the rest of it was sealed.
func (d *DB) sealTurn(ctx context.Context, key conversationKey, number int) (size int, err error) {
	type clearTurn struct{ Digest, Reply, Files, Transcript, Request []byte }
	row, err := one[clearTurn](ctx, d, `SELECT digest, reply, files, transcript, request FROM turns
		WHERE conversation_id = $1 AND number = $2`, key.conversationID, number)
	if err != nil {
		return 0, err
	}
	assignments, args := `size = 0`, []any{key.conversationID, number}
	for _, part := range []struct {
		name  string
		plain []byte
	}{
		{partDigest, row.Digest}, {partReply, row.Reply}, {partFiles, row.Files},
		{partTranscript, row.Transcript}, {partRequest, row.Request},
	} {
		if len(part.plain) > 0 {
			size, args = size+len(part.plain), append(args, key.seal(part.name, number, part.plain))
			assignments += fmt.Sprintf(`, %s = '', sealed_%[1]s = $%d`, part.name, len(args))
		}
	}
	return size, d.exec(ctx, `UPDATE turns SET `+assignments+` WHERE conversation_id = $1 AND number = $2`, args...)
}

func (d *DB) sealDraft(ctx context.Context, key conversationKey) error {
	type clearDraft struct {
		Turn int
		Text []byte
	}
	row, err := one[clearDraft](ctx, d, `SELECT turn, text FROM drafts WHERE conversation_id = $1 AND length(text) > 0`,
		key.conversationID)
	if err != nil {
		return WhenAbsent(err, nil)
	}
	return d.exec(ctx, `UPDATE drafts SET sealed_text = $2, text = $3 WHERE conversation_id = $1`,
		key.conversationID, key.seal(partDraft, row.Turn, row.Text), []byte{})
}

// vacuumIfPending rewrites the files that held clear text. That takes disk space, and
// a lack of it is no reason not to serve.
func (d *DB) vacuumIfPending(ctx context.Context) error {
	pending, err := one[bool](ctx, d, `SELECT EXISTS (SELECT 1 FROM pending_vacuum)`)
	if err != nil || !pending {
		return err
	}
	if err := d.vacuum(ctx); err != nil {
		slog.Warn("The database's files may still hold conversations in clear. "+
			"Make room for a copy of the database, and restart", "error", err)
		return ctx.Err()
	}
	return d.exec(ctx, `DELETE FROM pending_vacuum`)
}

func (d *DB) vacuum(ctx context.Context) error {
	if d.IsPostgres() {
		_, err := d.writer.ExecContext(ctx, `VACUUM (FULL, ANALYZE) conversations, turns, drafts`)
		return err
	}
	if _, err := d.writer.ExecContext(ctx, `VACUUM`); err != nil {
		return err
	}
	return d.emptyLog(ctx)
}
