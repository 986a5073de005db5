package wfcli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/wfcli/internal/view"
)

// stdinName is what messages call standard input.
const stdinName = "stdin"

// file is a text that the user gave, kept so that a diagnostic can name its line.
type file struct {
	name string
	data []byte
}

// flowMapping matches the start of YAML such as {kind: basic}, which no JSON has.
var flowMapping = regexp.MustCompile(`^\x{FEFF}?\s*\{\s*[\w-]+:\s`)

// nameForParser gives YAML in braces the extension that standard input lacks. Without one, it would be read as JSON.
func (f file) nameForParser() string {
	if filepath.Ext(f.name) == "" && flowMapping.Match(f.data) {
		return f.name + ".yaml"
	}
	return f.name
}

func (f file) toJSON() (json.RawMessage, error) {
	value, err := jsonfile.ToJSON(f.nameForParser(), f.data)
	if mistake, ok := errors.AsType[*jsonfile.Error](err); ok {
		mistake.File = f.name
	}
	return value, err
}

// fromFile reads a parameter's value from a JSON or YAML file.
func (s *session) fromFile(p core.Param, path string) (json.RawMessage, error) {
	f, err := s.readFile(path)
	if err != nil {
		return nil, err
	}
	s.files[p.Name] = f
	value, err := f.toJSON()
	if err != nil {
		return nil, unreadable(err)
	}
	for _, warning := range jsonfile.Warnings(f.nameForParser(), f.data) {
		fmt.Fprintf(os.Stderr, "wf: warning: %s:%d: %s\n", view.Line(f.name), warning.Line, warning.Cause)
	}
	return value, nil
}

// readFile reads standard input if the path is "-".
func (s *session) readFile(path string) (file, error) {
	if path == "-" {
		if err := s.claimStdin(); err != nil {
			return file{}, err
		}
		return s.readWithinLimit(stdinName, os.Stdin)
	}
	opened, err := os.Open(path)
	if err != nil {
		return file{}, unreadable(err)
	}
	defer opened.Close()
	return s.readWithinLimit(path, opened)
}

func (s *session) claimStdin() error {
	if s.stdinUsed {
		return s.usagef("standard input (-) can be given only once")
	}
	s.stdinUsed = true
	return nil
}

// readWithinLimit refuses more than a request may hold, without reading the rest.
func (s *session) readWithinLimit(name string, reader io.Reader) (file, error) {
	cfg, err := s.config()
	if err != nil {
		return file{}, err
	}
	limit := cfg.Server.Limits.WithDefaults().MaxRequestBytes
	data, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	if len(data) > limit {
		return file{}, diag.Errorf(diag.TooLarge, "%s exceeds max_request_bytes (%d)", name, limit)
	}
	if err != nil {
		return file{}, unreadable(err)
	}
	return file{name: name, data: data}, nil
}

// unreadable gives a file's error the code that a bad parameter has.
func unreadable(err error) error { return diag.Errorf(diag.InvalidParams, "%v", err) }

// parseSecrets returns the JSON of a file that holds secrets. Its error doesn't quote them, as a parser's may.
func (f file) parseSecrets() (json.RawMessage, error) {
	value, err := f.toJSON()
	mistake, ok := errors.AsType[*jsonfile.Error](err)
	if !ok {
		return value, err
	}
	if mistake.SafeToShow {
		return nil, unreadable(mistake)
	}
	const cause = `a syntax error, not quoted here as it may hold a secret; ` +
		`check the quotes and commas, and write \ as \\`
	return nil, fmt.Errorf("%s:%s: %s", f.name, lineAndColumn(mistake), cause)
}

// lineAndColumn returns "3: column 7", or "3" if the column is not known.
func lineAndColumn(mistake *jsonfile.Error) string {
	if mistake.Column == 0 {
		return strconv.Itoa(mistake.Line)
	}
	return fmt.Sprintf("%d: column %d", mistake.Line, mistake.Column)
}

// locator finds a diagnostic in its file.
type locator = func(diag.Diagnostic) view.Place

// place finds the line of a JSON Pointer.
func (f file) place(pointer string) view.Place {
	return view.Place{File: f.name, Line: jsonfile.Line(f.nameForParser(), f.data, pointer)}
}

// locate is the locator for diagnostics whose paths point into the file. It quotes no line, which may hold a secret.
func (f file) locate(d diag.Diagnostic) view.Place { return f.place(d.Path) }

// lineText returns a line to quote. It is "" if the file is not UTF-8, or is all
// on one line, where a quote would not show the place.
func (f file) lineText(number int) string {
	lines := bytes.Split(f.data, []byte("\n"))
	isOneLine := len(lines) <= 2 // A final newline makes a second, empty one.
	if isOneLine || !utf8.Valid(f.data) {
		return ""
	}
	if number < 1 || number > len(lines) {
		return ""
	}
	return string(lines[number-1])
}

// locateInWorkflow places a reply's diagnostic, whose path points into the workflow.
// Only a workflow's line is quoted: another file's may hold a secret.
func (s *session) locateInWorkflow(d diag.Diagnostic) view.Place {
	f, ok := s.files["workflow"]
	if !ok || d.Path == "" || strings.HasPrefix(d.Path, "/bindings") {
		return view.Place{}
	}
	place := f.place(d.Path)
	place.Text = f.lineText(place.Line)
	return place
}

// locateInParams places an error's diagnostic, whose path starts with a parameter's name.
func (s *session) locateInParams(d diag.Diagnostic) view.Place {
	for param, f := range s.files {
		root := "/" + param
		if d.Path == root || strings.HasPrefix(d.Path, root+"/") {
			return f.place(strings.TrimPrefix(d.Path, root))
		}
	}
	return view.Place{}
}
