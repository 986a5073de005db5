package console

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/wf/wf/core"
)

const (
	// tokenCookie holds a fixed token.
	tokenCookie = "wf_console"
	// visitorHeader holds the id of the visitor whom the page shows. Another tab can change the
	// cookie at any time, and a request must not then be made in the other person's name.
	visitorHeader = "Wf-Visitor"
	// maxTokenBytes keeps the cookie within the 4,096 bytes that browsers store.
	maxTokenBytes = 2048
)

// visitor is who sent a request. One who may do nothing has the zero role.
type visitor struct {
	core.Principal
	signedIn bool
}

// id tells visitors apart, in characters that a header can hold. It is no secret, and grants nothing.
func (v visitor) id() string {
	return v.Role.String() + ":" + url.QueryEscape(v.Name)
}

// visitorOf needs no stored session: the cookie holds the token itself, so every
// node knows it, and a token that leaves the config ends its sessions.
func (c *console) visitorOf(r *http.Request) visitor {
	for _, cookie := range r.CookiesNamed(tokenCookie) {
		token, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // A damaged cookie gives no known token.
		if who, known := c.lookup(string(token)); known {
			return visitor{Principal: who, signedIn: true}
		}
	}
	if c.OIDC != nil {
		if who, err := c.OIDC.Identify(r.Context(), cookieValue(r, accessCookie)); err == nil {
			return visitor{Principal: who, signedIn: true}
		}
	}
	return c.anonymous(r)
}

// anonymous returns the visitor who has not signed in.
func (c *console) anonymous(r *http.Request) visitor {
	if c.NeedsToken {
		return visitor{}
	}
	return visitor{Principal: core.PrincipalOf(r.Context())}
}

func (c *console) lookup(token string) (core.Principal, bool) {
	if token == "" || len(token) > maxTokenBytes || c.Lookup == nil {
		return core.Principal{}, false
	}
	return c.Lookup(token)
}

func (c *console) serveSession(w http.ResponseWriter, r *http.Request) {
	switch r.Method {
	case http.MethodGet:
		who := c.visitorOf(r)
		if !who.signedIn {
			who = c.renew(w, r)
		}
		c.writeVisitor(w, who)
	case http.MethodPost:
		c.signIn(w, r)
	case http.MethodDelete:
		c.revoke(r)
		c.dropCookies(w, r, accessCookie, refreshCookie)
		c.expireCookie(w, r, tokenCookie)
		c.writeVisitor(w, c.anonymous(r))
	default:
		refuseMethod(w, "GET, POST, DELETE")
	}
}

func (c *console) signIn(w http.ResponseWriter, r *http.Request) {
	var given struct{ Token string }
	body := http.MaxBytesReader(w, r.Body, 8*maxTokenBytes) // JSON may escape every byte of a token.
	if err := json.NewDecoder(body).Decode(&given); err != nil {
		http.Error(w, `the body must be {"token": "…"}: `+err.Error(), http.StatusBadRequest)
		return
	}
	token := strings.TrimSpace(given.Token)
	who, known := c.lookup(token)
	if !known {
		http.Error(w, "this server knows no such token", http.StatusUnauthorized)
		return
	}
	c.dropCookies(w, r, accessCookie, refreshCookie)
	http.SetCookie(w, c.cookie(r, tokenCookie, base64.RawURLEncoding.EncodeToString([]byte(token))))
	c.writeVisitor(w, visitor{Principal: who, signedIn: true})
}

// cookie returns a cookie that lasts until the browser is closed.
func (c *console) cookie(r *http.Request, name, value string) *http.Cookie {
	path := url.URL{Path: "/" + strings.TrimPrefix(c.Base, "/")}
	return &http.Cookie{
		Name:     name,
		Value:    value,
		Path:     path.EscapedPath(),
		HttpOnly: true,
		SameSite: http.SameSiteStrictMode,
		Secure:   usesHTTPS(r),
	}
}

// dropCookies ends those of the cookies that the browser has sent.
func (c *console) dropCookies(w http.ResponseWriter, r *http.Request, names ...string) {
	for _, name := range names {
		if cookieValue(r, name) != "" {
			c.expireCookie(w, r, name)
		}
	}
}

func (c *console) expireCookie(w http.ResponseWriter, r *http.Request, name string) {
	expired := c.cookie(r, name, "")
	expired.MaxAge = -1
	http.SetCookie(w, expired)
}

// cookieValue returns "" if the request has no such cookie.
func cookieValue(r *http.Request, name string) string {
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// usesHTTPS reports whether the browser's own connection has TLS. Behind a proxy
// that ends TLS, the browser's Origin, or for a GET its Referer, shows it even if the proxy adds no header.
func usesHTTPS(r *http.Request) bool {
	if r.TLS != nil {
		return true
	}
	return strings.HasPrefix(r.Header.Get("Origin"), "https://") ||
		strings.HasPrefix(r.Referer(), "https://") ||
		strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https")
}

func (c *console) writeVisitor(w http.ResponseWriter, who visitor) {
	reply := map[string]any{
		"visitor":      who.id(),
		"name":         who.Name,
		"role":         who.Role.String(),
		"signed_in":    who.signedIn,
		"has_provider": c.hasProvider(),
		"operations":   allowedTo(who.Role),
		// A browser can't ask before it sends a file, and may miss a refusal that comes meanwhile.
		"max_file_bytes": c.Transfers.MaxBytes,
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply) // A caller who left has nobody to tell.
}
