package wfcli

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core"
	"github.com/wf/wf/wfcli/internal/object"
)

const attachFlagName = "file"

// attachesTo has the operations that take --file, each with the parameter whose fields it sets.
var attachesTo = map[string]string{
	"run.start":  "input",
	"run.rerun":  "input",
	"publish":    "input",
	"cap.call":   "input",
	"run.resume": "payload",
}

func attachFlag(param string) cli.Flag {
	return newListFlag(attachFlagName, "FIELD=PATH",
		"Store a file, and make it that field of the "+param+"; FIELD[]=PATH adds it to a list; repeat for each")
}

// attachment is one --file.
type attachment struct {
	upload
	field string
	// isItem says that the field is a list, to which the file is added.
	isItem bool
}

type attachments []attachment

// openAttachments opens every --file, so that a wrong path is found before anything is
// sent. The caller closes the result, also after an error.
func (s *session) openAttachments(op core.Operation, params object.Object) (attachments, error) {
	param := attachesTo[op.Name]
	if param == "" || !s.cli.IsSet(attachFlagName) {
		return nil, nil
	}
	given := params.Get(param)
	if given != nil && given[0] != '{' {
		return nil, s.usagef("--file sets a field, so --%s must be an object", param)
	}
	var all attachments
	planned := object.Parse(given)
	for _, pair := range s.cli.StringSlice(attachFlagName) {
		field, path, _ := strings.Cut(pair, "=")
		field, isItem := strings.CutSuffix(field, "[]")
		if field == "" || path == "" {
			return all, s.usagef("--file: %q is not FIELD=PATH", pair)
		}
		earlier := planned.Get(field)
		addsToList := isItem && object.List(earlier) != nil
		if earlier != nil && !addsToList {
			return all, s.usagef("--file: the field %q is given twice; for a list of files, write %s[]=PATH each time", field, field)
		}
		u, err := s.openUpload(path)
		if err != nil {
			return all, err
		}
		a := attachment{upload: u, field: field, isItem: isItem}
		all = append(all, a)
		planned = a.addTo(planned, json.RawMessage("{}"))
	}
	return all, nil
}

func (a attachment) addTo(fields object.Object, file json.RawMessage) object.Object {
	if !a.isItem {
		return fields.With(a.field, file)
	}
	return fields.With(a.field, object.Encode(append(fields.List(a.field), file)))
}

func (all attachments) close() {
	for _, a := range all {
		_ = a.content.Close() // It was only read.
	}
}

// attach stores the files, and returns the parameters with their values.
func (t *target) attach(stopped context.Context, op core.Operation, params object.Object, all attachments) (object.Object, error) {
	param := attachesTo[op.Name]
	for _, a := range all {
		file, err := t.put(stopped, a.upload)
		if err != nil {
			return nil, err
		}
		params = params.With(param, a.addTo(params.Object(param), file).JSON())
	}
	return params, nil
}
