package wfcli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/view"
)

// speller is the inverse of session.params: it writes a call as a shell command.
type speller struct {
	operations []core.Operation
	// target holds the flags that send the command where this one went.
	target []string
}

func (s speller) command(operation string, params object.Object) string {
	var pipe string
	var arguments, flags []string
	for _, p := range s.paramsOf(operation) {
		value := params.Get(p.Name)
		if value == nil && p.Required {
			value = object.Encode("<" + p.Name + ">")
		}
		switch {
		case value == nil:
		case !p.Positional:
			flags = append(flags, spellFlag(p, value)...)
		case formOf(p) == asJSON && !isBlank(value):
			pipe = shellJoin("printf", "%s", view.CompactJSON(value)) + " | "
			arguments = append(arguments, "-")
		default:
			arguments = append(arguments, spellValue(p, value))
		}
	}
	words := slices.Concat([]string{"wf"}, s.target, strings.Split(hyphens(operation), "."))
	if slices.ContainsFunc(arguments, func(a string) bool { return a != "-" && strings.HasPrefix(a, "-") }) {
		return pipe + shellJoin(slices.Concat(words, flags, []string{"--"}, arguments)...)
	}
	return pipe + shellJoin(slices.Concat(words, arguments, flags)...)
}

func (s speller) paramsOf(operation string) []core.Param {
	for _, op := range s.operations {
		if op.Name == operation {
			return op.Params
		}
	}
	return nil
}

func spellFlag(p core.Param, value json.RawMessage) []string {
	flag := "--" + flagName(p)
	var bindings []record.Binding
	switch {
	case formOf(p) == asSwitch && string(value) == "true":
		return []string{flag}
	case formOf(p) == asSwitch:
		return []string{flag + "=" + spellValue(p, value)}
	case formOf(p) == asBindings && json.Unmarshal(value, &bindings) == nil:
		var words []string
		for _, b := range bindings {
			words = append(words, flag, b.Logical+"="+b.Concrete)
		}
		return words
	}
	return []string{flag, spellValue(p, value)}
}

func spellValue(p core.Param, value json.RawMessage) string {
	if text, ok := object.Text(value); ok && (formOf(p) != asJSON || isBlank(value)) {
		return text
	}
	return view.CompactJSON(value)
}

// isBlank reports whether value is a "<what>" for the user to fill in.
func isBlank(value json.RawMessage) bool {
	text, _ := object.Text(value)
	return strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">")
}

const plainPunctuation = "_-./:,@%+="

func shellJoin(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellQuote(word)
	}
	return strings.Join(quoted, " ")
}

// shellQuote returns one printable line that a POSIX shell reads as word.
func shellQuote(word string) string {
	// zsh expands a leading "=".
	if word != "" && word[0] != '=' && !strings.ContainsFunc(word, needsQuotes) {
		return word
	}
	if view.Line(word) == word {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	var b strings.Builder
	for _, c := range []byte(word) {
		if needsQuotes(rune(c)) && c != ' ' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return "$'" + b.String() + "'"
}

func needsQuotes(r rune) bool {
	alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !alphanumeric && !strings.ContainsRune(plainPunctuation, r)
}
