package wfcli

import (
	"context"
	"crypto/tls"
	"errors"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/rpcfront"
)

// reportSetupError gives a script the same JSON for a bad file or config as for a refused call.
func (s *session) reportSetupError(err error) error {
	if _, isUsage := errors.AsType[*usageError](err); isUsage {
		return err
	}
	e := *diag.AsError(err)
	e.Message = err.Error() // This keeps what was wrapped around the diag.Error.
	return s.printError(&e)
}

// reportCallError prints the error of a call. That error stays in the chain of the result, for the exit status.
func (s *session) reportCallError(result callResult) error {
	err := result.err
	if result.signalled && errors.Is(err, context.Canceled) {
		err = diag.Errorf(diag.Unavailable, "stopped before the reply came; the operation may still take effect")
	}
	e := *diag.AsError(err)
	e.Message += hintFor(err, result.token)
	return errors.Join(s.printError(&e), err)
}

// hintFor returns a clause to append to an error's message, or "". It adds what
// only the command line can know about a server's absence or refusal.
func hintFor(err error, sent tokenKind) string {
	if errors.Is(err, rpcfront.ErrUnreachable) {
		if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			return "; to trust your own authority, name its certificate in $SSL_CERT_FILE"
		}
		return "; start it with 'wf serve', or work without one: --local"
	}
	// An operation's refusal always has a next action. One at the HTTP level has
	// none, and rpcfront's message for it already says what to do.
	e := diag.AsError(err)
	refusedByOperation := e.Code == diag.Forbidden && len(e.NextActions) > 0
	if !refusedByOperation {
		return ""
	}
	switch sent {
	case noToken:
		return "; set $WF_TOKEN to a token that has the role"
	case loginToken:
		return "; wf sent the token of 'wf login'"
	case userToken:
		return "; wf sent the token in $WF_TOKEN"
	}
	return "" // An admin has every role, so no other token would help.
}
