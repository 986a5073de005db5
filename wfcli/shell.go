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

// commandWriter is the inverse of session.params: it writes a call as a command for a POSIX shell.
type commandWriter struct {
	operations []core.Operation
	// target holds the flags that send the command where this one went.
	target []string
}

// command writes a placeholder, such as <id>, for a required parameter that is absent.
func (w commandWriter) command(operation string, params object.Object) string {
	var pipe string
	var arguments, flags []string
	for _, p := range w.paramsOf(operation) {
		value := params.Get(p.Name)
		if value == nil && !p.Required {
			continue
		}
		if value == nil {
			value = object.Encode("<" + p.Name + ">")
		}
		switch {
		case !p.Positional:
			flags = append(flags, flagWords(p, value)...)
		case formOf(p) == asJSON && !isPlaceholder(value):
			// Such an argument names a file, so the value has to come on standard input.
			pipe = shellJoin("printf", "%s", view.CompactJSON(value)) + " | "
			arguments = append(arguments, "-")
		default:
			arguments = append(arguments, valueWord(p, value))
		}
	}
	words := slices.Concat([]string{"wf"}, w.target, strings.Split(hyphenate(operation), "."))
	if slices.ContainsFunc(arguments, looksLikeFlag) {
		return pipe + shellJoin(slices.Concat(words, flags, []string{"--"}, arguments)...)
	}
	return pipe + shellJoin(slices.Concat(words, arguments, flags)...)
}

func looksLikeFlag(word string) bool { return word != "-" && strings.HasPrefix(word, "-") }

func (w commandWriter) paramsOf(operation string) []core.Param {
	for _, op := range w.operations {
		if op.Name == operation {
			return op.Params
		}
	}
	return nil
}

// flagWords returns the words that give a parameter its value, not yet quoted.
func flagWords(p core.Param, value json.RawMessage) []string {
	flag := "--" + flagName(p)
	switch formOf(p) {
	case asSwitch:
		if string(value) == "true" {
			return []string{flag}
		}
		return []string{flag + "=" + valueWord(p, value)}
	case asBindings:
		var bindings []record.Binding
		if err := json.Unmarshal(value, &bindings); err != nil {
			break // It is a placeholder.
		}
		var words []string
		for _, b := range bindings {
			words = append(words, flag, b.Logical+"="+b.Concrete)
		}
		return words
	}
	return []string{flag, valueWord(p, value)}
}

// valueWord returns a string bare, unless the parameter is read as JSON.
func valueWord(p core.Param, value json.RawMessage) string {
	text, isText := object.Text(value)
	needsJSON := formOf(p) == asJSON && !isPlaceholder(value)
	if isText && !needsJSON {
		return text
	}
	return view.CompactJSON(value)
}

// isPlaceholder reports whether value is a "<what>" for the user to fill in.
func isPlaceholder(value json.RawMessage) bool {
	text, _ := object.Text(value)
	return strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">")
}

// shellJoin quotes the words where they need it, and joins them.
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
	isPlain := word != "" && word[0] != '=' && !strings.ContainsFunc(word, needsQuotes)
	if isPlain {
		return word
	}
	isPrintable := view.Line(word) == word
	if isPrintable {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	// Only $'…' can hold a control character as an escape.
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

// plainCharacters mean nothing special to a shell.
const plainCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:,@%+="

func needsQuotes(r rune) bool { return !strings.ContainsRune(plainCharacters, r) }
