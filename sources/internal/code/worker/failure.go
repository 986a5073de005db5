package worker

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"modernc.org/quickjs"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// maxMessageBytes bounds the message of a throw.
const maxMessageBytes = 2 << 10

// syntaxFailure explains why the code doesn't compile.
func syntaxFailure(code string, err error) *capability.Failure {
	thrown, ok := errors.AsType[*quickjs.Error](err)
	if !ok || thrown.Message == "" {
		return &capability.Failure{Code: diag.CodeSyntax, Message: "the code can't be compiled: " + err.Error()}
	}
	lines := strings.Split(code, "\n")
	if thrown.LineNumber > len(lines) {
		return atLine(diag.CodeSyntax, len(lines), "the code ends too early, or its brackets don't match")
	}
	message := cut(thrown.Message, maxMessageBytes)
	if thrown.LineNumber > 0 {
		message += adviceOnSyntax(strings.TrimSpace(lines[thrown.LineNumber-1]))
	}
	return atLine(diag.CodeSyntax, thrown.LineNumber, message)
}

func adviceOnSyntax(line string) string {
	switch {
	case strings.HasPrefix(line, "import "), strings.HasPrefix(line, "export "):
		return "; the code is the body of a function, and has no modules"
	case strings.Contains(line, "${") && !strings.Contains(line, "`"):
		return `; the code is no template: give it values under "input", and read them from input`
	case strings.HasPrefix(line, "}"):
		return `; a "}" here may have no "{"`
	}
	return ""
}

// failure explains an ending without a result.
func (e *ending) failure(code string) *capability.Failure {
	message := cut(e.text, maxMessageBytes)
	line := lineIn(e.stack)
	if line > strings.Count(code, "\n")+1 {
		line = 0
	}
	outOfMemory := fmt.Sprintf("the code ran out of memory; it may use %d MiB", maxMemoryBytes>>20)
	switch {
	case message == "InternalError: out of memory", message == "InternalError: string too long":
		return atLine(diag.TooLarge, line, outOfMemory)
	case message == "null": // The engine throws that if it has no memory left for an error.
		return atLine(diag.TooLarge, line, outOfMemory+" (or it threw null)")
	case e.how == "unfit":
		return atLine(capability.InvalidOutput, 0, "the code's result is not JSON: "+message)
	}
	return atLine(capability.CallFailed, line, message+adviceOnThrow(message))
}

// adviceOnThrow knows the mistakes of people who come from Node.js, a browser or wf's expressions.
func adviceOnThrow(message string) string {
	if message == "InternalError: stack overflow" {
		return "; the calls are nested too deeply, as in an endless recursion"
	}
	if strings.HasPrefix(message, "TypeError: ") && strings.Contains(strings.ToLower(message), "bigint") {
		return "; an integer beyond 2^53 is a BigInt: convert it with String(n) or Number(n)"
	}
	name := strings.TrimSuffix(strings.TrimPrefix(message, "ReferenceError: '"), "' is not defined")
	if name == message {
		return ""
	}
	switch name {
	case "steps", "state", "errors", "run", "item", "items", "index", "$input", "$json":
		return `; the code sees only input: give it values under the step's "input", as in {"rows": "${steps.list}"}`
	case "fetch", "XMLHttpRequest":
		return `; the code has no network: call an http source in another step`
	case "require", "module", "exports", "process":
		return "; the code has no modules, files or environment"
	case "setTimeout", "setInterval":
		return `; the code has no timers: wait with a "sleep" step`
	case "Intl", "Buffer", "URL", "URLSearchParams", "TextEncoder", "TextDecoder", "atob", "btoa", "crypto", "structuredClone":
		return "; the code has the built-ins of JavaScript itself, and not those of Node.js or a browser"
	}
	return ""
}

// lineIn returns the line of a stack's innermost call that is not in a built-in, or 0.
func lineIn(stack string) int {
	match := regexp.MustCompile(`<eval>:(\d+)`).FindStringSubmatch(stack)
	if match == nil {
		return 0
	}
	line, _ := strconv.Atoi(match[1])
	return line
}

// atLine returns a failure that names its line, in the message and in the data. Line is 0 if it isn't known.
func atLine(code string, line int, message string) *capability.Failure {
	if line == 0 {
		return &capability.Failure{Code: code, Message: message}
	}
	return &capability.Failure{
		Code:    code,
		Message: fmt.Sprintf("line %d: %s", line, message),
		Data:    fmt.Appendf(nil, `{"line":%d}`, line),
	}
}
