package auth

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/wf/wf/sources/internal/web"
)

// Credential is what a source presents. Callers share one, so nobody may modify it.
type Credential struct {
	// Token is set if the credential is a single token and the setting doesn't
	// say where it goes. A source may put it elsewhere in place of using Header.
	Token string
	// IsOAuth says that the token is a client's own or that of an HTTP API's login, and so is no API key.
	// That of another refresh token goes wherever an API key would.
	IsOAuth bool
	// User and Password are those of a basic record. For the use Password, they
	// may also come from a token of the form user:password.
	User     string
	Password string
	// Header is for the use HTTP. A Token is in it as "Authorization: Bearer", and
	// a User and a Password as "Authorization: Basic".
	Header http.Header
	// Env is for the use Program.
	Env map[string]string

	// stamp and token are those of the record that the credential was made from.
	stamp string
	token string
}

// credential turns a record into what the source presents.
func (a *Access) credential(from *snapshot) (*Credential, error) {
	if from.err != nil {
		return nil, from.err
	}
	if last := a.last.Load(); last != nil && last.madeFrom(from) {
		return last, nil
	}
	a.addSecrets(from.secrets())
	c := &Credential{
		IsOAuth:  from.Kind == kindOAuthClient || from.FromLogin,
		User:     from.User,
		Password: from.Password,
		Header:   http.Header{},
		Env:      from.Env,
		stamp:    from.Stamp,
		token:    from.Token,
	}
	for name, value := range from.Headers {
		c.Header.Set(name, strings.TrimSpace(value))
	}
	if a.setting != nil {
		if err := a.adapt(c, from.Kind); err != nil {
			return nil, err
		}
	}
	a.last.Store(c)
	return c, nil
}

func (c *Credential) madeFrom(record *snapshot) bool {
	return c.stamp == record.Stamp && c.token == record.Token
}

// adapt puts a token where the source's use needs it. It refuses a kind of record that doesn't suit that use.
func (a *Access) adapt(c *Credential, kind string) error {
	if a.use == Password {
		return a.takePassword(c, kind)
	}
	switch kind {
	case kindEnv:
		if a.use == HTTP {
			return missingError("%s has variables, which only a program can use; "+
				"an HTTP server needs a token or headers", a.describe())
		}
		return nil
	case kindHeaders:
		if a.use == Program {
			return missingError("%s has headers, which only an HTTP server can use; "+
				"a program needs variables or a token", a.describe())
		}
		return nil
	case kindBasic:
		if a.use == Program {
			return missingError("%s has a user and a password, which only a server can use; "+
				"a program needs variables or a token", a.describe())
		}
		encoded := base64.StdEncoding.EncodeToString([]byte(c.User + ":" + c.Password))
		c.Header.Set(cmp.Or(a.setting.Header, "Authorization"), "Basic "+encoded)
		return nil
	}
	if a.use == Program {
		return a.putTokenInEnv(c)
	}
	return a.putTokenInHeader(c)
}

// takePassword takes a basic record, or a token of the form user:password.
func (a *Access) takePassword(c *Credential, kind string) error {
	if kind == kindBearer && strings.Contains(c.token, ":") {
		c.User, c.Password, _ = strings.Cut(c.token, ":")
	}
	if c.User == "" {
		return missingError(`%s has no user and password; `+
			`this source needs a record of the kind "basic", or a value of the form user:password`, a.describe())
	}
	a.addSecrets([]string{"\x00" + c.User + "\x00" + c.Password}) // SASL's PLAIN sends this, in base64.
	return nil
}

func (a *Access) putTokenInEnv(c *Credential) error {
	variable := cmp.Or(a.setting.As, a.setting.Name)
	if variable == "" {
		return missingError(`%s is a token, so "auth" needs "as": the variable in which the program expects it`,
			a.describe())
	}
	c.Env = map[string]string{variable: c.token}
	return nil
}

func (a *Access) putTokenInHeader(c *Credential) error {
	if !web.IsHeader("Authorization", c.token) {
		return missingError("%s has a line break or a control character", a.describe())
	}
	if a.setting.Header != "" {
		c.Header.Set(a.setting.Header, c.token)
		return nil
	}
	c.Token = c.token
	c.Header.Set("Authorization", "Bearer "+c.token)
	return nil
}
