package child

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// inherited names, in upper case, the variables that a child gets besides LC_*.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "LANG", "LANGUAGE", "TZ", "TMPDIR", "TMP", "TEMP",
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
	// Programs on Windows don't start without these.
	"SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMFILES",
}

func environment(own map[string]string) []string {
	env := []string{} // Not nil, which would mean all of ours.
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if slices.Contains(inherited, strings.ToUpper(name)) || strings.HasPrefix(name, "LC_") {
			env = append(env, entry)
		}
	}
	for name, value := range own {
		env = append(env, name+"="+value)
	}
	return env
}

// Find returns the absolute path of the program that Start would run, or says
// why there is none. A PATH in the Spec's Env takes the place of the server's.
func Find(spec Spec) (string, error) {
	if info, err := os.Stat(spec.Dir); spec.Dir != "" && (err != nil || !info.IsDir()) {
		return "", fmt.Errorf("the working directory %s is not a directory", spec.Dir)
	}
	if filepath.Base(spec.Command) != spec.Command {
		if path, ok := program(spec.Dir, spec.Command); ok {
			return path, nil
		}
		return "", fmt.Errorf("the command %s is not an executable file", spec.Command)
	}
	search, ok := spec.Env["PATH"]
	if !ok {
		search = os.Getenv("PATH")
	}
	for _, dir := range filepath.SplitList(search) {
		if path, ok := program(spec.Dir, filepath.Join(dir, spec.Command)); ok && dir != "" {
			return path, nil
		}
	}
	return "", fmt.Errorf("the command %s is not on PATH", spec.Command)
}

func program(dir, path string) (string, bool) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = exec.LookPath(path)
	}
	return path, err == nil
}
