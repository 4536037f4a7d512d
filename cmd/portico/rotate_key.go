package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"portico/db"
	"portico/gateway/change"
)

type rotateKeyCommand struct{ storageFlags }

func (c *rotateKeyCommand) Run(ctx context.Context) error {
	if err := c.mustExist(); err != nil {
		return err
	}
	release, err := c.claim()
	if err != nil {
		return err
	}
	defer release()
	if os.Getenv(keyVariable) == "" {
		err = c.replaceKeyFile(ctx)
	} else if os.Getenv(previousKeysVariable) == "" {
		err = fmt.Errorf("set %s to a new key (openssl rand -base64 32) and %s to the old one, then run this again", keyVariable, previousKeysVariable)
	}
	if err != nil {
		return err
	}
	return c.reseal(ctx)
}

// replaceKeyFile retires the old key before the new one takes its name, so that
// every secret opens wherever this is interrupted.
func (c *rotateKeyCommand) replaceKeyFile(ctx context.Context) error {
	store, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	if err := refuseWhileServing(ctx, store); err != nil {
		return err
	}
	old, err := os.ReadFile(c.keyPath())
	if err != nil {
		return err
	}
	retired := filepath.Join(c.Data, retiredKeyPrefix+time.Now().UTC().Format("20060102T150405.000"))
	if err := c.writeKeyFile(retired, string(old)); err != nil {
		return err
	}
	if err := c.writeKeyFile(c.keyPath(), db.NewKey()); err != nil {
		return err
	}
	fmt.Printf("The new key is in %s. The old one is kept as %s: earlier backups need it.\n", c.keyPath(), retired)
	return nil
}

func refuseWhileServing(ctx context.Context, store *db.DB) error {
	if !store.IsPostgres() {
		return nil // The data folder's lock has settled it.
	}
	running, err := store.RunningReplicas(ctx)
	if err == nil && running > 0 {
		return fmt.Errorf("running replicas would lack a new key file: stop them, or give each the new key first through %s and %s",
			keyVariable, previousKeysVariable)
	}
	return err
}

func (c *rotateKeyCommand) reseal(ctx context.Context) error {
	store, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	count, err := store.Reseal(db.WithStatementTimeout(ctx, db.JobStatement))
	if err != nil {
		return fmt.Errorf("stopped after %d secrets; nothing is lost, so run this again: %w", count, err)
	}
	fmt.Printf("Sealed %d secrets with the new key.\n", count)
	return change.NewHub(store).Audit(ctx, change.Operator, change.Entry{Action: "master-key.rotate", Object: "master key"})
}
