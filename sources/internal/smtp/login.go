package smtp

import (
	"errors"
	"fmt"
	"net/smtp"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
)

// login is an smtp.Auth for the mechanism PLAIN, or for LOGIN where a server has only that, as
// Microsoft's do. Both show the password, so the config allows them only in TLS or on this machine.
type login struct {
	user, password string
	// answers are those still to give to the server's prompts.
	answers []string
}

// Start chooses the mechanism.
func (l *login) Start(server *smtp.ServerInfo) (mechanism string, first []byte, err error) {
	offered := strings.Fields(strings.ToUpper(strings.Join(server.Auth, " ")))
	switch {
	case slices.Contains(offered, "PLAIN"):
		return "PLAIN", []byte("\x00" + l.user + "\x00" + l.password), nil
	case slices.Contains(offered, "LOGIN"):
		l.answers = []string{l.user, l.password}
		return "LOGIN", nil, nil
	case len(offered) == 0:
		return "", nil, &localError{code: diag.AuthMissing,
			message: `the mail server offers no login on this connection; check "tls", or remove "auth"`}
	}
	return "", nil, &localError{code: diag.AuthMissing,
		message: fmt.Sprintf("the mail server offers the logins %s, and wf has PLAIN and LOGIN", strings.Join(offered, ", "))}
}

// Next answers a prompt. Servers word those differently, so only their order counts.
func (l *login) Next(_ []byte, isPrompt bool) ([]byte, error) {
	if !isPrompt {
		return nil, nil
	}
	if len(l.answers) == 0 {
		return nil, errors.New("it asks for more than a user and a password")
	}
	answer := l.answers[0]
	l.answers = l.answers[1:]
	return []byte(answer), nil
}
