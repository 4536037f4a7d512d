package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"

	"portico/gateway/socket"
)

func (c *serveCommand) Run(ctx context.Context) error {
	slog.SetDefault(c.logger())
	if err := c.check(); err != nil {
		return err
	}
	if c.Demo {
		return c.serveDemo(ctx)
	}
	return c.serve(ctx, greet)
}

// serve runs Portico until ctx ends. It calls welcome once requests are answered.
func (c *serveCommand) serve(ctx context.Context, welcome func(context.Context, *app) error) error {
	// A small heap would be collected many times a second under load. This makes
	// it count as larger, and occupies no memory, as it is never touched.
	defer runtime.KeepAlive(make([]byte, 12<<20))
	release, err := c.claim()
	if err != nil {
		return err
	}
	defer release()
	store, err := c.create(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Addr)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --addr", err)
	}
	defer listener.Close()
	listening, public, err := c.urls(listener)
	if err != nil {
		return err
	}
	app, err := c.assemble(store, listening, public)
	if err != nil {
		return err
	}
	if err := app.Credential.Assets.BindEarlierAssets(ctx); err != nil {
		return err
	}
	if err := app.Directory.Bootstrap(ctx, os.Getenv("PORTICO_BOOTSTRAP_TOKEN")); err != nil {
		return err
	}
	server, err := c.newServer(ctx, app)
	if err != nil {
		return err
	}
	return server.run(ctx, socket.Limit(listener, socket.Share()), func() error {
		fmt.Printf("Portico %s is listening on %s\n", app.Version, listening)
		return welcome(ctx, app)
	})
}
