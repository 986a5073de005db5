package auth

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/sources/internal/settings"
)

const (
	hiddenMark = "[secret]"
	// minInOutput is the length of the shortest secret that is taken out of a
	// result. A shorter one would match by chance, and so corrupt data.
	minInOutput = 8
	// maxRemembered bounds the secrets of one source that are hidden after they were replaced.
	maxRemembered = 64
)

// hider takes one set of secrets out of what a source says.
type hider struct {
	secrets []string
	text    func(string) string
	// output is nil if there is nothing to hide in one.
	output func(string) string
}

// newHider hides the values of the settings' variables too, but only in text.
func newHider(raw json.RawMessage, secrets []string) *hider {
	all, long := settings.Values(raw), map[string]string{}
	for _, secret := range secrets {
		for _, form := range []string{secret, base64.RawStdEncoding.EncodeToString([]byte(secret))} {
			all[form] = hiddenMark
			if len(secret) >= minInOutput {
				long[form] = hiddenMark
			}
		}
	}
	h := &hider{secrets: secrets, text: settings.Replacer(all, settings.MinHidden)}
	if len(long) > 0 {
		h.output = settings.Replacer(long, minInOutput)
	}
	return h
}

// remember makes the secrets hidden from now on, beside the latest earlier ones.
func (a *Access) remember(secrets []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	earlier := slices.DeleteFunc(slices.Clone(a.hider.Load().secrets), func(s string) bool { return slices.Contains(secrets, s) })
	a.hider.Store(newHider(a.settings, slices.Concat(secrets, earlier[:min(len(earlier), maxRemembered)])))
}

// Hide takes out of a message or a log line every secret that the source has
// used, and the value of each ${VAR} in its settings.
func (a *Access) Hide(text string) string { return a.hider.Load().text(text) }

// HideOutput takes the secrets out of a result, and leaves every other byte as it is.
func (a *Access) HideOutput(value json.RawMessage) json.RawMessage {
	if hide := a.hider.Load().output; hide != nil {
		return hideJSON(value, hide)
	}
	return value
}

// HideSecrets is HideOutput for a text.
func (a *Access) HideSecrets(text string) string {
	if hide := a.hider.Load().output; hide != nil {
		return hide(text)
	}
	return text
}

// HideData is Hide for the JSON that comes with a failure.
func (a *Access) HideData(value json.RawMessage) json.RawMessage { return hideJSON(value, a.Hide) }

// hideJSON looks at strings as they read, however they are escaped. A number
// that is a secret becomes a string.
func hideJSON(value []byte, hide func(string) string) []byte {
	var out []byte
	copied := 0
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for {
		from := int(decoder.InputOffset())
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		if token.Kind() != '"' && token.Kind() != '0' {
			continue
		}
		text := token.String()
		if hidden := hide(text); hidden != text && (token.Kind() == '"' || hidden == hiddenMark) {
			from += bytes.IndexFunc(value[from:], func(r rune) bool { return !strings.ContainsRune(" \t\r\n,:", r) })
			out, _ = jsontext.AppendQuote(append(out, value[copied:from]...), hidden)
			copied = int(decoder.InputOffset())
		}
	}
	if out == nil {
		return value
	}
	return append(out, value[copied:]...)
}
