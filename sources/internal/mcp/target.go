package mcp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/child"
	"github.com/wf/wf/sources/internal/settings"
	"github.com/wf/wf/sources/internal/web"
)

// maxRedirects bounds the redirects that one request follows.
const maxRedirects = 5

// target is what a session connects to: the settings, expanded, with the credential.
type target struct {
	// spec is set for stdio, and url and header for HTTP.
	spec   child.Spec
	url    *url.URL
	header http.Header
	// credential is the one that the session starts with.
	credential *auth.Credential
	// hide takes expanded values and the credential out of a message.
	hide func(string) string
}

// Validate finds unset variables, and a command that can't be run. It starts nothing.
func (s *source) Validate(context.Context) []diag.Diagnostic {
	_, found := s.resolve(&auth.Credential{})
	return found
}

// resolve expands the settings. The target is usable only if there are no problems.
func (s *source) resolve(credential *auth.Credential) (target, problems) {
	t := target{credential: credential, hide: s.Auth.Hide}
	var found problems
	if s.kind == kindStdio {
		s.resolveProgram(&t, &found)
	} else {
		s.resolveServer(&t, &found)
	}
	return t, found
}

func (s *source) resolveProgram(t *target, found *problems) {
	t.spec = child.Spec{
		Command: found.expand("/transport/command", s.program.Command),
		Dir:     found.expand("/transport/cwd", s.program.Cwd),
		Env:     found.expandAll("/transport/env", s.program.Env),
		Hide:    t.hide,
	}
	maps.Copy(t.spec.Env, t.credential.Env)
	if !filepath.IsAbs(t.spec.Dir) {
		t.spec.Dir = filepath.Join(s.Dir, t.spec.Dir)
	}
	if len(*found) == 0 {
		t.checkCommand(found)
	}
	for i, arg := range s.program.Args {
		t.spec.Args = append(t.spec.Args, found.expand("/transport/args/"+strconv.Itoa(i), arg))
	}
}

// checkCommand reports a program that can't be found, at the setting that is at fault.
func (t *target) checkCommand(found *problems) {
	_, err := child.Find(t.spec)
	if err == nil {
		return
	}
	path := "/transport/command"
	if info, err := os.Stat(cmp.Or(t.spec.Dir, ".")); err != nil || !info.IsDir() {
		path = "/transport/cwd"
	}
	found.add(path, "%s", t.hide(err.Error()))
}

func (s *source) resolveServer(t *target, found *problems) {
	address := found.expand("/transport/url", s.server.URL)
	if len(*found) == 0 {
		parsed, err := web.ParseURL(address)
		if err != nil {
			found.add("/transport/url", `"url" %v`, err)
		} else {
			t.url = parsed
			t.hide = hideAddress(parsed, s.server.URL, t.hide)
		}
	}
	t.header = http.Header{}
	for name, value := range found.expandAll("/transport/headers", s.server.Headers) {
		t.header.Set(name, strings.TrimSpace(value))
	}
}

// hideAddress adds to hide the parts of u that errors show: its query, where keys
// are kept, and its host, if that came from a variable.
func hideAddress(u *url.URL, written string, hide func(string) string) func(string) string {
	hosts := strings.NewReplacer()
	if !strings.Contains(written, u.Hostname()) {
		hosts = strings.NewReplacer(u.Host, "<host>", u.Hostname(), "<host>")
	}
	return func(text string) string {
		if u.RawQuery != "" {
			text = strings.ReplaceAll(text, "?"+u.RawQuery, "?…")
		}
		return hosts.Replace(hide(text))
	}
}

// sameOrigin reports whether a request goes to the configured scheme, host and port.
func (t *target) sameOrigin(req *http.Request) bool {
	return req.URL.Scheme == t.url.Scheme && req.URL.Host == t.url.Host
}

// checkRedirect keeps credentials at their host, and a POST a POST.
func (t *target) checkRedirect(req *http.Request, via []*http.Request) error {
	sameRequest := t.sameOrigin(req) && req.Method == via[0].Method
	if !sameRequest || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// expand replaces each ${VAR} in the setting at path, and reports those that are unset.
func (p *problems) expand(path, text string) string {
	expanded, err := settings.Expand(text)
	if err != nil {
		p.add(path, "%v", err)
	}
	return expanded
}

// expandAll expands the values of an object. It never returns nil.
func (p *problems) expandAll(path jsontext.Pointer, texts map[string]string) map[string]string {
	expanded := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		expanded[key] = p.expand(string(path.AppendToken(key)), texts[key])
	}
	return expanded
}

// first returns the first problem as an error that names its setting.
func (p *problems) first() error {
	problem := (*p)[0]
	return fmt.Errorf("%s (%s)", problem.Message, problem.Path)
}
