package wfcli

import (
	"encoding/json"
	"errors"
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
		if err != nil {
			return nil, err
		}
		if value == nil && s.isRequired(op, p) {
			return nil, s.usagef("'%s' needs %s", s.cli.Command.HelpName, usageName(p))
		}
		if value != nil {
			params = params.With(p.Name, value)
		}
	}
	if err := s.refuseArguments(arguments); err != nil {
		return nil, err
	}
	return params, nil
}

// isRequired reports whether leaving a parameter out is a mistake of usage. The table of
// operations can't say "one of these two", so it has both "name" and "names" as optional.
func (s *session) isRequired(op core.Operation, p core.Param) bool {
	if op.Name == "cap.inspect" && p.Name == "name" {
		return !s.cli.IsSet("names") && !s.cli.IsSet("names"+fileSuffix)
	}
	return p.Required
}

// usageName returns how a parameter is given, for a message.
func usageName(p core.Param) string {
	if p.Positional {
		return argumentName(p)
	}
	flag := "--" + flagName(p)
	if formOf(p) == asJSON {
		return flag + " or " + flag + fileSuffix
	}
	return flag
}

// refuseArguments returns a usage error if any arguments are left over.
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
	isBackupPath := op.Name == "store.backup" && p.Name == "path"
	if isBackupPath && text != "" {
		// A server has a working directory of its own.
		absolute, err := filepath.Abs(text)
		if err != nil {
			return nil, err
		}
		text = absolute
	}
	return s.scalar(p, text)
}

// fromFlag returns nil for a parameter that was not given.
func (s *session) fromFlag(p core.Param) (json.RawMessage, error) {
	name := flagName(p)
	form := formOf(p)
	given := s.cli.IsSet(name)
	givenAsFile := form == asJSON && s.cli.IsSet(name+fileSuffix)
	switch {
	case given && givenAsFile:
		return nil, s.usagef("give %s, not both", usageName(p))
	case givenAsFile:
		return s.fromFile(p, s.cli.String(name+fileSuffix))
	case !given:
		return nil, nil
	case form == asBindings:
		return s.bindings(s.cli.StringSlice(name))
	case form == asSecret:
		return s.readSecret(name)
	case form == asSwitch:
		return object.Encode(s.cli.Bool(name)), nil
	case listsIDs(p):
		return s.ids(name, strings.Join(s.cli.StringSlice(name), ","))
	case form == asJSON:
		return s.inlineJSON(name, s.cli.String(name))
	}
	return s.scalar(p, s.cli.String(name))
}

// ids reads a JSON list, or bare ids.
func (s *session) ids(flag, text string) (json.RawMessage, error) {
	if strings.HasPrefix(text, "[") {
		return s.inlineJSON(flag, text)
	}
	return object.Encode(splitList(text)), nil
}

// splitList splits at commas and at spaces.
func splitList(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func (s *session) inlineJSON(flag, text string) (json.RawMessage, error) {
	if strings.HasPrefix(text, "${") { // No JSON begins so, and a template may.
		return object.Encode(text), nil
	}
	// Under any other name it could be YAML, where a file's name is a valid string.
	value, err := jsonfile.ToJSON("inline.json", []byte(text))
	if mistake, ok := errors.AsType[*jsonfile.Error](err); ok {
		const format = "--%s is not JSON (for a file, use --%s): line %s: %s"
		return nil, s.usagef(format, flag, flag+fileSuffix, lineAndColumn(mistake), mistake.Cause)
	}
	return value, err
}

func (s *session) scalar(p core.Param, text string) (json.RawMessage, error) {
	value, ok := parseScalar(p.Type, text)
	if !ok {
		return nil, s.usagef("%s: %q is not a valid %s", usageName(p), text, p.Type)
	}
	return object.Encode(value), nil
}

// parseScalar reads text as a value of a JSON Schema type. It refuses what JSON can't hold.
func parseScalar(typeName, text string) (value any, ok bool) {
	switch typeName {
	case "integer":
		n, err := strconv.ParseInt(text, 10, 64)
		return n, err == nil
	case "number":
		n, err := strconv.ParseFloat(text, 64)
		isFinite := !math.IsNaN(n) && !math.IsInf(n, 0)
		return n, err == nil && isFinite
	case "boolean":
		b, err := strconv.ParseBool(text)
		return b, err == nil
	}
	return text, utf8.ValidString(text)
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
