package python

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/wf/wf/sources/internal/child"
	"github.com/wf/wf/sources/internal/settings"
)

type config struct {
	Path     string            `json:"path"`
	Module   string            `json:"module"`
	Registry string            `json:"registry"`
	Python   string            `json:"python"`
	Env      map[string]string `json:"env"`
	Reload   bool              `json:"reload"`
}

// settingError is a failure that the setting at path can mend.
type settingError struct{ path, message string }

func (e *settingError) Error() string { return e.message }

func blame(path, format string, args ...any) error {
	return &settingError{path, fmt.Sprintf(format, args...)}
}

func pathOf(err error) string {
	if setting, ok := errors.AsType[*settingError](err); ok {
		return setting.path
	}
	return ""
}

// resolve returns the config with its variables expanded, its defaults filled
// in, and its paths checked and absolute.
func (c config) resolve(dir string) (config, error) {
	c, err := c.expand()
	if err != nil {
		return c, err
	}
	c.Registry = cmp.Or(c.Registry, "registry")
	if !filepath.IsAbs(c.Path) {
		if c.Path, err = filepath.Abs(filepath.Join(dir, c.Path)); err != nil {
			return c, err
		}
	}
	if info, err := os.Stat(c.Path); err != nil || !info.IsDir() {
		return c, blame("/path", "the path %s is not a directory", c.Path)
	}
	c.Python, err = child.Find(child.Spec{Command: cmp.Or(c.Python, defaultInterpreter(c.Path)), Dir: dir, Env: c.Env})
	if err != nil {
		return c, blame("/python", `no Python interpreter: %v; "python" names the one to use`, err)
	}
	return c, nil
}

func (c config) expand() (config, error) {
	var failure error
	expand := func(path, value string) string {
		value, err := settings.Expand(value)
		if err != nil && failure == nil {
			failure = blame(path, "%v", err)
		}
		return value
	}
	env := map[string]string{"PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1"}
	for name, value := range c.Env {
		env[name] = expand("/env/"+name, value)
	}
	c.Path, c.Module = expand("/path", c.Path), expand("/module", c.Module)
	c.Registry, c.Python = expand("/registry", c.Registry), expand("/python", c.Python)
	c.Env = env
	return c, failure
}

// defaultInterpreter prefers a .venv in root, then one next to it. A .venv that
// has lost its interpreter is still chosen, so that the error names it.
func defaultInterpreter(root string) string {
	inVenv, onPath := "bin/python", "python3"
	if runtime.GOOS == "windows" {
		inVenv, onPath = "Scripts/python.exe", "python"
	}
	for _, dir := range []string{root, filepath.Dir(root)} {
		if info, err := os.Stat(filepath.Join(dir, ".venv")); err == nil && info.IsDir() {
			return filepath.Join(dir, ".venv", inVenv)
		}
	}
	return onPath
}

//go:embed py/*.py
var embedded embed.FS

// arguments runs py/wf_boot.py, which reads the other modules from its input.
func arguments() []string {
	return []string{"-B", "-u", "-c", modules()["wf_boot"]}
}

// modules returns the worker's source code by module name.
func modules() map[string]string {
	code := map[string]string{}
	entries, _ := fs.ReadDir(embedded, "py") // Embedded files can't fail to be read.
	for _, entry := range entries {
		text, _ := embedded.ReadFile("py/" + entry.Name())
		code[strings.TrimSuffix(entry.Name(), ".py")] = string(text)
	}
	return code
}

// greeting is the first line that a worker reads.
func (c config) greeting(maxValueBytes int, pinned []file) ([]byte, error) {
	line, err := json.Marshal(map[string]any{
		"modules": modules(), "root": c.Path, "module": c.Module, "registry": c.Registry,
		"max_value_bytes": maxValueBytes, "pinned": pinned,
	})
	return append(line, '\n'), err
}
