package openapi

import (
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/settings"
	"github.com/wf/wf/sources/internal/web"
)

// config is a source's settings as they are written, with ${VAR} not yet expanded.
type config struct {
	targetConfig
	SpecPath       string `json:"spec_path"`
	SpecURL        string `json:"spec_url"`
	Overlay        string `json:"overlay"`
	SecurityScheme string `json:"security_scheme"`
	AlwaysAuth     bool   `json:"always_auth"`
	Strict         bool   `json:"strict"`
}

// targetConfig is the settings that openapi and http sources share: where requests go, and with which headers.
type targetConfig struct {
	BaseURL string            `json:"base_url"`
	Headers map[string]string `json:"headers"`
}

// resolvedConfig is the settings with their variables expanded. An absent URL is nil.
type resolvedConfig struct {
	specPath       string
	specURL        *url.URL
	overlayPath    string
	baseURL        *url.URL
	headers        http.Header
	securityScheme string
	alwaysAuth     bool
	// hasAuth says that the source has "auth".
	hasAuth bool
	strict  bool
}

// check finds the problems that don't depend on the environment.
func (c config) check() []diag.Diagnostic {
	var problems []diag.Diagnostic
	report := func(key, message string) {
		problems = append(problems, settings.Problem(key, "%s", message)...)
	}

	hasPath := c.SpecPath != ""
	hasURL := c.SpecURL != ""
	if hasPath == hasURL {
		report("spec_path", `an openapi source needs either "spec_path" or "spec_url"`)
	}
	if strings.Contains(c.SpecPath, "://") {
		report("spec_path", `"spec_path" names a file; an address goes in "spec_url"`)
	}
	if strings.Contains(c.Overlay, "://") {
		report("overlay", `"overlay" names a file, not an address`)
	}
	return slices.Concat(problems, checkURL("spec_url", c.SpecURL), checkURL("base_url", c.BaseURL))
}

// checkURL accepts an absent URL, and one with a variable.
func checkURL(key, written string) []diag.Diagnostic {
	if strings.Contains(written, "${") {
		return nil
	}
	if _, err := resolveURL(key, written); err != nil {
		return settings.Problem(key, "%v", err)
	}
	return nil
}

// resolve expands the variables of the settings. A relative path starts at dir.
func (c config) resolve(dir string) (*resolvedConfig, error) {
	specPath, err := resolvePath("spec_path", c.SpecPath, dir)
	if err != nil {
		return nil, err
	}
	overlayPath, err := resolvePath("overlay", c.Overlay, dir)
	if err != nil {
		return nil, err
	}
	specURL, err := resolveURL("spec_url", c.SpecURL)
	if err != nil {
		return nil, err
	}
	baseURL, headers, err := c.resolveTarget()
	if err != nil {
		return nil, err
	}
	return &resolvedConfig{
		specPath:       specPath,
		specURL:        specURL,
		overlayPath:    overlayPath,
		baseURL:        baseURL,
		headers:        headers,
		securityScheme: c.SecurityScheme,
		alwaysAuth:     c.AlwaysAuth,
		strict:         c.Strict,
	}, nil
}

// resolveTarget returns the base URL, which is nil if it is absent, and the headers.
func (c targetConfig) resolveTarget() (*url.URL, http.Header, error) {
	baseURL, err := resolveURL("base_url", c.BaseURL)
	if err != nil {
		return nil, nil, err
	}
	headers, err := resolveHeaders(c.Headers)
	return baseURL, headers, err
}

// resolvePath expands the setting with the given key, which names a file. It returns "" for an absent one.
func resolvePath(key, written, dir string) (string, error) {
	if written == "" {
		return "", nil
	}
	path, err := settings.Expand(written)
	if err != nil {
		return "", settings.Errorf("/"+key, "%v", err)
	}
	if filepath.IsAbs(path) {
		return path, nil
	}
	return filepath.Join(dir, path), nil
}

// resolveURL expands and parses the setting with the given key. It returns nil for an absent one.
func resolveURL(key, written string) (*url.URL, error) {
	if written == "" {
		return nil, nil
	}
	text, err := settings.Expand(written)
	if err != nil {
		return nil, settings.Errorf("/"+key, "%v", err)
	}
	parsed, err := web.ParseURL(text)
	if err != nil {
		return nil, settings.Errorf("/"+key, "%q %v", key, err)
	}
	return parsed, nil
}

func resolveHeaders(written map[string]string) (http.Header, error) {
	headers := http.Header{}
	for _, name := range sortedKeys(written) {
		key := string(jsontext.Pointer("headers").AppendToken(name))
		value, err := settings.ExpandHeader(name, written[name])
		if err != nil {
			return nil, settings.Errorf("/"+key, "%v", err)
		}
		headers.Set(name, value)
	}
	return headers, nil
}

// hideHost returns the text of a failure to connect, without a host that came from a variable.
func (c config) hideHost(err error) string {
	return settings.HideHost(settings.HideHost(err.Error(), c.BaseURL), c.SpecURL)
}
