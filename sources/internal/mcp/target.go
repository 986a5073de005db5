package mcp

import (
	"cmp"
	"context"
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

// target is what a session connects to: the settings, expanded, with the credential.
type target struct {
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

func (s *source) resolve(credential *auth.Credential) (t target, p problems) {
	t.credential, t.hide = credential, s.Auth.Hide
	if s.kind == stdio {
		s.resolveProgram(&t, &p)
	} else {
		s.resolveServer(&t, &p)
	}
	return t, p
}

func (s *source) resolveProgram(t *target, p *problems) {
	t.spec = child.Spec{
		Command: p.expand("/transport/command", s.program.Command),
		Dir:     p.expand("/transport/cwd", s.program.Cwd),
		Env:     p.expandAll("/transport/env", s.program.Env),
		Hide:    t.hide,
	}
	maps.Copy(t.spec.Env, t.credential.Env)
	if !filepath.IsAbs(t.spec.Dir) {
		t.spec.Dir = filepath.Join(s.Dir, t.spec.Dir)
	}
	if len(*p) == 0 {
		if _, err := child.Find(t.spec); err != nil {
			key := "command"
			if info, err := os.Stat(cmp.Or(t.spec.Dir, ".")); err != nil || !info.IsDir() {
				key = "cwd"
			}
			p.add("/transport/"+key, "%s", t.hide(err.Error()))
		}
	}
	for i, arg := range s.program.Args {
		t.spec.Args = append(t.spec.Args, p.expand("/transport/args/"+strconv.Itoa(i), arg))
	}
}

func (s *source) resolveServer(t *target, p *problems) {
	if address := p.expand("/transport/url", s.server.URL); len(*p) == 0 {
		var err error
		if t.url, err = web.ParseURL(address); err != nil {
			p.add("/transport/url", `"url" %v`, err)
		} else {
			t.hide = hideAddress(t.url, s.server.URL, t.hide)
		}
	}
	t.header = http.Header{}
	for name, value := range p.expandAll("/transport/headers", s.server.Headers) {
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

func (p *problems) expand(path, text string) string {
	expanded, err := settings.Expand(text)
	if err != nil {
		p.add(path, "%v", err)
	}
	return expanded
}

func (p *problems) expandAll(path jsontext.Pointer, texts map[string]string) map[string]string {
	expanded := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		expanded[key] = p.expand(string(path.AppendToken(key)), texts[key])
	}
	return expanded
}
