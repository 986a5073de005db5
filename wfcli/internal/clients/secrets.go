package clients

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/wf/wf/wfcli/internal/object"
)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

var (
	openCodeReference = pattern(`\{(env|file):([^}]+)\}`)
	otherReference    = pattern(`\$\{(env:)?([A-Za-z_]\w*)\}`)
	variableName      = pattern(`^[A-Za-z_]\w*$`)

	secretName = pattern(`(?i)token|secret|passw|passphrase|credential|cookie|authorization|signature|apikey|(^|[^a-z])(key|pass|pwd|pat|auth|dsn|jwt|session)s?($|[^a-z])`)
	// secretPart is in a value that holds a secret among other things.
	secretPart = pattern(`(?i)://[^/\s]*:[^/\s]*@|(token|secret|password|pwd|key|authorization)"?\s*[=:]\s*[^\s$]|bearer\s+[^\s$]`)
	longWord   = pattern(`[A-Za-z0-9]{20,}`)
	// filePath needs a dot, which a key in base64 that starts with a slash has not.
	filePath = pattern(`^(~|\.\.?|[A-Za-z]:)?[/\\].*\.`)
)

// moveSecrets puts the given key's values in a record of the kind. Those with a
// variable in them stay in the transport, where it is expanded.
func (e *entry) moveSecrets(key, kind string, transport fields) error {
	given := e.given.Get(key)
	if given != nil && given[0] != '{' {
		return fmt.Errorf("%q must be an object", key)
	}
	moved, kept, plain := fields{}, fields{}, []string{}
	for _, member := range object.Parse(given) {
		text, ok := scalar(member.Value)
		if string(member.Value) == "null" {
			continue
		} else if !ok {
			return fmt.Errorf("%q in %q must be a string", member.Name, key)
		}
		setting, variable, err := e.translate(text)
		if err != nil {
			return err
		} else if variable {
			kept[member.Name] = setting
			continue
		}
		value := strings.ReplaceAll(setting, "$${", "${")
		if moved[member.Name] = value; !isSecret(member.Name, value) {
			plain = append(plain, member.Name)
		}
	}
	if len(kept) > 0 {
		transport[kind] = kept
	}
	if len(moved) > 0 {
		e.RecordID, e.Record = e.ID+".imported", fields{"kind": kind, kind: moved, "plain": plain}
		e.Source["auth"] = fields{"kind": "record", "id": e.RecordID}
	}
	return nil
}

// isSecret decides only what is hidden in results, where to hide a region or a
// directory would corrupt data. All of a record is encrypted.
func isSecret(name, value string) bool {
	return !filePath().MatchString(value) && secretName().MatchString(name) || holdsSecret(value)
}

func holdsSecret(text string) bool {
	return secretPart().MatchString(text) ||
		slices.ContainsFunc(longWord().FindAllString(text, -1), func(word string) bool { return strings.ContainsAny(word, "0123456789") })
}

// warnOfSecrets looks at what stays in the source's settings.
func (e *entry) warnOfSecrets(words []string) {
	for i, word := range words {
		afterFlag := i > 0 && strings.HasPrefix(words[i-1], "-") && !strings.HasPrefix(word, "-") && isSecret(words[i-1], word)
		if (afterFlag || holdsSecret(word)) && !strings.Contains(word, "{env:") && !otherReference().MatchString(word) {
			e.Notes = append(e.Notes, "an argument or the address seems to hold a secret, which is stored as written; use ${VAR} there to keep it out of the store")
			return
		}
	}
}

// translate rewrites a client's text as a source's setting, and reports whether that has a variable.
func (e *entry) translate(text string) (setting string, variable bool, err error) {
	reference := otherReference()
	if e.openCode {
		reference = openCodeReference()
	}
	end := 0
	for _, at := range reference.FindAllStringSubmatchIndex(text, -1) {
		whole, name := text[at[0]:at[1]], text[at[4]:at[5]]
		setting, end = setting+literally(text[end:at[0]]), at[1]
		switch {
		case strings.HasPrefix(whole, "{file:"):
			content, failed := e.readFile(name)
			setting, err = setting+literally(content), cmp.Or(err, failed)
		case !variableName().MatchString(name):
			err = fmt.Errorf("%q can't be the name of a variable in wf", name)
		case whole == "${"+name+"}" && e.isChilds(name, text):
			setting += literally(whole)
		default:
			setting, variable = setting+"${"+name+"}", true
		}
	}
	return setting + literally(text[end:]), variable, err
}

// isChilds reports whether the entry itself defines a variable. Claude Desktop
// expands none, and programs such as mcp-remote do so from their own environment.
func (e *entry) isChilds(name, text string) bool {
	env := object.Parse(e.given.Get("env"))
	return env.Get(name) != nil && env.Text(name) != text
}

func literally(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// readFile does as OpenCode's {file:PATH}.
func (e *entry) readFile(name string) (string, error) {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, _ := os.UserHomeDir()
		name = filepath.Join(home, rest)
	} else if !filepath.IsAbs(name) {
		name = filepath.Join(e.dir, name)
	}
	content, err := os.ReadFile(name)
	return strings.TrimSpace(string(content)), err
}
