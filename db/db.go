// Package db holds all of Portico's SQL, its migrations and the sealing of
// secrets. Statements are written once, for SQLite and PostgreSQL alike.
package db

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"
	"golang.org/x/sync/semaphore"

	"portico/db/datafile"
)

// FileName is the SQLite database inside the data folder.
const FileName = "portico.db"

// busyTimeout is how long a write waits for a SQLite file that another process
// has locked, before it fails as unavailable.
const busyTimeout = 3 * time.Second

const writerSettings = "&_txlock=immediate&_pragma=cache_size(-8000)" +
	"&_pragma=wal_autocheckpoint(8000)&_pragma=journal_size_limit(67108864)"

// Config says where the data lives and which keys seal it.
type Config struct {
	// Dir holds the SQLite file. It is not used when URL is set.
	Dir string
	// URL names a PostgreSQL database.
	URL  string
	Keys *Keyring
}

// DB is an open, migrated database.
type DB struct {
	// SQLite has one writing connection and many readers. On PostgreSQL the two
	// are the same pool.
	writer, reader *sqlx.DB
	// postgres and sharedLocks are nil on SQLite.
	postgres    *link
	sharedLocks *sharedLocks
	locks       localLocks
	// logPath is SQLite's write-ahead log.
	logPath string

	// format is the number of this version's last migration.
	format int64
	schema schema

	keys         *Keyring
	installation installation
	journal      ownershipJournal
	threads      GroupCommit[threadWrite, struct{}]
	health       writeHealth
	slowReads    *semaphore.Weighted
}

// Open connects, migrates, and checks that the keys open every stored secret.
func Open(ctx context.Context, config Config) (*DB, error) {
	ctx = WithStatementTimeout(ctx, JobStatement)
	d, err := connect(config)
	if err != nil {
		return nil, err
	}
	steps := []func(context.Context) error{
		d.migrate, d.checkKeys, d.loadInstallation, d.sealConversations, d.FillCatalogIDs, d.loadJournal,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, d.Close())
		}
	}
	return d, nil
}

func connect(config Config) (*DB, error) {
	d := &DB{keys: config.Keys, slowReads: semaphore.NewWeighted(maxSlowReads)}
	d.threads.Write = d.writeThreads
	if config.URL != "" {
		return d, d.connectPostgres(config.URL)
	}
	return d, d.connectSQLite(filepath.Join(config.Dir, FileName))
}

func (d *DB) connectSQLite(path string) error {
	// SQLite would make the file readable by everyone; its journals copy the mode and the owner.
	file, err := os.OpenFile(filepath.Clean(path), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return fmt.Errorf("open the database: %w", err)
	}
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		datafile.Adopt(path, filepath.Dir(path))
	}
	if err := file.Close(); err != nil {
		return err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil { // As SQLite does, to name its log.
		return err
	}
	d.logPath = path + "-wal"
	dsn := fmt.Sprintf("file:%s?_busy_timeout=%d&_journal_mode=WAL&_synchronous=NORMAL&_foreign_keys=1",
		(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath(), busyTimeout.Milliseconds())
	sqlx.BindDriver("sqlite", sqlx.DOLLAR)
	if d.writer, err = newSQLitePool(dsn + writerSettings); err != nil {
		return err
	}
	if d.reader, err = newSQLitePool(dsn + "&_query_only=1"); err != nil {
		return err
	}
	configure(d.writer, 1)
	configure(d.reader, 8)
	return nil
}

func (d *DB) connectPostgres(address string) error {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		// The parser's own error repeats the URL, which may hold a password.
		return errors.New("--database is not a PostgreSQL URL: write it as postgres://user:password@host:5432/name")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = statementTimeout / 2 // It is for each host, and leaves time for a second one.
	}
	d.postgres = newLink(config)
	d.writer = sqlx.NewDb(stdlib.OpenDB(*config,
		stdlib.OptionBeforeConnect(func(context.Context, *pgx.ConnConfig) error { return d.postgres.check() }),
		stdlib.OptionResetSession(func(_ context.Context, conn *pgx.Conn) error {
			if !d.postgres.isOpen(conn.PgConn()) {
				return driver.ErrBadConn
			}
			return nil
		})), "pgx")
	d.reader = d.writer
	d.sharedLocks = &sharedLocks{link: d.postgres, users: map[*lockSession]int{}}
	configure(d.writer, 15)
	return nil
}

func configure(pool *sqlx.DB, connections int) {
	pool.Mapper = columns
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	pool.SetConnMaxIdleTime(5 * time.Minute)
}

// IsPostgres reports whether other replicas may share this database.
func (d *DB) IsPostgres() bool { return d.postgres != nil }

// Close releases every connection.
func (d *DB) Close() error {
	if d.IsPostgres() {
		d.postgres.stopHeartbeat()
		d.sharedLocks.close()
		if err := d.writer.Close(); !errors.Is(err, net.ErrClosed) { // The heartbeat may have dropped some.
			return err
		}
		return nil
	}
	// The writer goes last, so that it folds the write-ahead log into the file.
	return errors.Join(d.reader.Close(), d.writer.Close())
}
