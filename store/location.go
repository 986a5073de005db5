package store

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

const (
	roleWorkflow = "workflow"
	roleAuth     = "auth"
	roleRegistry = "source_registry"
	roleCache    = "catalog_cache"

	kindFilesystem = "filesystem"
	kindSQLite     = "sqlite"
	kindPostgres   = "postgres"
)

// But for the first, a role's tables have
// names that begin with the role's, by which a backup tells them apart.
var roles = []string{roleWorkflow, roleAuth, roleRegistry, roleCache}

// Location says where a role is stored. Kind "filesystem" keeps one file per
// role in the directory Root. Kind "sqlite" uses the file at URL: a plain path
// or "sqlite:///path", both taken as written, or a percent-encoded "file:" URL.
// Paths are absolute. Kind "postgres" uses the database at URL, which several
// machines may share.
type Location struct{ Kind, Root, URL string }

// Config places the roles "workflow", "auth", "source_registry" and
// "catalog_cache". Default serves those that Roles leaves out.
type Config struct {
	Default Location
	Roles   map[string]Location
}

func (c Config) location(role string) Location {
	if location, ok := c.Roles[role]; ok {
		return location
	}
	return c.Default
}

// paths returns the file of each role that is not on PostgreSQL.
func (c Config) paths() (map[string]string, error) {
	for _, role := range slices.Sorted(maps.Keys(c.Roles)) {
		if !slices.Contains(roles, role) {
			return nil, fmt.Errorf("unknown store role %q: the roles are %s", role, strings.Join(roles, ", "))
		}
	}
	paths := map[string]string{}
	for _, role := range roles {
		if c.location(role).Kind == kindPostgres {
			continue
		}
		path, err := c.location(role).path(role)
		if err != nil {
			return nil, fmt.Errorf("the %s store: %w", role, err)
		}
		paths[role] = path
	}
	return paths, nil
}

func (l Location) path(role string) (string, error) {
	switch l.Kind {
	case kindFilesystem:
		root, err := absolute(l.Root)
		return roleFile(root, role), err
	case kindSQLite:
		return urlPath(l.URL)
	}
	return "", fmt.Errorf("unknown kind %q: the kinds are %s, %s and %s", l.Kind, kindFilesystem, kindSQLite, kindPostgres)
}

func roleFile(root, role string) string { return filepath.Join(root, role+".db") }

func urlPath(text string) (string, error) {
	if path, ok := strings.CutPrefix(text, "sqlite://"); ok {
		return absolute(withDrive(path))
	}
	if !strings.HasPrefix(text, "file:") {
		return absolute(text)
	}
	parsed, err := url.Parse(text)
	switch {
	case err != nil:
		return "", err
	case parsed.RawQuery != "" || parsed.Fragment != "":
		return "", errors.New("a file: URL takes no options; write ? in a name as %3F, and # as %23")
	case parsed.Opaque != "" || parsed.Host != "" && parsed.Host != "localhost":
		return "", fmt.Errorf("%q is not an absolute path on this machine", text)
	}
	return absolute(withDrive(parsed.Path))
}

// withDrive turns a URL's /C:/dir into C:/dir on Windows.
func withDrive(path string) string {
	if rest := strings.TrimPrefix(path, "/"); filepath.VolumeName(rest) != "" {
		return rest
	}
	return path
}

func absolute(path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("%q is not an absolute path", path)
	}
	return filepath.Clean(path), nil
}
