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

// environment returns the inherited variables and then own. Of two with one name, the later counts.
func environment(own map[string]string) []string {
	env := []string{} // Not nil, which would mean all of ours.
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if slices.Contains(inherited, strings.ToUpper(name)) || strings.HasPrefix(name, "LC_") {
			env = append(env, entry)
		}
	}
	return withVariables(env, own)
}

func withVariables(env []string, own map[string]string) []string {
	for name, value := range own {
		env = append(env, name+"="+value)
	}
	return env
}

// Find returns the absolute path of the program that Start would run, or says
// why there is none. A PATH in the Spec's Env takes the place of the server's.
func Find(spec Spec) (string, error) {
	if spec.Dir != "" && !isDir(spec.Dir) {
		return "", fmt.Errorf("the working directory %s is not a directory", spec.Dir)
	}
	isPath := filepath.Base(spec.Command) != spec.Command
	if isPath {
		if path, ok := findExecutable(spec.Dir, spec.Command); ok {
			return path, nil
		}
		return "", fmt.Errorf("the command %s is not an executable file", spec.Command)
	}
	searchPath, ok := spec.Env["PATH"]
	if !ok {
		searchPath = os.Getenv("PATH")
	}
	for _, dir := range filepath.SplitList(searchPath) {
		if dir == "" {
			continue // A shell would search the working directory here.
		}
		if path, ok := findExecutable(spec.Dir, filepath.Join(dir, spec.Command)); ok {
			return path, nil
		}
	}
	return "", fmt.Errorf("the command %s is not on PATH", spec.Command)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// findExecutable returns the absolute form of a path, which may be relative to
// dir, and whether it names an executable file.
func findExecutable(dir, path string) (string, bool) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", false
	}
	found, err := exec.LookPath(absolute) // On Windows, this adds the extension.
	return found, err == nil
}
