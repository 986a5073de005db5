package auth

import (
	"errors"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// Problem returns an error of Resolve or Check as a diagnostic: auth_missing,
// or source_unavailable for trouble that may pass.
func Problem(err error) diag.Diagnostic {
	if coded, ok := errors.AsType[*diag.Error](err); ok && len(coded.Diagnostics) > 0 {
		return coded.Diagnostics[0]
	}
	return diag.Problem(diag.SourceUnavailable, "", "%v", err)
}

// Unsent returns an error of Resolve as the result of a call.
func Unsent(err error) capability.Result {
	return capability.Failed(capability.Unsent, Problem(err).Code, "%v", err)
}

// missingError is for a credential that somebody must provide or fix.
func missingError(format string, args ...any) *diag.Error {
	return errorOf(diag.Problem(diag.AuthMissing, "/auth", format, args...))
}

// temporaryError is for trouble that may pass by itself.
func temporaryError(format string, args ...any) *diag.Error {
	return errorOf(diag.Problem(diag.SourceUnavailable, "/auth", format, args...))
}

func errorOf(problem diag.Diagnostic) *diag.Error {
	return &diag.Error{Code: diag.Unavailable, Message: problem.Message, Diagnostics: []diag.Diagnostic{problem}}
}
