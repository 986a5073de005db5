// Package settings expands the ${VAR}s in a source's settings, and hides their values.
package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// MinHidden is the length of the shortest value that is hidden. Replacing every
// "1" or "on" would garble a message, and give the value away all the same.
const MinHidden = 4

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

// Values maps the value of each variable that the settings refer to, to its ${VAR}.
func Values(raw json.RawMessage) map[string]string {
	values := map[string]string{}
	for _, name := range Variables(raw) {
		values[os.Getenv(name)] = "${" + name + "}"
	}
	return values
}

// Replacer returns a function that puts its stand-in in place of each value, in
// any spelling that has at least minLength bytes.
func Replacer(standIns map[string]string, minLength int) func(string) string {
	forms := map[string]string{}
	for value, standIn := range standIns {
		for _, form := range spellings(value) {
			if len(form) >= minLength {
				forms[form] = standIn
			}
		}
	}
	// Longest first, for one value may start with another.
	sorted := slices.SortedFunc(maps.Keys(forms), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var flat []string
	for _, form := range sorted {
		flat = append(flat, form, forms[form])
	}
	replacer := strings.NewReplacer(flat...)
	return func(text string) string {
		if !slices.ContainsFunc(sorted, func(form string) bool { return strings.Contains(text, form) }) {
			return text
		}
		return replacer.Replace(text)
	}
}

// spellings returns the ways in which a value comes back: as it is, quoted, in
// a URL, or line by line.
func spellings(value string) []string {
	asJSON, _ := json.Marshal(value)
	asGo := fmt.Sprintf("%q", value)
	var ascii strings.Builder // As Python writes JSON.
	for _, unit := range utf16.Encode([]rune(asGo[1 : len(asGo)-1])) {
		if unit < utf8.RuneSelf {
			ascii.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	forms := []string{
		value, string(asJSON[1 : len(asJSON)-1]), asGo[1 : len(asGo)-1], ascii.String(), strings.ReplaceAll(value, "/", `\/`),
		url.QueryEscape(value), url.PathEscape(value), (&url.URL{Path: value}).EscapedPath(),
	}
	for line := range strings.Lines(value) {
		forms = append(forms, strings.TrimSpace(line))
	}
	return forms
}
