package openapi

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/settings"
	"github.com/wf/wf/sources/internal/web"
)

// config is a source's settings, with ${VAR} not yet expanded.
type config struct {
	SpecPath       string            `json:"spec_path"`
	SpecURL        string            `json:"spec_url"`
	BaseURL        string            `json:"base_url"`
	Headers        map[string]string `json:"headers"`
	SecurityScheme string            `json:"security_scheme"`
}

// target is the settings, expanded.
type target struct {
	config
	specPath      string
	specURL, base *url.URL
	headers       http.Header
}

// settingError is a failure that one setting can mend.
type settingError struct{ key, message string }

func (e *settingError) Error() string { return e.message }

func mistake(key, format string, args ...any) error {
	return &settingError{key, fmt.Sprintf(format, args...)}
}

// check finds what is wrong whatever the environment holds.
func (c config) check() (problems []diag.Diagnostic) {
	if (c.SpecPath == "") == (c.SpecURL == "") {
		problems = append(problems, diag.Problem(diag.InvalidConfig, "/spec_path", `an openapi source needs either "spec_path" or "spec_url"`))
	}
	if strings.Contains(c.SpecPath, "://") {
		problems = append(problems, diag.Problem(diag.InvalidConfig, "/spec_path", `"spec_path" names a file; an address goes in "spec_url"`))
	}
	for _, setting := range [][2]string{{"spec_url", c.SpecURL}, {"base_url", c.BaseURL}} {
		if _, err := address(setting[0], setting[1]); err != nil && !strings.Contains(setting[1], "${") {
			problems = append(problems, diag.Problem(diag.InvalidConfig, "/"+setting[0], "%v", err))
		}
	}
	return problems
}

func (c config) resolve(dir string) (t target, err error) {
	t = target{config: c, headers: http.Header{}}
	if t.specPath, err = settings.Expand(c.SpecPath); err != nil {
		return t, mistake("spec_path", "%v", err)
	}
	if !filepath.IsAbs(t.specPath) {
		t.specPath = filepath.Join(dir, t.specPath)
	}
	if t.specURL, err = address("spec_url", c.SpecURL); err != nil {
		return t, err
	}
	if t.base, err = address("base_url", c.BaseURL); err != nil {
		return t, err
	}
	for _, name := range keys(c.Headers) {
		key := string(jsontext.Pointer("headers").AppendToken(name))
		value, err := settings.Expand(c.Headers[name])
		if err != nil {
			return t, mistake(key, "%v", err)
		}
		if value = strings.TrimSpace(value); !web.IsHeader(name, value) {
			return t, mistake(key, "%q is no name of a header, or its value is not one line", name)
		}
		t.headers.Set(name, value)
	}
	return t, nil
}

// address returns nil for a setting that is absent.
func address(key, written string) (*url.URL, error) {
	if written == "" {
		return nil, nil
	}
	text, err := settings.Expand(written)
	if err != nil {
		return nil, mistake(key, "%v", err)
	}
	u, err := web.ParseURL(text)
	if err != nil {
		return nil, mistake(key, "%q %v", key, err)
	}
	return u, nil
}

// hideHost takes out of a failure to connect a host that came from a variable.
func (c config) hideHost(err error) string {
	text := err.Error()
	for _, written := range []string{c.BaseURL, c.SpecURL} {
		if u, _ := address("", written); u != nil && !strings.Contains(written, u.Hostname()) {
			text = strings.NewReplacer(u.Host, "<host>", u.Hostname(), "<host>").Replace(text)
		}
	}
	return text
}
