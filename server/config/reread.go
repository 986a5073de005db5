package config

import (
	"path/filepath"
	"reflect"

	"github.com/wf/wf/core/diag"
)

// WithPort returns the config, Resolved, with every transport on one port. Reread keeps that port.
func (c *Config) WithPort(port int) (*Config, error) {
	moved := *c
	moved.port = &port
	return moved.Resolved()
}

// CanReread reports whether a resolved config came from a file, and no program has changed it since.
// The file would otherwise undo that change, and might take away a source or a token.
func (c *Config) CanReread() bool {
	if c.Path == "" {
		return false
	}
	written, err := parse(c.Path, []byte(c.text))
	if err != nil {
		return false
	}
	loaded, err := c.resolveAlike(written)
	return err == nil && reflect.DeepEqual(loaded.Server, c.Server)
}

// Reread returns a resolved config's file as it is now. Its errors are those of Load.
func (c *Config) Reread() (*Config, error) {
	if !c.CanReread() {
		return nil, diag.Errorf(diag.Unavailable,
			"this server has no config file to read again: it was started without one, or its program has changed the config")
	}
	written, err := read(filepath.Join(c.Dir, filepath.Base(c.Path)))
	if err != nil {
		return nil, err
	}
	return c.resolveAlike(written)
}

// resolveAlike resolves a file's content under the name, the folder and the port of c.
func (c *Config) resolveAlike(written *Config) (*Config, error) {
	written.Path = c.Path
	written.Dir = c.Dir
	written.port = c.port
	return written.Resolved()
}
