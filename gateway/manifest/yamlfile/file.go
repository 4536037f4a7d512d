// Package yamlfile is the commands' side of a manifest: its YAML text, its line
// numbers and its ${ENV} references. The server sees none of these.
package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"portico/gateway/input"
	"portico/gateway/manifest"
)

// File is a document with where each part of it was written.
type File struct {
	// Document is nil if the text is not YAML, or is empty.
	Document *manifest.Document
	mistakes []Mistake
	// lines, unset and unread are by path, such as folders[0].agents[1].slug.
	lines map[string]int
	// unset names the variables that had no value.
	unset map[string]string
	// unread marks the values that were refused here, and so not sent.
	unread map[string]bool
}

// Mistake is something wrong at one line.
type Mistake struct {
	Line    int
	Message string
}

// Read parses a file as far as it can. Check Mistakes before trusting its Document.
func Read(data []byte) *File {
	f := &File{lines: map[string]int{}, unset: map[string]string{}, unread: map[string]bool{}}
	if root := f.parse(data); root != nil {
		f.Document = &manifest.Document{}
		newDecoder(f, root).decode(root, "", reflect.ValueOf(f.Document).Elem())
	}
	return f
}

func (f *File) parse(data []byte) ast.Node {
	text, _, err := transform.String(unicode.BOMOverride(encoding.Nop.NewDecoder()), string(data))
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lines := strings.Split(text, "\n")
	if bad := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) || strings.Contains(line, "\x00") }); bad >= 0 || err != nil {
		f.add(max(bad+1, 1), "This is not UTF-8 text. Save the file as UTF-8.")
		return nil
	}
	parsed, err := parser.ParseBytes([]byte(text), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		f.addSyntax(err, lines)
		return nil
	}
	documents := slices.DeleteFunc(parsed.Docs, func(d *ast.DocumentNode) bool {
		return d.Body == nil || d.Body.Type() == ast.DirectiveType || d.Body.Type() == ast.NullType
	})
	switch len(documents) {
	case 0:
		f.add(1, "The file is empty. Start from what portico export writes.")
	case 1:
		return documents[0].Body
	default:
		f.add(lineOf(documents[1].Body), "A second YAML document starts here. Keep everything in one.")
	}
	return nil
}

func (f *File) addSyntax(err error, lines []string) {
	line, message := 1, "it could not be parsed"
	// The error's own text quotes the source, which may hold a secret.
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		line, message = syntax.GetToken().Position.Line, syntax.GetMessage()
	}
	f.add(line, "This is not valid YAML: %s. %s", message, adviceOn(lines[min(max(line, 1), len(lines))-1]))
}

func adviceOn(line string) string {
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "Indent with spaces: YAML allows no tabs there."
	case strings.Contains(line, "\u00a0"):
		return "The line holds a non-breaking space. Type an ordinary one."
	case strings.Contains(line, "${"):
		return "Inside { } or [ ], put ${NAME} in quotes."
	}
	return "Check the indentation and the quotes."
}

func (f *File) add(line int, format string, args ...any) {
	f.mistakes = append(f.mistakes, Mistake{Line: line, Message: fmt.Sprintf(format, args...)})
}

// Blame adds a mistake that the server found at a path, on the line of that
// field or, if the file leaves it out, of what should hold it.
func (f *File) Blame(path, message string) {
	written := path
	for written != "" && f.lines[written] == 0 {
		written = written[:max(strings.LastIndexAny(written, ".["), 0)]
	}
	if f.unread[written] {
		return
	}
	// The server speaks of the mask that was sent in the variable's place.
	if name := f.unset[path]; name != "" && strings.Contains(message, input.Mask) {
		message = fmt.Sprintf("The variable %s is not set, and no secret is stored here yet. Set it.", name)
	} else if name != "" {
		message = fmt.Sprintf("The variable %s is not set. %s", name, message)
	}
	f.add(max(f.lines[written], 1), "%s: %s", fieldName(path), message)
}

// Mistakes lists all that were found so far, by line.
func (f *File) Mistakes() []Mistake {
	return slices.SortedStableFunc(slices.Values(f.mistakes), func(a, b Mistake) int { return cmp.Compare(a.Line, b.Line) })
}

// fieldName is the last key of a path.
func fieldName(path string) string {
	name, _, _ := strings.Cut(path[strings.LastIndex(path, ".")+1:], "[")
	return cmp.Or(name, "the file")
}

func lineOf(node ast.Node) int { return node.GetToken().Position.Line }
