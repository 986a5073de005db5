package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/settings"
	"github.com/wf/wf/sources/internal/web"
)

// config is a source's settings as they are written, with ${VAR} not yet expanded.
type config struct {
	API     string                     `json:"api"`
	BaseURL string                     `json:"base_url"`
	Model   string                     `json:"model"`
	Headers map[string]string          `json:"headers"`
	Price   *price                     `json:"price"`
	Options map[string]json.RawMessage `json:"options"`
}

// endpoint is the settings that can have variables, with those expanded.
type endpoint struct {
	baseURL *url.URL
	model   string
	header  http.Header
}

// reservedOptions are the fields of a request that wf must write itself to understand the reply.
var reservedOptions = []string{"input", "messages", "model", "n", "stream", "system", "tools"}

// check finds the problems that don't depend on the environment.
func (c config) check() []diag.Diagnostic {
	if apis[c.API] == nil {
		return settings.Problem("api", `a model source needs "api": "openai", which most servers speak, or "anthropic"`)
	}
	if c.Model == "" {
		return settings.Problem("model", `a model source needs "model", the name that its server knows the model by`)
	}
	if c.BaseURL != "" && !strings.Contains(c.BaseURL, "${") {
		if _, err := parseBaseURL(c.BaseURL); err != nil {
			return settings.Problem("base_url", `"base_url" %v`, err)
		}
	}
	for _, name := range reservedOptions {
		if _, isSet := c.Options[name]; isSet {
			return settings.Problem("options/"+name, `"options" can't have %q, because wf sets that itself`, name)
		}
	}
	return c.Price.check()
}

// parseBaseURL also refuses the whole address of a request, as it is copied from a vendor's example.
func parseBaseURL(address string) (*url.URL, error) {
	baseURL, err := web.ParseURL(address)
	if err != nil {
		return nil, err
	}
	for _, end := range []string{"/chat/completions", "/v1/messages", "/v1/embeddings"} {
		if strings.HasSuffix(strings.TrimRight(baseURL.Path, "/"), end) {
			return nil, fmt.Errorf("must not end in %s, because wf adds that itself", strings.TrimPrefix(end, "/v1"))
		}
	}
	return baseURL, nil
}

// resolve expands the variables of settings that have passed check.
func (c config) resolve() (*endpoint, []diag.Diagnostic) {
	address, err := settings.Expand(cmp.Or(c.BaseURL, apis[c.API].defaultURL))
	if err != nil {
		return nil, settings.Problem("base_url", "%v", err)
	}
	baseURL, err := parseBaseURL(address)
	if err != nil {
		return nil, settings.Problem("base_url", `"base_url" %v`, err)
	}
	model, err := settings.Expand(c.Model)
	if err != nil {
		return nil, settings.Problem("model", "%v", err)
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"wf"}}
	maps.Copy(header, apis[c.API].header)
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		value, err := settings.ExpandHeader(name, c.Headers[name])
		if err != nil {
			return nil, settings.Problem("headers", "%v", err)
		}
		header.Set(name, value)
	}
	return &endpoint{baseURL: baseURL, model: model, header: header}, nil
}
