package auth

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/sources/internal/web"
)

const (
	kindBearer  = "bearer"
	kindHeaders = "headers"
	kindEnv     = "env"
	kindOAuth   = "oauth_refresh_token"

	// maxIDBytes has room for a source's id with a suffix.
	maxIDBytes     = 160
	maxRecordBytes = 256 << 10
)

// keysOf has the keys of each kind of record, but for "kind".
var keysOf = map[string][]string{
	kindBearer:  {"token"},
	kindHeaders: {"headers", "plain"},
	kindEnv:     {"env", "plain"},
	kindOAuth:   {"token_url", "client_id", "client_secret", "refresh_token", "scopes", "resource"},
}

// Record is a stored credential, as a user writes it.
type Record struct {
	Kind    string            `json:"kind"`
	Token   string            `json:"token,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// Plain names the headers or variables that are no secrets, and so are not hidden.
	Plain []string `json:"plain,omitempty"`

	TokenURL     string   `json:"token_url,omitempty"`
	ClientID     string   `json:"client_id,omitempty"`
	ClientSecret string   `json:"client_secret,omitempty"`
	RefreshToken string   `json:"refresh_token,omitempty"`
	Scopes       []string `json:"scopes,omitempty"`
	Resource     string   `json:"resource,omitempty"`
}

// content is what is sealed. An OAuth record keeps its access token in Token.
type content struct {
	Record
	// Stamp changes when a user sets the record, and not when its token is refreshed.
	Stamp string `json:"stamp"`
	// RenewAt is shortly before the access token expires; zero if that is unknown.
	RenewAt time.Time `json:"renew_at,omitzero"`
}

// CheckID refuses what can't be a record's id. It doesn't repeat it: it may be a secret in the wrong place.
func CheckID(id string) error {
	if id == "" || len(id) > maxIDBytes || strings.ContainsFunc(id, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }) {
		return fmt.Errorf(`an auth record needs an "id" of 1 to %d bytes, without spaces`, maxIDBytes)
	}
	return nil
}

// Parse reads a record. Its error repeats no value, and no name that may be one.
func Parse(raw json.RawMessage) (r Record, err error) {
	var given map[string]json.RawMessage
	if len(raw) > maxRecordBytes {
		return r, diag.Errorf(diag.TooLarge, "a record may have at most %d bytes", maxRecordBytes)
	}
	if !jsontext.Value(raw).IsValid() || json.Unmarshal(raw, &given) != nil {
		return r, errors.New(`it must be a JSON object, such as {"kind": "bearer", "token": "…"}`)
	}
	_ = json.Unmarshal(given["kind"], &r.Kind)
	keys, ok := keysOf[r.Kind]
	if !ok {
		return r, fmt.Errorf(`its "kind" must be one of %s`, strings.Join(slices.Sorted(maps.Keys(keysOf)), ", "))
	}
	delete(given, "kind")
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(keys, key) {
			return r, fmt.Errorf("it has an unknown key; those of the kind %s are %s", r.Kind, strings.Join(keys, ", "))
		}
		if one, _ := json.Marshal(map[string]json.RawMessage{key: given[key]}); jsonfile.Decode(one, &r) != nil {
			return r, fmt.Errorf("%q must be %s", key, shapeOf(key))
		}
	}
	for _, text := range []*string{&r.Token, &r.TokenURL, &r.ClientID, &r.ClientSecret, &r.RefreshToken} {
		*text = strings.TrimSpace(*text)
	}
	return r, r.check()
}

func shapeOf(key string) string {
	switch key {
	case "headers", "env":
		return "an object of strings"
	case "plain", "scopes":
		return "a list of strings"
	}
	return "a string"
}

func (r Record) check() error {
	switch {
	case r.Kind == kindBearer && (r.Token == "" || !web.IsHeader("Authorization", r.Token)):
		return errors.New(`it needs a "token", on one line`)
	case r.Kind == kindHeaders && len(r.Headers) == 0, r.Kind == kindEnv && len(r.Env) == 0:
		return fmt.Errorf("it needs %q, with at least one entry", r.Kind)
	case r.Kind == kindOAuth && (r.ClientID == "" || r.RefreshToken == ""):
		return errors.New(`it needs a "client_id" and a "refresh_token"`)
	case r.Kind == kindOAuth && !isPrivate(r.TokenURL):
		return errors.New(`it needs a "token_url" that starts with https://, or with http:// on a loopback address`)
	}
	for name, value := range r.Headers {
		if !web.IsHeader(name, strings.TrimSpace(value)) {
			return errors.New(`each key of "headers" must be the name of a header, and each value one line`)
		}
	}
	for name, value := range r.Env {
		if !isVariable(name) || strings.ContainsRune(value, 0) {
			return errors.New(`a name in "env" must not be empty or have "=", and nothing may have a NUL`)
		}
	}
	for _, name := range r.Plain {
		if !slices.Contains(r.names(), name) {
			return fmt.Errorf(`"plain" may only list keys of %q`, r.Kind)
		}
	}
	return nil
}

// isPrivate reports whether what is sent to the address can't be read on the way.
func isPrivate(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost")
}

// names are those of the record's headers or variables.
func (r Record) names() []string {
	return append(slices.Sorted(maps.Keys(r.Headers)), slices.Sorted(maps.Keys(r.Env))...)
}

// secrets returns what must not be shown, with the parts that come back alone:
// the token of "Bearer token", a cookie's value, the password of a URL or of user:password.
func (r Record) secrets() []string {
	_, password, _ := strings.Cut(r.Token, ":")
	found := []string{r.Token, password, r.ClientSecret, r.RefreshToken}
	for _, name := range r.names() {
		if slices.Contains(r.Plain, name) {
			continue
		}
		value := strings.TrimSpace(r.Headers[name] + r.Env[name])
		found = append(found, value)
		if words := strings.Fields(value); len(words) == 2 {
			found = append(found, words[1])
		}
		if u, err := url.Parse(value); err == nil {
			password, _ := u.User.Password()
			found = append(found, password)
		}
		if strings.EqualFold(name, "Cookie") {
			for cookie := range strings.SplitSeq(value, ";") {
				_, text, _ := strings.Cut(cookie, "=")
				found = append(found, text)
			}
		}
	}
	return found
}
