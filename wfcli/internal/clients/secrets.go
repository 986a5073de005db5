package clients

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/internal/lazy"
	"github.com/wf/wf/wfcli/internal/object"
)

var (
	// secretName matches the name of a variable, header or flag whose value is likely a secret.
	secretName = lazy.Regexp(`(?i)token|secret|passw|passphrase|credential|cookie|authorization|signature|apikey` +
		`|(^|[^a-z])(key|pass|pwd|pat|auth|dsn|jwt|session)s?($|[^a-z])`)
	// secretPart matches inside a value that holds a secret among other things.
	secretPart = lazy.Regexp(`(?i)://[^/\s]*:[^/\s]*@` +
		`|(token|secret|password|pwd|key|authorization)"?\s*[=:]\s*[^\s$]` +
		`|bearer\s+[^\s$]`)
	// longWord looks like a key if it has a digit too.
	longWord = lazy.Regexp(`[A-Za-z0-9]{20,}`)
	// filePath needs a dot, which a key in base64 that starts with a slash doesn't have.
	filePath = lazy.Regexp(`^(~|\.\.?|[A-Za-z]:)?[/\\].*\.`)
)

// moveSecrets puts the values under the given key in an auth record of the kind, "env" or
// "headers". Those with a variable in them stay in the transport, where it is expanded.
func (e *entry) moveSecrets(key, kind string, transport fields) error {
	given := e.take(key)
	if given != nil && given[0] != '{' {
		return fmt.Errorf("%q must be an object", key)
	}
	moved := fields{}
	kept := fields{}
	plain := []string{} // These are the moved names whose values are no secret.
	for _, member := range object.Parse(given) {
		if string(member.Value) == "null" {
			continue
		}
		text, ok := scalarText(member.Value)
		if !ok {
			return fmt.Errorf("%q in %q must be a string", member.Name, key)
		}
		setting, err := e.translate(text)
		if err != nil {
			return err
		}
		if hasVariable(setting) {
			kept[member.Name] = setting
			continue
		}
		value := unescapeVariables(setting) // Nothing is expanded in a record.
		moved[member.Name] = value
		if !isSecret(member.Name, value) {
			plain = append(plain, member.Name)
		}
	}
	if len(kept) > 0 {
		transport[kind] = kept
	}
	if len(moved) > 0 {
		e.RecordID = e.ID + ".imported"
		e.Record = fields{"kind": kind, kind: moved, "plain": plain}
		e.Source["auth"] = fields{"kind": "record", "id": e.RecordID}
	}
	return nil
}

// isSecret decides only what is hidden in results, where to hide a region or a
// directory would corrupt data. All of a record is encrypted.
func isSecret(name, value string) bool {
	isNamedAsSecret := secretName().MatchString(name) && !filePath().MatchString(value)
	return isNamedAsSecret || holdsSecret(value)
}

// holdsSecret goes by the text alone.
func holdsSecret(text string) bool {
	if secretPart().MatchString(text) {
		return true
	}
	hasDigit := func(word string) bool { return strings.ContainsAny(word, "0123456789") }
	return slices.ContainsFunc(longWord().FindAllString(text, -1), hasDigit)
}

// warnOfSecrets adds a note if one of the words, which stay in the source's settings, seems to be a secret.
func (e *entry) warnOfSecrets(words []string) {
	for i, word := range words {
		if strings.Contains(word, "${") { // wf or the program expands it.
			continue
		}
		if holdsSecret(word) || (i > 0 && isSecretFlagValue(words[i-1], word)) {
			e.note("an argument or the address seems to hold a secret, which is stored as written; " +
				"use ${VAR} there to keep it out of the store")
			return
		}
	}
}

// isSecretFlagValue reports whether two words in a row are like "--api-key abc".
func isSecretFlagValue(flag, word string) bool {
	return strings.HasPrefix(flag, "-") && !strings.HasPrefix(word, "-") && isSecret(flag, word)
}
