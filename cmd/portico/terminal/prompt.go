package terminal

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// Typed reports whether standard input is a keyboard.
func Typed() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// A Prompt reads lines from the keyboard, with editing and history.
type Prompt struct{ editor *term.Terminal }

// NewPrompt is for use where [Typed] holds.
func NewPrompt(label string) *Prompt {
	return &Prompt{term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, label)}
}

// Read gives what was typed or pasted up to Enter, or [io.EOF] for Ctrl-D and Ctrl-C.
func (p *Prompt) Read(ctx context.Context) (string, error) {
	p.editor.SetBracketedPasteMode(true)
	defer p.editor.SetBracketedPasteMode(false)
	return p.edit(ctx, func() (string, error) {
		var lines []string
		for {
			line, err := p.editor.ReadLine()
			if lines = append(lines, line); !errors.Is(err, term.ErrPasteIndicator) {
				return strings.Join(lines, "\n"), err
			}
		}
	})
}

// ReadSecret reads a line without showing it.
func (p *Prompt) ReadSecret(ctx context.Context, label string) (string, error) {
	return p.edit(ctx, func() (string, error) { return p.editor.ReadPassword(label) })
}

// edit gives the terminal back as it was, also when a signal ends the wait.
func (p *Prompt) edit(ctx context.Context, read func() (string, error)) (string, error) {
	keyboard := int(os.Stdin.Fd())
	before, err := term.MakeRaw(keyboard)
	if err != nil {
		return "", err
	}
	defer term.Restore(keyboard, before) //nolint:errcheck // Only a terminal that is gone refuses.
	if columns, rows, err := term.GetSize(keyboard); err == nil && columns > 0 {
		_ = p.editor.SetSize(columns, rows)
	}
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
