package wfcli

import (
	"encoding/json"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/wfcli/internal/object"
)

// params reads an operation's parameters off the command line. What was not
// given is left out, so that every default is core's.
func (s *session) params(op core.Operation) (object.Object, error) {
	arguments := s.cli.Args().Slice()
	var params object.Object
	for _, p := range op.Params {
		var value json.RawMessage
		var err error
		switch {
		case !p.Positional:
			value, err = s.fromFlag(p)
		case len(arguments) > 0:
			value, err = s.fromArgument(op, p, arguments[0])
			arguments = arguments[1:]
		}
		switch {
		case err != nil:
			return nil, err
		case value != nil:
			params = params.With(p.Name, value)
		case p.Required:
			return nil, s.usagef("'%s' needs %s", s.cli.Command.HelpName, spelling(p))
		}
	}
	return params, s.refuseArguments(arguments)
}

func spelling(p core.Param) string {
	switch name := "--" + flagName(p); {
	case p.Positional:
		return argumentName(p)
	case formOf(p) == asJSON:
		return name + " or " + name + fileSuffix
	default:
		return name
	}
}

func (s *session) refuseArguments(extra []string) error {
	if len(extra) == 0 {
		return nil
	}
	return s.usagef("unexpected argument %q; usage: %s", extra[0], s.cli.Command.UsageText)
}

func (s *session) fromArgument(op core.Operation, p core.Param, text string) (json.RawMessage, error) {
	if formOf(p) == asJSON {
		return s.fromFile(p, text)
	}
	if op.Name == "store.backup" && p.Name == "path" && text != "" {
		// A server has a working directory of its own.
		var err error
		if text, err = filepath.Abs(text); err != nil {
			return nil, err
		}
	}
	return s.scalar(p, text)
}

// fromFlag returns nil for a parameter that was not given.
func (s *session) fromFlag(p core.Param) (json.RawMessage, error) {
	name, form := flagName(p), formOf(p)
	given, inFile := s.cli.IsSet(name), form == asJSON && s.cli.IsSet(name+fileSuffix)
	switch {
	case given && inFile:
		return nil, s.usagef("give %s, not both", spelling(p))
	case inFile:
		return s.fromFile(p, s.cli.String(name+fileSuffix))
	case !given:
		return nil, nil
	case form == asBindings:
		return s.bindings(s.cli.StringSlice(name))
	case form == asSwitch:
		return object.Encode(s.cli.Bool(name)), nil
	case listsIDs(p):
		return s.ids(name, strings.Join(s.cli.StringSlice(name), ","))
	case form == asJSON:
		return s.inlineJSON(name, s.cli.String(name))
	}
	return s.scalar(p, s.cli.String(name))
}

func (s *session) ids(flag, text string) (json.RawMessage, error) {
	if strings.HasPrefix(text, "[") {
		return s.inlineJSON(flag, text)
	}
	return object.Encode(strings.Fields(strings.ReplaceAll(text, ",", " "))), nil
}

func (s *session) inlineJSON(flag, text string) (json.RawMessage, error) {
	// Under any other name it could be YAML, where a file's name is a valid string.
	const name = "inline.json"
	value, err := jsonfile.ToJSON(name, []byte(text))
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), name+":")
		return nil, s.usagef("--%s is not JSON (for a file, use --%s): line %s", flag, flag+fileSuffix, cause)
	}
	return value, nil
}

func (s *session) scalar(p core.Param, text string) (json.RawMessage, error) {
	var value any
	var ok bool
	switch p.Type {
	case "integer":
		n, err := strconv.ParseInt(text, 10, 64)
		value, ok = n, err == nil
	case "number":
		n, err := strconv.ParseFloat(text, 64)
		value, ok = n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
	case "boolean":
		b, err := strconv.ParseBool(text)
		value, ok = b, err == nil
	default:
		value, ok = text, utf8.ValidString(text)
	}
	if !ok {
		return nil, s.usagef("%s: %q is not a valid %s", spelling(p), text, p.Type)
	}
	return object.Encode(value), nil
}

func (s *session) bindings(pairs []string) (json.RawMessage, error) {
	var bindings []record.Binding
	for _, pair := range pairs {
		logical, concrete, _ := strings.Cut(pair, "=")
		if logical == "" || concrete == "" {
			return nil, s.usagef("--binding: %q is not LOGICAL=CONCRETE", pair)
		}
		bindings = append(bindings, record.Binding{Logical: logical, Concrete: concrete})
	}
	return object.Encode(bindings), nil
}
