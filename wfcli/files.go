package wfcli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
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
			return nil, err
		}
		defer f.Close()
		reader, name = f, path
	}
	data, err := s.readWithinLimit(name, reader)
	if err != nil {
		return nil, err
	}
	s.files[p.Name] = file{name, data}
	return jsonfile.ToJSON(name, data)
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
	return data, err
}

func (f file) place(pointer string) string {
	if line := jsonfile.Line(f.name, f.data, pointer); line > 0 {
		return fmt.Sprintf("%s:%d", f.name, line)
	}
	return f.name
}

// inWorkflow places a reply's diagnostic, whose path points into the workflow.
func (s *session) inWorkflow(d diag.Diagnostic) string {
	f, ok := s.files["workflow"]
	if !ok || d.Path == "" || strings.HasPrefix(d.Path, "/bindings") {
		return ""
	}
	return f.place(d.Path)
}

// inParams places an error's diagnostic, whose path starts with a parameter's name.
func (s *session) inParams(d diag.Diagnostic) string {
	for param, f := range s.files {
		if strings.HasPrefix(d.Path+"/", "/"+param+"/") {
			return f.place(d.Path[len(param)+1:])
		}
	}
	return ""
}
