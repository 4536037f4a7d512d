package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"portico/gateway/status"
)

// Subject is the kind of a source's status.
const Subject status.Kind = "secret-source"

// forgetAfter is how long a value stays in memory once no asset has its source.
const forgetAfter = time.Minute

// Options are the operator's settings for secret stores.
type Options struct {
	Dir     string        `name:"secrets-dir" placeholder:"DIR" help:"The directory of files from which administrators may have assets read."`
	Refresh time.Duration `name:"secrets-refresh" default:"30s" help:"How often an asset's source is read again."`
	Grace   time.Duration `name:"secrets-grace" default:"15m" help:"How long an asset's last value is still sent while its store is down."`
}

// Feeds has the one feed of each source that is in use.
type Feeds struct {
	Options
	board *status.Board
	feeds sync.Map // status.Subject → *Feed
}

// NewFeeds checks the options, and reads nothing yet.
func NewFeeds(options Options, board *status.Board) (*Feeds, error) {
	if options.Refresh < 0 || options.Grace < 0 {
		return nil, errors.New("--secrets-refresh and --secrets-grace cannot be negative")
	}
	if options.Dir != "" {
		if info, err := os.Stat(options.Dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("--secrets-dir: %s is not a directory that Portico can open", options.Dir)
		}
	}
	options.Refresh = max(options.Refresh, readGap)
	return &Feeds{Options: options, board: board}, nil
}

// Of gives the feed of a source in a folder, with no I/O. It outlasts changes to other configuration.
func (all *Feeds) Of(folderID string, source Source, server Server) *Feed {
	subject := status.Subject{Kind: Subject, ID: folderID, Part: all.board.Digest(source), Version: server.Version}
	made := all.Unshared(source, server)
	made.monitor = all.board.Watch(subject)
	made.Want()
	found, _ := all.feeds.LoadOrStore(subject, made)
	feed := found.(*Feed)
	feed.Want()
	return feed
}

// Unshared gives a feed for settings that may never be saved. It has no status.
func (all *Feeds) Unshared(source Source, server Server) *Feed {
	return newFeed(all.Options, nil, func(ctx context.Context) (string, error) { return all.read(ctx, source, server) })
}

// Want keeps the feed from being forgotten for a while.
func (f *Feed) Want() { f.wantedAt.Store(time.Now().Unix()) }

// Sweep forgets the values that nothing wants.
func (all *Feeds) Sweep() {
	for subject, feed := range all.feeds.Range {
		if time.Since(time.Unix(feed.(*Feed).wantedAt.Load(), 0)) > forgetAfter {
			all.feeds.Delete(subject)
		}
	}
}
