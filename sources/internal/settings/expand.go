package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// minHidden is the length of the shortest value that is hidden. Replacing every
// "1" or "on" would garble a message, and give the value away all the same.
const minHidden = 4

var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\$\{|\$\{[A-Za-z_][A-Za-z0-9_]*\}`)
})

// Expand replaces each ${VAR} with that variable of this process's environment,
// and $${ with ${. Any other $ stays. The error names the unset variables.
func Expand(s string) (string, error) {
	var unset []string
	expanded := reference().ReplaceAllStringFunc(s, func(ref string) string {
		if ref == "$${" {
			return "${"
		}
		value, ok := os.LookupEnv(nameOf(ref))
		if !ok && !slices.Contains(unset, nameOf(ref)) {
			unset = append(unset, nameOf(ref))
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

func nameOf(ref string) string { return ref[2 : len(ref)-1] }

// Variables returns the names that settings refer to as ${VAR}, sorted.
func Variables(raw json.RawMessage) []string {
	var names []string
	for _, ref := range reference().FindAllString(string(raw), -1) {
		if ref != "$${" {
			names = append(names, nameOf(ref))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Hider returns a function that puts ${VAR} back in place of the value of each
// variable that the settings refer to, and of those named in also. Whatever a
// child or a server says goes through it before it reaches a message or a log.
func Hider(raw json.RawMessage, also ...string) func(string) string {
	var pairs [][2]string
	for _, name := range append(Variables(raw), also...) {
		for _, form := range spellings(os.Getenv(name)) {
			if len(form) >= minHidden {
				pairs = append(pairs, [2]string{form, "${" + name + "}"})
			}
		}
	}
	// Longest first, for one value may start with another.
	slices.SortStableFunc(pairs, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	var flat []string
	for _, pair := range pairs {
		flat = append(flat, pair[0], pair[1])
	}
	return strings.NewReplacer(flat...).Replace
}

// spellings returns the ways in which a value comes back: as it is, quoted, in
// a URL, or line by line.
func spellings(value string) []string {
	asJSON, _ := json.Marshal(value)
	asGo := fmt.Sprintf("%q", value)
	forms := []string{
		value, string(asJSON[1 : len(asJSON)-1]), asGo[1 : len(asGo)-1],
		url.QueryEscape(value), url.PathEscape(value), (&url.URL{Path: value}).EscapedPath(),
	}
	for line := range strings.Lines(value) {
		forms = append(forms, strings.TrimSpace(line))
	}
	return forms
}
