package auth

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/internal/linktoken"
	"github.com/wf/wf/sources/internal/settings"
)

const (
	// hiddenMark takes the place of a secret.
	hiddenMark = "[secret]"
	// minHiddenInOutput is the length of the shortest secret that is taken out of
	// a result. A shorter one would match by chance, and so corrupt data.
	minHiddenInOutput = 8
	// maxEarlierSecrets bounds the secrets of one source that are hidden after they were replaced.
	maxEarlierSecrets = 64
)

// hider takes one set of secrets out of what a source says. Nobody modifies one.
type hider struct {
	// secrets has the newest first.
	secrets []string
	// inMessage hides the secrets and the values of the settings' variables.
	inMessage func(string) string
	// inOutput hides only the longer secrets. It is nil if there are none.
	inOutput func(string) string
}

func newHider(sourceSettings json.RawMessage, secrets []string) *hider {
	forMessages := settings.Values(sourceSettings)
	forOutputs := map[string]string{}
	for _, secret := range secrets {
		inBase64 := base64.RawStdEncoding.EncodeToString([]byte(secret))
		for _, form := range []string{secret, inBase64} {
			forMessages[form] = hiddenMark
			if len(secret) >= minHiddenInOutput {
				forOutputs[form] = hiddenMark
			}
		}
	}
	h := &hider{secrets: secrets, inMessage: settings.Replacer(forMessages, settings.MinHidden)}
	if len(forOutputs) > 0 {
		h.inOutput = settings.Replacer(forOutputs, minHiddenInOutput)
	}
	return h
}

// addSecrets hides the secrets from now on. The latest earlier ones stay hidden,
// since a session or a child may still have them.
func (a *Access) addSecrets(secrets []string) {
	a.hiderMu.Lock()
	defer a.hiderMu.Unlock()
	earlier := slices.Clone(a.hider.Load().secrets)
	earlier = slices.DeleteFunc(earlier, func(secret string) bool { return slices.Contains(secrets, secret) })
	earlier = earlier[:min(len(earlier), maxEarlierSecrets)]
	a.hider.Store(newHider(a.settings, slices.Concat(secrets, earlier)))
}

// Hide takes out of a message or a log line every secret that the source has
// used, the value of each ${VAR} in its settings, and the token of any approval link.
func (a *Access) Hide(text string) string { return linktoken.Hide(a.hider.Load().inMessage(text)) }

// HideData is Hide for the JSON that comes with a failure.
func (a *Access) HideData(value json.RawMessage) json.RawMessage { return hideJSON(value, a.Hide) }

// HideOutput takes the secrets out of a result, and leaves every other byte as it is.
func (a *Access) HideOutput(value json.RawMessage) json.RawMessage {
	hide := a.hider.Load().inOutput
	if hide == nil {
		return value
	}
	// Without escapes, each string reads as it is written, so one search of the whole can spare the parsing.
	if readsAsWritten := !bytes.ContainsRune(value, '\\') && utf8.Valid(value); readsAsWritten {
		if text := string(value); hide(text) == text {
			return value
		}
	}
	return hideJSON(value, hide)
}

// HideSecrets is HideOutput for a text.
func (a *Access) HideSecrets(text string) string {
	if hide := a.hider.Load().inOutput; hide != nil {
		return hide(text)
	}
	return text
}

// annotations are the keys of a contract whose values constrain nothing.
var annotations = []string{"description", "title", "default", "example", "examples"}

// HideInContracts is HideOutput for capabilities' contracts. From their annotations it also takes the values of the
// settings' variables. Elsewhere such a value may be a name or a member of an enum, which the check must see.
func (a *Access) HideInContracts(contracts json.RawMessage) json.RawMessage {
	isAnnotation := func(at jsontext.Pointer) bool {
		isKeyword := slices.Contains(annotations, at.LastToken()) && at.Parent().LastToken() != "properties"
		return isKeyword || at.Parent().LastToken() == "examples"
	}
	return hideJSONAt(a.HideOutput(contracts), a.Hide, func(d *jsontext.Decoder) bool {
		kind, length := d.StackIndex(d.StackDepth())
		isKey := kind == '{' && length%2 == 1
		return !isKey && isAnnotation(d.StackPointer())
	})
}

// hideJSON applies hide to each string, key and number, and copies the bytes
// between them. It looks at strings as they read, however they are escaped. If
// nothing is hidden, it returns value itself.
func hideJSON(value []byte, hide func(string) string) []byte {
	return hideJSONAt(value, hide, func(*jsontext.Decoder) bool { return true })
}

// hideJSONAt is hideJSON for some tokens. Before it hides one, it asks chosen, with the decoder that has just read it.
func hideJSONAt(value []byte, hide func(string) string, chosen func(*jsontext.Decoder) bool) []byte {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value),
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var out []byte
	copied := 0 // out stands for value[:copied].
	for {
		previousEnd := int(decoder.InputOffset())
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		hidden, changed := hideToken(token, hide)
		if !changed || !chosen(decoder) {
			continue
		}
		start := previousEnd + bytes.IndexFunc(value[previousEnd:], startsToken)
		out = append(out, value[copied:start]...)
		out, _ = jsontext.AppendQuote(out, hidden)
		copied = int(decoder.InputOffset())
	}
	if out == nil {
		return value
	}
	return append(out, value[copied:]...)
}

// hideToken returns the string that replaces a token, if one must. A number is
// replaced only if all of it is a secret.
func hideToken(token jsontext.Token, hide func(string) string) (hidden string, changed bool) {
	switch token.Kind() {
	case '"':
		text := token.String()
		hidden = hide(text)
		return hidden, hidden != text
	case '0':
		hidden = hide(token.String())
		return hidden, hidden == hiddenMark
	}
	return "", false
}

// startsToken is false for the white space and the separators between JSON tokens.
func startsToken(r rune) bool { return !strings.ContainsRune(" \t\r\n,:", r) }
