package smtp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/mail"
	"net/netip"
	"strconv"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/settings"
)

// The values of the setting "tls".
const (
	// tlsUpgrade starts in plain text, and requires STARTTLS before anything else.
	tlsUpgrade = "starttls"
	// tlsImplicit speaks TLS from the first byte.
	tlsImplicit = "tls"
	tlsNone     = "none"
)

// defaultPorts has the usual port of each value of "tls".
var defaultPorts = map[string]int{tlsUpgrade: 587, tlsImplicit: 465, tlsNone: 25}

// tlsSetting is "tls" as it is written.
type tlsSetting string

// UnmarshalJSON takes any value, so that false is refused like a wrong word: with the right ones.
func (s *tlsSetting) UnmarshalJSON(data []byte) error {
	var word string
	if json.Unmarshal(data, &word) != nil {
		word = string(data)
	}
	*s = tlsSetting(word)
	return nil
}

// config is a source's settings as they are written, with ${VAR} not yet expanded.
type config struct {
	Host string     `json:"host"`
	Port *int       `json:"port"`
	TLS  tlsSetting `json:"tls"`
	From string     `json:"from"`

	hasAuth bool
}

// account is the settings with their variables expanded and their defaults filled in.
type account struct {
	host string
	port int
	tls  string
	from *mail.Address
}

func (a *account) address() string { return net.JoinHostPort(a.host, strconv.Itoa(a.port)) }

// check finds the problems that don't depend on the environment.
func (c config) check() []diag.Diagnostic {
	_, problems := c.resolve()
	var lasting []diag.Diagnostic
	for _, problem := range problems {
		written := map[string]string{"/host": c.Host, "/from": c.From}[problem.Path]
		if !strings.Contains(written, "${") {
			lasting = append(lasting, problem)
		}
	}
	return lasting
}

// resolve expands and checks the settings. The account is of use only if there is no problem.
func (c config) resolve() (*account, []diag.Diagnostic) {
	var problems []diag.Diagnostic
	report := func(key string, err error) {
		if err != nil {
			problems = append(problems, diag.Problem(diag.InvalidConfig, "/"+key, "%v", err))
		}
	}

	mode := cmp.Or(string(c.TLS), tlsUpgrade)
	port, isMode := defaultPorts[mode]
	if !isMode {
		report("tls", fmt.Errorf(`"tls" must be "starttls", "tls" or "none", not %q`, c.TLS))
	}
	if c.Port != nil {
		port = *c.Port
		if port < 1 || port > 65535 {
			report("port", fmt.Errorf(`"port" must be from 1 to 65535, not %d`, port))
		}
	}
	host, err := c.resolveHost()
	report("host", err)
	from, err := c.resolveFrom()
	report("from", err)
	return &account{host: host, port: port, tls: mode, from: from}, problems
}

func (c config) resolveHost() (string, error) {
	host, err := settings.Expand(c.Host)
	if err != nil {
		return "", err
	}
	ip, _ := netip.ParseAddr(host) // A name gives the zero address.
	isName := host != "" && !strings.ContainsAny(host, ":/@[] \t\r\n")
	if !isName && !ip.IsValid() {
		return "", fmt.Errorf(`"host" must be a name or an IP address, such as "smtp.example.com", `+
			`with no scheme or port, not %q`, c.Host)
	}
	isLocal := ip.IsLoopback() || host == "localhost"
	if c.hasAuth && c.TLS == tlsNone && !isLocal {
		return "", fmt.Errorf(`with "tls": "none", the password would travel to %q unencrypted; `+
			`use "starttls" or "tls", or remove "auth"`, c.Host)
	}
	return host, nil
}

func (c config) resolveFrom() (*mail.Address, error) {
	text, err := settings.Expand(c.From)
	if err != nil {
		return nil, err
	}
	from, err := parseAddress(text)
	if err != nil {
		return nil, fmt.Errorf(`"from" must be the sender: %q %w`, c.From, err)
	}
	return from, nil
}
