package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize/english"

	"portico/cmd/portico/client"
	"portico/cmd/portico/terminal"
	"portico/gateway/fault"
	"portico/gateway/manifest"
	"portico/gateway/manifest/yamlfile"
	"portico/handlers/api"
)

// exitChanges is the status of apply --exit-code when the plan has changes.
const exitChanges = 2

// callAPI sends one request to the tenant's admin API.
func callAPI(ctx context.Context, to client.Flags, method, path string, body []byte, answer any) error {
	portico, err := to.Connect()
	if err != nil {
		return err
	}
	defer terminal.Progress("Waiting for Portico")()
	return portico.Do(ctx, method, path, body, answer)
}

// exportCommand prints a tenant's configuration, or writes it to a directory.
type exportCommand struct {
	client.Flags `embed:""`

	Dir     string   `env:"-" placeholder:"DIR" help:"Write a file for each folder here, with cards as YAML."`
	Folders []string `name:"folder" sep:"none" env:"-" placeholder:"NAME" help:"Only this folder. May be repeated."`
}

func (c *exportCommand) Run(ctx context.Context) error {
	if slices.Contains(c.Folders, "") {
		return errors.New("--folder is empty; name the folder, or leave the flag out to export them all")
	}
	var doc manifest.Document
	path := "/configuration?" + url.Values{"folder": c.Folders}.Encode()
	if err := callAPI(ctx, c.Flags, http.MethodGet, path, nil, &doc); err != nil {
		return err
	}
	if c.Dir != "" {
		return c.writeDirectory(&doc)
	}
	text, err := yamlfile.Write(&doc)
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(text)
	return err
}

func (c *exportCommand) writeDirectory(doc *manifest.Document) error {
	written, removed, err := yamlfile.WriteDirectory(c.Dir, doc)
	if err != nil {
		return err
	}
	for _, path := range removed {
		printLine(os.Stdout, "removed "+path)
	}
	for _, path := range written {
		printLine(os.Stdout, "wrote   "+path)
	}
	return nil
}

// applyCommand makes a tenant match some files.
type applyCommand struct {
	client.Flags  `embed:""`
	manifestFlags `embed:""`

	DryRun   bool     `env:"-" help:"Show the plan, and change nothing."`
	Prune    bool     `env:"-" help:"Delete what the files do not list, unless it is personal or in use."`
	Folders  []string `name:"folder" sep:"none" env:"-" placeholder:"NAME" help:"Prune only this folder. May be repeated."`
	ExitCode bool     `env:"-" help:"Exit with 2 if there are changes."`
}

func (c *applyCommand) Run(ctx context.Context, command *kong.Context) error {
	files, err := c.read()
	if err != nil {
		return err
	}
	files.Expand(os.Getenv)
	var plan manifest.Plan
	if !files.Partial {
		plan, err = c.send(ctx, files)
	}
	if err := errors.Join(reportMistakes(files.Mistakes(), ", so nothing was changed"), err); err != nil {
		return err
	}
	printPlan(os.Stdout, plan, files.UnsetSecrets(), c.DryRun)
	if c.ExitCode && plan.HasChanges() {
		command.Exit(exitChanges)
	}
	return nil
}

// send adds the mistakes that the server finds to the files'. Those that already
// have some still go, only to be checked, so that all are reported together.
func (c *applyCommand) send(ctx context.Context, files *yamlfile.Files) (plan manifest.Plan, err error) {
	body, err := json.Marshal(files.Document)
	if err != nil {
		return plan, err
	}
	if len(body) >= manifest.MaxSize {
		return plan, fmt.Errorf("the files hold more than the %d MiB that one apply takes; "+
			"apply some folders at a time, with --folder", manifest.MaxSize>>20)
	}
	query := url.Values{
		"dryRun": {strconv.FormatBool(c.DryRun)}, "prune": {strconv.FormatBool(c.Prune)}, "folder": c.Folders,
		"checkOnly": {strconv.FormatBool(len(files.Mistakes()) > 0)},
	}
	err = callAPI(ctx, c.Flags, http.MethodPost, "/configuration/apply?"+query.Encode(), body, &plan)
	problem, refused := errors.AsType[*api.Problem](err)
	if !refused || problem.Reason != fault.InvalidInput || len(problem.Errors) == 0 {
		return plan, err
	}
	for _, field := range problem.Errors {
		files.Blame(strings.TrimPrefix(field.Location, "body."), field.Message)
	}
	return plan, nil
}

// validateCommand checks files with no server.
type validateCommand struct {
	manifestFlags `embed:""`

	Paths  []string `arg:"" optional:"" name:"path" help:"More files or directories, as with -f."`
	Schema bool     `env:"-" help:"Print the files' JSON Schema, for an editor, and check nothing."`
}

func (c *validateCommand) Run() error {
	if c.Schema {
		_, err := os.Stdout.Write(yamlfile.Schema())
		return err
	}
	c.Files = append(c.Files, c.Paths...)
	files, err := c.read()
	if err != nil {
		return err
	}
	files.Expand(func(string) string { return "" }) // Checking needs no secret.
	for _, doubt := range files.Validate() {
		printLine(os.Stdout, doubt.String())
	}
	if err := reportMistakes(files.Mistakes(), ""); err != nil {
		return err
	}
	fmt.Printf("No mistakes in %s.\n", english.Plural(len(files.Document.Folders), "folder", ""))
	return nil
}
