package clients

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/wfcli/internal/object"
)

const errOwn = Skip("it is wf itself")

// defaultTimeoutMS is a source's connect_timeout, which a client's shorter one doesn't replace.
const defaultTimeoutMS = 30_000

// entry is a Server being converted.
type entry struct {
	*Server
	// given is the entry as the client's config has it.
	given object.Object
	// openCode says that it is in OpenCode's format, which has its own syntax for variables.
	openCode bool
	// dir holds the client's config.
	dir   string
	isOwn func(*url.URL) bool
	// taken lists the keys of given that are honoured. The others are named in Notes.
	taken []string
}

// note adds to the Server's Notes, unless they say the same already.
func (e *entry) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(e.Notes, text) {
		e.Notes = append(e.Notes, text)
	}
}

// addressKeys are the clients' names for the address of a remote server.
var addressKeys = []string{"url", "serverUrl", "httpUrl"}

// convert fills in the Server's Source, Record and Notes.
func (e *entry) convert() error {
	e.convertCommonSettings()
	hasAddress := slices.ContainsFunc(addressKeys, func(key string) bool { return e.given.Text(key) != "" })
	hasCommand := e.given.Get("command") != nil
	if !hasCommand && !hasAddress {
		if len(e.given) == 1 && e.given.Get("enabled") != nil {
			return Skip("it only turns on or off a server of another config")
		}
		return errors.New(`it must be an object with a "command" or a "url"`)
	}
	kind := e.transportKind()
	if kind == "" && hasCommand {
		kind = "stdio"
	}
	switch kind {
	case "stdio", "local":
		return e.convertProgram()
	case "", "remote", "http", "streamablehttp", "sse":
		return e.convertRemote(kind, strings.TrimSpace(e.takeText(addressKeys...)))
	}
	return fmt.Errorf("wf has no transport like %.40q; it has stdio, streamable HTTP and SSE", kind)
}

func (e *entry) convertCommonSettings() {
	e.Source = fields{"kind": "mcp", "id": e.ID}
	isNotEnabled := e.takeBool("enabled", false)
	e.Disabled = e.takeBool("disabled", true) || isNotEnabled
	if e.Disabled {
		e.Source["enabled"] = false
	}
	if description := e.takeText("description"); description != "" {
		e.Source["description"] = description
	}
	ms, _ := strconv.Atoi(string(e.given.Get("timeout")))
	if e.openCode && ms >= defaultTimeoutMS {
		e.take("timeout")
		e.Source["connect_timeout"] = fmt.Sprintf("%dms", ms)
	}
}

// transportKind is in lower case and has no separators, since clients spell "streamable-http" in many ways.
func (e *entry) transportKind() string {
	kind := e.takeText("type", "transport")
	return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(kind))
}

// convertProgram makes the transport of a server that is started as a child process.
func (e *entry) convertProgram() error {
	words, err := e.commandLine()
	if err != nil {
		return err
	}
	if e.runsWF(words) {
		return errOwn
	}
	transport := fields{"kind": "stdio"}
	envKey := "env"
	if e.given.Get("environment") != nil {
		envKey = "environment"
	}
	if err := e.moveSecrets(envKey, "env", transport); err != nil {
		return err
	}
	for i, word := range words {
		words[i], err = e.translate(word)
		if err != nil {
			return err
		}
	}
	e.warnOfSecrets(words)
	cwd := e.takeText("cwd")
	if cwd != "" || slices.ContainsFunc(words, isRelativePath) {
		dir, err := e.workingDirectory(cwd)
		if err != nil {
			return err
		}
		transport["cwd"] = dir
	}
	transport["command"] = words[0]
	transport["args"] = words[1:]
	e.Source["transport"] = transport
	return nil
}

// commandLine returns the program and its arguments. OpenCode has them all in "command".
func (e *entry) commandLine() ([]string, error) {
	command, err := e.words("command")
	if err != nil {
		return nil, err
	}
	args, err := e.words("args")
	if err != nil {
		return nil, err
	}
	if len(command) == 0 {
		return nil, errors.New(`it needs a "command"`)
	}
	return append(command, args...), nil
}

func isRelativePath(word string) bool {
	word = withSlashes(word)
	return word == "." || strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../")
}

// withSlashes reads a Windows path on any system, since a config may have been copied.
func withSlashes(word string) string { return strings.ReplaceAll(word, `\`, "/") }

// workingDirectory takes a relative path from the client's project, not from wf's.
func (e *entry) workingDirectory(cwd string) (string, error) {
	setting, err := e.translate(cwd)
	if err != nil {
		return "", err
	}
	if strings.HasPrefix(setting, "${") {
		return setting, nil
	}
	return absolute(setting, escapeVariables(e.workspace())), nil
}

// runsWF reports whether the command is "wf mcp", or a bridge to wf's address such as mcp-remote.
func (e *entry) runsWF(words []string) bool {
	for _, word := range words {
		program := strings.ToLower(path.Base(withSlashes(word)))
		if strings.TrimSuffix(program, ".exe") == "wf" && slices.Contains(words, "mcp") {
			return true
		}
		u, err := url.Parse(word)
		if err == nil && u.Host != "" && e.isOwn(u) {
			return true
		}
	}
	return false
}

// convertRemote makes the transport of a server that is reached over HTTP.
func (e *entry) convertRemote(kind, address string) error {
	// An address with a variable in it may not parse, and is imported all the same.
	if u, err := url.Parse(address); err == nil {
		if e.isOwn(u) {
			return errOwn
		}
		// Given no transport, these clients try both. The address is then the only sign.
		isUnspecified := kind == "" || kind == "remote"
		if isUnspecified && path.Base(u.Path) == "sse" {
			kind = "sse"
		}
	}
	setting, err := e.translate(address)
	if err != nil {
		return err
	}
	transport := fields{"kind": "http", "url": setting}
	if kind == "sse" {
		transport["kind"] = "sse"
	}
	e.warnOfSecrets([]string{setting})
	if oauth := e.take("oauth"); oauth != nil && string(oauth) != "false" {
		e.note("it has OAuth, whose client and tokens are not imported: run wf auth login %s", e.ID)
	}
	e.Source["transport"] = transport
	return e.moveSecrets("headers", "headers", transport)
}

// words reads a string or a list. An absent key and an empty string give no words.
func (e *entry) words(key string) ([]string, error) {
	given := e.take(key)
	if given == nil || string(given) == `""` {
		return nil, nil
	}
	if word, ok := object.Text(given); ok {
		return []string{word}, nil
	}
	var words []string
	items := object.List(given)
	for _, item := range items {
		if word, ok := scalarText(item); ok {
			words = append(words, word)
		}
	}
	if items == nil || len(words) < len(items) {
		return nil, fmt.Errorf("%q must be a string or a list of strings", key)
	}
	return words, nil
}

// scalarText takes a number or a boolean as its text, as a child process would get it.
// It reports false for an object, a list and null.
func scalarText(value []byte) (string, bool) {
	if text, ok := object.Text(value); ok {
		return text, true
	}
	switch value[0] {
	case '{', '[', 'n':
		return "", false
	}
	return string(value), true
}
