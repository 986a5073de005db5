package auth

import (
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/sources/internal/settings"
)

// secrets returns what must not be shown. Some of the strings may be empty.
func (r Record) secrets() []string {
	_, password, _ := strings.Cut(r.Token, ":") // A token may be user:password.
	found := []string{r.Token, password, r.ClientSecret, r.RefreshToken}
	if r.Kind == kindBasic {
		found = append(found, r.basicSecrets()...)
	}
	if r.ClientSecret != "" {
		found = append(found, r.ClientID+":"+r.ClientSecret) // It is sent by HTTP Basic.
	}
	for _, name := range r.names() {
		if slices.Contains(r.Plain, name) {
			continue
		}
		value := strings.TrimSpace(r.Headers[name] + r.Env[name]) // A record has only one of the two.
		found = append(found, value)
		found = append(found, secretParts(name, value)...)
	}
	return found
}

// basicSecrets returns the secrets of a basic record. Many APIs take their key as the user, with
// an empty password or a filler such as "x". The user is then a secret too.
func (r Record) basicSecrets() []string {
	found := []string{r.User + ":" + r.Password, r.Password}
	if len(r.Password) < settings.MinHidden {
		found = append(found, r.User)
	}
	return found
}

// secretParts returns the parts of a header or a variable that may come back
// alone: the token of "Bearer token", the password in a URL, and each cookie's value.
func secretParts(name, value string) []string {
	var parts []string
	if words := strings.Fields(value); len(words) == 2 {
		parts = append(parts, words[1])
	}
	if u, err := url.Parse(value); err == nil {
		password, _ := u.User.Password()
		parts = append(parts, password)
	}
	if strings.EqualFold(name, "Cookie") {
		for cookie := range strings.SplitSeq(value, ";") {
			_, cookieValue, _ := strings.Cut(cookie, "=")
			parts = append(parts, cookieValue)
		}
	}
	return parts
}
