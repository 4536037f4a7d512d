package main

import (
	"context"
	"fmt"
	"log/slog"
)

// greet tells the operator where to go next. An installation that only apps
// manage stores a link at every start, and must serve even when it cannot.
func greet(ctx context.Context, app *app) error {
	switch link, err := app.SignIn.SetUpLink(ctx); {
	case err != nil:
		slog.Error("No link for the first administrator: mend the storage and start again to get one", "error", err)
	case link == "":
		fmt.Println("Console:", app.Site.PublicURL)
	default:
		fmt.Println("Create the first administrator with this one-time link:", link)
	}
	return nil
}
