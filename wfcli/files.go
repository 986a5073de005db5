package wfcli

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/wfcli/internal/view"
)

const stdinName = "stdin"

// file is a parameter's text, kept so that a diagnostic can name its line.
type file struct {
	name string
	data []byte
}

func (s *session) fromFile(p core.Param, path string) (json.RawMessage, error) {
	reader, name := io.Reader(os.Stdin), stdinName
	if path == "-" {
		if s.stdinUsed {
			return nil, s.usagef("standard input (-) can be given only once")
		}
		s.stdinUsed = true
	} else {
		f, err := os.Open(path)
		if err != nil {
			return nil, unreadable(err)
		}
		defer f.Close()
		reader, name = f, path
	}
	data, err := s.readWithinLimit(name, reader)
	if err != nil {
		return nil, err
	}
	s.files[p.Name] = file{name, data}
	value, err := jsonfile.ToJSON(name, data)
	return value, unreadable(err)
}

func unreadable(err error) error {
	if err == nil {
		return nil
	}
	return diag.Errorf(diag.InvalidParams, "%v", err)
}

func (s *session) readWithinLimit(name string, reader io.Reader) ([]byte, error) {
	cfg, err := s.config()
	if err != nil {
		return nil, err
	}
	limit := cfg.Server.Limits.WithDefaults().MaxRequestBytes
	data, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	if len(data) > limit {
		return nil, diag.Errorf(diag.TooLarge, "%s is over the limit max_request_bytes (%d)", name, limit)
	}
	return data, unreadable(err)
}

// locator finds a diagnostic in its file.
type locator = func(diag.Diagnostic) view.Place

func (f file) place(pointer string) view.Place {
	return view.Place{File: f.name, Line: jsonfile.Line(f.name, f.data, pointer)}
}

// inWorkflow places a reply's diagnostic, whose path points into the workflow.
// Only a workflow's line is quoted: another file's may hold a secret.
func (s *session) inWorkflow(d diag.Diagnostic) view.Place {
	f, ok := s.files["workflow"]
	if !ok || d.Path == "" || strings.HasPrefix(d.Path, "/bindings") {
		return view.Place{}
	}
	place := f.place(d.Path)
	if lines := bytes.Split(f.data, []byte("\n")); utf8.Valid(f.data) && place.Line > 0 && place.Line <= len(lines) && len(lines) > 2 {
		place.Text = string(lines[place.Line-1])
	}
	return place
}

// inParams places an error's diagnostic, whose path starts with a parameter's name.
func (s *session) inParams(d diag.Diagnostic) view.Place {
	for param, f := range s.files {
		if strings.HasPrefix(d.Path+"/", "/"+param+"/") {
			return f.place(d.Path[len(param)+1:])
		}
	}
	return view.Place{}
}
