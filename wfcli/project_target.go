package wfcli

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/wf/wf/server/config"
	"github.com/wf/wf/wfcli/internal/project"
)

// aimAtEnvironment makes the server that a project's environment names the target, if it names one.
// It refuses flags that say otherwise. So a caller who gives --url knows where the token goes, whatever the file says.
func (s *session) aimAtEnvironment(p *project.Project) error {
	if p.URL == "" {
		return nil
	}
	pinned, err := s.parseServerURL(p.URL)
	if err != nil {
		return err
	}
	environment := s.cli.String("env")
	exposesToken := tokenFromEnv() != "" && !strings.HasPrefix(pinned, "https:") && !isLoopback(pinned)
	switch {
	case s.local:
		return s.usagef("%s puts the environment %s on %s, so leave out --local", p.Path, environment, pinned)
	case s.url != "" && s.url != pinned:
		return s.usagef("%s puts the environment %s on %s, but --url says %s", p.Path, environment, pinned, withoutSecrets(s.url))
	case s.url == "" && exposesToken:
		return s.usagef("%s would have $WF_TOKEN sent unencrypted to %s; use https, or repeat the address in --url", p.Path, pinned)
	}
	s.url = pinned
	return nil
}

// targetName says where a command goes, without secrets. One of its fields is set.
type targetName struct {
	URL string `json:"url,omitzero"`
	// Store is the path of the local store, or the kind of one that has no path.
	Store string `json:"store,omitzero"`
}

func (n targetName) String() string { return cmp.Or(n.URL, "the local store "+n.Store) }

func (s *session) nameTarget(cfg *config.Config) targetName {
	if address, _, isRemote := s.remote(cfg); isRemote {
		return targetName{URL: withoutSecrets(address)}
	}
	store, hasOwn := cfg.Server.Stores["workflow"]
	if !hasOwn {
		store = cfg.Server.Store
	}
	if store.Kind == config.Postgres {
		return targetName{Store: "PostgreSQL"}
	}
	return targetName{Store: cmp.Or(store.URL, store.Root)}
}

// withoutSecrets leaves out a URL's user, password and query.
func withoutSecrets(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "an invalid URL"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}
