package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/internal/smallfile"
)

const defaultFile = "wf.config.json"

// Load reads a config file, of the current or the legacy shape, and returns it
// Resolved. An empty path means $WF_CONFIG, else ./wf.config.json, else the
// defaults. Sources' settings are checked later, by the server. An error is a
// *diag.Error whose message has the file and line of every problem.
func Load(path string) (*Config, error) {
	path = cmp.Or(path, os.Getenv("WF_CONFIG"), existing(defaultFile))
	if path == "" {
		return new(Config).Resolved()
	}
	written, err := read(path)
	if err != nil {
		return nil, err
	}
	return written.Resolved()
}

// existing returns path, or "" if there is no such file. It counts a file that
// can't be reached as there, so that reading it fails rather than the defaults
// being used in silence.
func existing(path string) string {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return path
}

// read returns the file in the current shape, with no default filled in.
func read(path string) (*Config, error) {
	text, err := smallfile.Read(path)
	if err != nil {
		return nil, unreadable(fmt.Errorf("can't read the config: %w", err))
	}
	return parse(path, text)
}

func parse(path string, text []byte) (*Config, error) {
	value, err := jsonfile.ToJSON(path, text)
	if err != nil {
		return nil, unreadable(err)
	}
	c := &Config{Path: path, Dir: filepath.Dir(path), text: string(text)}
	var problems []diag.Diagnostic
	if isLegacy(value) {
		problems = c.fromLegacy(value)
	} else {
		problems = jsonfile.Decode(value, c)
	}
	if len(problems) > 0 {
		return nil, c.Refusal(problems)
	}
	return c, nil
}

// unreadable is the error of a file that can't be read or parsed at all.
func unreadable(err error) error {
	problem := diag.Problem(diag.InvalidConfig, "", "%v", err)
	return &diag.Error{Code: diag.InvalidParams, Message: problem.Message, Diagnostics: []diag.Diagnostic{problem}}
}

// Refusal returns problems whose paths point into the config as one error, with
// a line "file:line: path: message" for each.
func (c *Config) Refusal(problems []diag.Diagnostic) *diag.Error {
	lines := make([]string, len(problems))
	for i, problem := range problems {
		lines[i] = c.locate(problem.Path) + ": " + problem.Message
	}
	return &diag.Error{Code: diag.InvalidParams, Message: strings.Join(lines, "\n"), Diagnostics: problems}
}

// locate returns "file:line: pointer", without the parts that are unknown.
func (c *Config) locate(pointer string) string {
	if c.legacy {
		pointer = legacyPointer(pointer)
	}
	place := cmp.Or(c.Path, "config")
	if line := jsonfile.Line(c.Path, []byte(c.text), pointer); line > 0 {
		place = fmt.Sprintf("%s:%d", place, line)
	}
	if pointer == "" {
		return place
	}
	return place + ": " + pointer
}
