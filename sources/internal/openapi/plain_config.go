package openapi

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/settings"
)

// plainConfig is an http source's settings as they are written, with ${VAR} not yet expanded.
type plainConfig struct {
	targetConfig
	Allow []string `json:"allow"`
}

// check finds the problems that don't depend on the environment.
func (c plainConfig) check(hasAuth bool) []diag.Diagnostic {
	hasBaseURL := c.BaseURL != ""
	hasAllow := len(c.Allow) > 0
	switch {
	case hasBaseURL && hasAllow:
		return settings.Problem("allow", `"allow" is for a source without "base_url", since every request stays under that`)
	case hasAllow:
		return c.checkAllow(hasAuth)
	case !hasBaseURL:
		return settings.Problem("base_url", `an http source needs a "base_url", or "allow" with a list of hosts or "public"`)
	}
	return checkURL("base_url", c.BaseURL)
}

// checkAllow also refuses credentials, because the workflow would choose which host gets them.
func (c plainConfig) checkAllow(hasAuth bool) []diag.Diagnostic {
	var problems []diag.Diagnostic
	if hasAuth {
		problems = settings.Problem("auth", `"auth" needs a "base_url", so that the credential goes to one API only`)
	}
	for _, name := range sortedKeys(c.Headers) {
		if slices.Contains(reservedHeaders, http.CanonicalHeaderKey(name)) {
			problems = append(problems,
				settings.Problem("headers/"+name, `the header %s needs a "base_url", so that it goes to one API only`, name)...)
		}
	}
	for i, entry := range c.Allow {
		if _, ok := parseHostPattern(entry); !ok && entry != allowPublic {
			problems = append(problems, settings.Problem("allow/"+strconv.Itoa(i),
				`%q must be "public" or a host, such as api.example.com, *.example.com or 127.0.0.1:9000`, entry)...)
		}
	}
	return problems
}

// resolve expands the variables of the settings. Its error comes from settings.Errorf.
func (c plainConfig) resolve() (*plainAPI, error) {
	baseURL, headers, err := c.resolveTarget()
	if err != nil {
		return nil, err
	}
	return &plainAPI{api: &api{listing: plainListing(baseURL != nil), headers: headers}, baseURL: baseURL}, nil
}
