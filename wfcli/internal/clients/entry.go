package clients

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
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
	given    object.Object
	openCode bool
	dir      string
	isOwn    func(*url.URL) bool
}

func (e *entry) convert() error {
	e.Disabled = string(e.given.Get("enabled")) == "false" || string(e.given.Get("disabled")) == "true"
	address := strings.TrimSpace(cmp.Or(e.given.Text("url"), e.given.Text("serverUrl"), e.given.Text("httpUrl")))
	kind := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(cmp.Or(e.given.Text("type"), e.given.Text("transport"))))
	e.Source = fields{"kind": "mcp", "id": e.ID}
	if e.Disabled {
		e.Source["enabled"] = false
	}
	if description := e.given.Text("description"); description != "" {
		e.Source["description"] = description
	}
	if ms, _ := strconv.Atoi(string(e.given.Get("timeout"))); e.openCode && ms > defaultTimeoutMS {
		e.Source["connect_timeout"] = fmt.Sprintf("%dms", ms)
	}
	switch local := e.given.Get("command") != nil; {
	case !local && address == "" && len(e.given) == 1 && e.given.Get("enabled") != nil:
		return Skip("it only turns on or off a server of another config")
	case !local && address == "":
		return errors.New(`it must be an object with a "command" or a "url"`)
	case kind == "stdio" || kind == "local" || kind == "" && local:
		return e.program()
	case slices.Contains([]string{"", "remote", "http", "streamablehttp", "sse"}, kind):
		return e.server(kind, address)
	}
	return fmt.Errorf("wf has no transport like %.40q; it has stdio, streamable HTTP and SSE", kind)
}

func (e *entry) program() error {
	command, err := e.words("command")
	args, argsErr := e.words("args")
	if err = cmp.Or(err, argsErr); err != nil || len(command) == 0 {
		return cmp.Or(err, errors.New(`it needs a "command"`))
	}
	words := append(command, args...)
	if e.runsWF(words) {
		return errOwn
	}
	transport := fields{"kind": "stdio"}
	key := "env"
	if e.given.Get("environment") != nil {
		key = "environment"
	}
	if err := e.moveSecrets(key, "env", transport); err != nil {
		return err
	}
	if cwd := e.given.Text("cwd"); cwd != "" || slices.ContainsFunc(words, isRelative) {
		if transport["cwd"], err = e.directory(cwd); err != nil {
			return err
		}
	}
	e.warnOfSecrets(words)
	for i := range words {
		if words[i], _, err = e.translate(words[i]); err != nil {
			return err
		}
	}
	transport["command"], transport["args"], e.Source["transport"] = words[0], words[1:], transport
	return nil
}

func isRelative(word string) bool {
	word = strings.ReplaceAll(word, `\`, "/")
	return word == "." || strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../")
}

// directory takes a relative path from the client's config, not from wf's.
func (e *entry) directory(cwd string) (string, error) {
	setting, _, err := e.translate(cwd)
	if filepath.IsAbs(setting) || strings.HasPrefix(setting, "${") {
		return setting, err
	}
	return filepath.Join(literally(e.dir), setting), err
}

// runsWF knows wf mcp, and a bridge to wf's address such as mcp-remote.
func (e *entry) runsWF(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		u, err := url.Parse(word)
		program := strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/"))), ".exe")
		return program == "wf" && slices.Contains(words, "mcp") || err == nil && u.Host != "" && e.isOwn(u)
	})
}

func (e *entry) server(kind, address string) (err error) {
	transport := fields{"kind": "http"}
	if u, err := url.Parse(address); err == nil && e.isOwn(u) {
		return errOwn
	} else if kind == "sse" || err == nil && (kind == "" || kind == "remote") && path.Base(u.Path) == "sse" {
		transport["kind"] = "sse" // These clients try both transports; the address is the only sign.
	}
	if transport["url"], _, err = e.translate(address); err != nil {
		return err
	}
	e.warnOfSecrets([]string{address})
	if oauth := e.given.Get("oauth"); oauth != nil && string(oauth) != "false" {
		e.Notes = append(e.Notes, "it has OAuth, whose client and tokens are not imported: run wf auth login "+e.ID)
	}
	e.Source["transport"] = transport
	return e.moveSecrets("headers", "headers", transport)
}

// words reads a string or a list.
func (e *entry) words(key string) (words []string, err error) {
	given := e.given.Get(key)
	if word, ok := object.Text(given); ok || given == nil {
		return slices.DeleteFunc([]string{word}, func(w string) bool { return w == "" }), nil
	}
	items := object.List(given)
	for _, item := range items {
		if word, ok := scalar(item); ok {
			words = append(words, word)
		}
	}
	if items == nil || len(words) < len(items) {
		return nil, fmt.Errorf("%q must be a string or a list of strings", key)
	}
	return words, nil
}

// scalar takes a number or a boolean as its text, as a child would get it.
func scalar(value []byte) (string, bool) {
	if text, ok := object.Text(value); ok {
		return text, true
	}
	return string(value), !strings.ContainsAny(string(value[:1]), "{[n")
}
