package auth

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/internal/weburl"
	"github.com/wf/wf/sources/internal/web"
)

// The kinds of Record.
const (
	kindBearer  = "bearer"
	kindHeaders = "headers"
	kindEnv     = "env"
	kindBasic   = "basic"
	kindOAuth   = "oauth_refresh_token"
	// kindOAuthClient gets its tokens with the client's own secret, and no user's consent.
	kindOAuthClient = "oauth_client_credentials"
)

const (
	// maxIDBytes allows for a source's id with a suffix.
	maxIDBytes     = 160
	maxRecordBytes = 256 << 10
)

// keysOf has the keys of each kind of record, but for "kind".
var keysOf = map[string][]string{
	kindBearer:      {"token"},
	kindHeaders:     {"headers", "plain"},
	kindEnv:         {"env", "plain"},
	kindOAuth:       {"token_url", "client_id", "client_secret", "refresh_token", "scopes", "resource"},
	kindOAuthClient: {"token_url", "client_id", "client_secret", "scopes", "audience", "resource"},
	kindBasic:       {"user", "password"},
}

// Record is a stored credential, as a user writes it. Its Kind says which of the
// other fields it has: see keysOf.
type Record struct {
	Kind    string            `json:"kind"`
	Token   string            `json:"token,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// Plain names the headers or variables that are no secrets, and so are not hidden.
	Plain []string `json:"plain,omitempty"`

	User     string `json:"user,omitempty"`
	Password string `json:"password,omitempty"`

	TokenURL     string   `json:"token_url,omitempty"`
	ClientID     string   `json:"client_id,omitempty"`
	ClientSecret string   `json:"client_secret,omitempty"`
	RefreshToken string   `json:"refresh_token,omitempty"`
	Scopes       []string `json:"scopes,omitempty"`
	Resource     string   `json:"resource,omitempty"`
	Audience     string   `json:"audience,omitempty"`
}

// fetchesTokens reports whether the record's access tokens come from its TokenURL.
func (r Record) fetchesTokens() bool { return r.Kind == kindOAuth || r.Kind == kindOAuthClient }

// content is what is encrypted and stored. An OAuth record keeps its access token in Token.
type content struct {
	Record
	// Stamp changes when a user sets the record, and not when its token is refreshed.
	Stamp string `json:"stamp"`
	// RenewAt is shortly before the access token expires; zero if that is unknown.
	RenewAt time.Time `json:"renew_at,omitzero"`
	// FromLogin says that the token comes from a login at known endpoints.
	FromLogin bool `json:"from_login,omitempty"`
}

// CheckID refuses what can't be a record's id. Its error doesn't repeat the id,
// which may be a secret in the wrong place.
func CheckID(id string) error {
	forbidden := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }
	if id == "" || len(id) > maxIDBytes || strings.ContainsFunc(id, forbidden) {
		return fmt.Errorf(`an auth record needs an "id" of 1 to %d bytes, without spaces`, maxIDBytes)
	}
	return nil
}

// Parse reads and checks a record. Its error repeats no value, and no name that may be one.
func Parse(raw json.RawMessage) (Record, error) {
	if len(raw) > maxRecordBytes {
		return Record{}, diag.Errorf(diag.TooLarge, "a record may have at most %d bytes", maxRecordBytes)
	}
	r, err := decodeRecord(raw)
	if err != nil {
		return Record{}, err
	}
	for _, text := range []*string{&r.Token, &r.TokenURL, &r.ClientID, &r.ClientSecret, &r.RefreshToken} {
		*text = strings.TrimSpace(*text)
	}
	if err := r.check(); err != nil {
		return Record{}, err
	}
	return r, nil
}

// decodeRecord decodes one key at a time and words its own errors, since a
// decoder's would quote the input.
func decodeRecord(raw json.RawMessage) (Record, error) {
	var fields map[string]json.RawMessage
	err := json.Unmarshal(raw, &fields)
	if err != nil || !jsontext.Value(raw).IsValid() { // IsValid also refuses a repeated key.
		return Record{}, errors.New(`it must be a JSON object, such as {"kind": "bearer", "token": "…"}`)
	}
	var r Record
	_ = json.Unmarshal(fields["kind"], &r.Kind) // A kind that is no string counts as absent.
	keys, ok := keysOf[r.Kind]
	if !ok {
		kinds := slices.Sorted(maps.Keys(keysOf))
		return Record{}, fmt.Errorf(`its "kind" must be one of %s`, strings.Join(kinds, ", "))
	}
	delete(fields, "kind")
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(keys, key) {
			return Record{}, fmt.Errorf("it has an unknown key; those of the kind %s are %s",
				r.Kind, strings.Join(keys, ", "))
		}
		if problems := jsonfile.Decode(objectOf(key, fields[key]), &r); problems != nil {
			return Record{}, fmt.Errorf("%q must be %s", key, shapeOf(key))
		}
	}
	return r, nil
}

// shapeOf says what the value of a record's key must be.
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
	if err := r.checkRequired(); err != nil {
		return err
	}
	if r.fetchesTokens() && !weburl.IsSecure(r.TokenURL) {
		return errors.New(`it needs a "token_url" that starts with https://, or with http:// on a loopback address`)
	}
	if strings.Contains(r.User, ":") || strings.ContainsFunc(r.User+r.Password, unicode.IsControl) {
		return errors.New(`its "user" must have no colon, and neither that nor its "password" a control character`)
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

// checkRequired checks that the record has what its kind needs.
func (r Record) checkRequired() error {
	switch r.Kind {
	case kindBearer:
		if r.Token == "" || !web.IsHeader("Authorization", r.Token) {
			return errors.New(`it needs a "token", on one line`)
		}
	case kindHeaders, kindEnv:
		if len(r.names()) == 0 {
			return fmt.Errorf("it needs %q, with at least one entry", r.Kind)
		}
	case kindOAuth:
		if r.ClientID == "" || r.RefreshToken == "" {
			return errors.New(`it needs a "client_id" and a "refresh_token"`)
		}
	case kindOAuthClient:
		if r.ClientID == "" || r.ClientSecret == "" {
			return errors.New(`it needs a "client_id" and a "client_secret"`)
		}
	case kindBasic:
		if r.User == "" && r.Password == "" {
			return errors.New(`it needs a "user" and a "password", of which one may be empty`)
		}
	}
	return nil
}

// names returns those of the record's headers or variables, sorted.
func (r Record) names() []string {
	return append(slices.Sorted(maps.Keys(r.Headers)), slices.Sorted(maps.Keys(r.Env))...)
}
