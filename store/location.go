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
	roleFiles    = "files"

	kindFilesystem = "filesystem"
	kindSQLite     = "sqlite"
	kindPostgres   = "postgres"
)

// roles lists the parts of a store that are tables on either database, and can each be kept in a place of their own.
// Except for the workflow role's, the name of a table begins with the name of its
// role. A backup splits a shared file by that, so the workflow role comes first.
var roles = []string{roleWorkflow, roleAuth, roleRegistry, roleCache}

// allRoles also has the role files, which is a directory unless it is on PostgreSQL.
var allRoles = slices.Concat(roles, []string{roleFiles})

// Location says where a role is stored. Kind "filesystem" keeps one file per
// role in the directory Root. Kind "sqlite" uses the file at URL: a plain path
// or "sqlite:///path", both taken as written, or a percent-encoded "file:" URL.
// Paths are absolute. Kind "postgres" uses the database at URL, which several
// machines may share.
type Location struct{ Kind, Root, URL string }

// Config places the roles "workflow", "auth", "source_registry", "catalog_cache" and "files".
// Default serves those that Roles leaves out, except that "files" goes where "workflow" is.
// Its directory is "files" in a Root, or an SQLite file's path followed by "-files".
type Config struct {
	Default Location
	Roles   map[string]Location
}

func (c Config) location(role string) Location {
	if location, ok := c.Roles[role]; ok {
		return location
	}
	if role == roleFiles { // Whoever can see a run must be able to read its files.
		return c.location(roleWorkflow)
	}
	return c.Default
}

// rolesAt returns the roles that are kept at a location.
func (c Config) rolesAt(location Location) []string {
	var held []string
	for _, role := range allRoles {
		if c.location(role) == location {
			held = append(held, role)
		}
	}
	return held
}

// paths returns the file or directory of each role that is not on PostgreSQL.
func (c Config) paths() (map[string]string, error) {
	for _, role := range slices.Sorted(maps.Keys(c.Roles)) {
		if !slices.Contains(allRoles, role) {
			return nil, fmt.Errorf("unknown store role %q: the roles are %s", role, strings.Join(allRoles, ", "))
		}
	}
	paths := map[string]string{}
	for _, role := range allRoles {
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
		if err != nil {
			return "", err
		}
		return roleFile(root, role), nil
	case kindSQLite:
		path, err := urlPath(l.URL)
		if role == roleFiles {
			path += "-files"
		}
		return path, err
	default:
		return "", fmt.Errorf("unknown kind %q: the kinds are %s, %s and %s",
			l.Kind, kindFilesystem, kindSQLite, kindPostgres)
	}
}

func roleFile(root, role string) string {
	if role == roleFiles {
		return filepath.Join(root, role)
	}
	return filepath.Join(root, role+".db")
}

// urlPath returns the file that a Location of the kind "sqlite" names.
func urlPath(text string) (string, error) {
	if path, ok := strings.CutPrefix(text, "sqlite://"); ok {
		return absolute(withDrive(path))
	}
	if !strings.HasPrefix(text, "file:") {
		return absolute(text)
	}
	parsed, err := url.Parse(text)
	if err != nil {
		return "", err
	}
	if parsed.RawQuery != "" || parsed.Fragment != "" {
		return "", errors.New("a file: URL takes no options; write ? in a name as %3F, and # as %23")
	}
	isRelative := parsed.Opaque != ""
	isRemote := parsed.Host != "" && parsed.Host != "localhost"
	if isRelative || isRemote {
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

// absolute cleans a path, and refuses one that is relative.
func absolute(path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("%q is not an absolute path", path)
	}
	return filepath.Clean(path), nil
}
