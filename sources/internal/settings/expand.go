// Package settings expands the ${VAR}s in a source's settings, and hides their values.
package settings

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/wf/wf/internal/lazy"
)

// escaped is how a setting writes a literal "${".
const escaped = "$${"

// reference matches a ${VAR}, or the escape. It is compiled at first use, to spare the program's start.
var reference = lazy.Regexp(`\$\$\{|\$\{[A-Za-z_][A-Za-z0-9_]*\}`)

// Expand replaces each ${VAR} with that variable of this process's environment,
// and $${ with ${. Any other $ stays. The error names the unset variables.
func Expand(s string) (string, error) {
	var unset []string
	expanded := reference().ReplaceAllStringFunc(s, func(ref string) string {
		if ref == escaped {
			return "${"
		}
		name := nameOf(ref)
		value, ok := os.LookupEnv(name)
		if !ok && !slices.Contains(unset, name) {
			unset = append(unset, name)
		}
		return value
	})
	switch len(unset) {
	case 0:
		return expanded, nil
	case 1:
		return "", fmt.Errorf("the environment variable %s is not set", unset[0])
	}
	return "", fmt.Errorf("the environment variables %s are not set", strings.Join(unset, ", "))
}

// nameOf returns the VAR of a ${VAR}.
func nameOf(ref string) string { return ref[len("${") : len(ref)-len("}")] }

// Variables returns the names that settings refer to as ${VAR}, sorted.
func Variables(raw json.RawMessage) []string {
	var names []string
	for _, ref := range reference().FindAllString(string(raw), -1) {
		if ref != escaped {
			names = append(names, nameOf(ref))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Values maps the value of each variable that the settings refer to, to its ${VAR}.
func Values(raw json.RawMessage) map[string]string {
	values := map[string]string{}
	for _, name := range Variables(raw) {
		values[os.Getenv(name)] = "${" + name + "}"
	}
	return values
}
