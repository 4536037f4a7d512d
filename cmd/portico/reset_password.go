package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"portico/cmd/portico/terminal"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/access/signin"
	"portico/gateway/change"
)

// resetPasswordCommand works beside a running server, which sees the change within a second.
type resetPasswordCommand struct {
	storageFlags

	User string `arg:"" help:"The username. The password is read from standard input; given none, one is made and printed."`
}

func (c *resetPasswordCommand) Run(ctx context.Context) error {
	store, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	who, err := access.New(access.Options{}, access.Deps{DB: store, Hub: change.NewHub(store)})
	if err != nil {
		return err
	}
	typed, err := readNewPassword(ctx)
	if err != nil {
		return fmt.Errorf("no password was read, so nothing was changed: %w", err)
	}
	password := cmp.Or(typed, rand.Text())
	user, err := signin.New(directory.New(who)).ResetPassword(ctx, c.User, password)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "%s has a new password, and is signed out everywhere.\n", user.Username)
	if user.Disabled {
		fmt.Fprintln(os.Stderr, "The account is disabled: an administrator has to enable it too.")
	}
	if typed == "" {
		fmt.Println(password)
	}
	off, err := who.PasswordsOff(ctx)
	if off {
		fmt.Fprintln(os.Stderr, "Password sign-in is off, so this password works for one hour. "+
			"On the sign-in page, choose \"Single sign-on is not working\".")
	}
	return err
}

func readNewPassword(ctx context.Context) (string, error) {
	if terminal.Typed() {
		return askTwice(ctx)
	}
	lines := bufio.NewScanner(os.Stdin)
	lines.Scan()
	return strings.TrimPrefix(lines.Text(), "\ufeff"), lines.Err()
}

func askTwice(ctx context.Context) (string, error) {
	prompt := terminal.NewPrompt("")
	typed, err := prompt.ReadSecret(ctx, "New password (empty to have one made): ")
	if err != nil || typed == "" {
		return "", err
	}
	repeated, err := prompt.ReadSecret(ctx, "Repeat it: ")
	if err == nil && repeated != typed {
		err = errors.New("the two passwords differ")
	}
	return typed, err
}
