package python

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/child"
	"github.com/wf/wf/sources/internal/settings"
)

// maxWorkers keeps a slip of the finger from filling the machine with processes.
const maxWorkers = 256

// config is a source's settings. docs/python.md gives their meanings and defaults.
type config struct {
	Path     string            `json:"path"`
	Module   string            `json:"module"`
	Registry string            `json:"registry"`
	Python   string            `json:"python"`
	Env      map[string]string `json:"env"`
	Reload   bool              `json:"reload"`
	Workers  int               `json:"workers"`
}

// check finds the problems that depend neither on the environment nor on the disk.
func (c config) check() []diag.Diagnostic {
	var problems []diag.Diagnostic
	isFileName := strings.HasSuffix(c.Module, ".py") || strings.ContainsAny(c.Module, `/\`)
	if c.Module == "" || isFileName {
		problems = append(problems, diag.Problem(diag.InvalidConfig, "/module",
			`"module" is %q, and must be a name to import, such as "ops" for ops.py in "path"`, c.Module))
	}
	if c.Workers < 1 || c.Workers > maxWorkers {
		problems = append(problems, diag.Problem(diag.InvalidConfig, "/workers",
			`"workers" is %d, and must be from 1 to %d`, c.Workers, maxWorkers))
	}
	return problems
}

// resolve returns a copy of the config with its variables expanded, its defaults filled in, and
// its paths checked and absolute. Relative paths start at dir.
func (c config) resolve(dir string) (config, error) {
	c, err := c.expand()
	if err != nil {
		return config{}, err
	}
	c.Registry = cmp.Or(c.Registry, "registry")
	if !filepath.IsAbs(c.Path) {
		c.Path, err = filepath.Abs(filepath.Join(dir, c.Path))
		if err != nil {
			return config{}, err
		}
	}
	if !isDir(c.Path) {
		return config{}, settings.Errorf("/path", "the path %s is not a directory", c.Path)
	}
	interpreter := cmp.Or(c.Python, defaultInterpreter(c.Path))
	c.Python, err = child.Find(child.Spec{Command: interpreter, Dir: dir, Env: c.Env})
	if err != nil {
		return config{}, settings.Errorf("/python", `no Python interpreter: %v; "python" names the one to use`, err)
	}
	return c, nil
}

// expand returns a copy of the config with each ${VAR} replaced. The copy has an Env of its own,
// which includes wf's defaults.
func (c config) expand() (config, error) {
	env := map[string]string{"PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1"}
	for name, written := range c.Env {
		value, err := settings.Expand(written)
		if err != nil {
			return config{}, settings.Errorf("/env/"+name, "%v", err)
		}
		env[name] = value
	}
	c.Env = env

	texts := []struct {
		path  string
		value *string
	}{
		{path: "/path", value: &c.Path},
		{path: "/module", value: &c.Module},
		{path: "/registry", value: &c.Registry},
		{path: "/python", value: &c.Python},
	}
	for _, setting := range texts {
		value, err := settings.Expand(*setting.value)
		if err != nil {
			return config{}, settings.Errorf(setting.path, "%v", err)
		}
		*setting.value = value
	}
	return c, nil
}

// defaultInterpreter prefers a .venv in root, then one next to root, then the Python on PATH.
// A .venv that has lost its interpreter is still chosen, so that the error names it.
func defaultInterpreter(root string) string {
	inVenv := "bin/python"
	onPath := "python3"
	if runtime.GOOS == "windows" {
		inVenv = "Scripts/python.exe"
		onPath = "python"
	}
	for _, dir := range []string{root, filepath.Dir(root)} {
		venv := filepath.Join(dir, ".venv")
		if isDir(venv) {
			return filepath.Join(venv, inVenv)
		}
	}
	return onPath
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
