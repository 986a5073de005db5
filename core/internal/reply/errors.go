package reply

import (
	"context"
	"errors"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

// AsError returns err, which is not nil, as a caller gets it. An error of a
// store gets the code that matches it, and any other unknown error is internal.
func AsError(err error) *diag.Error {
	if known, ok := errors.AsType[*diag.Error](err); ok {
		return known
	}
	return diag.Errorf(codeOf(err), "%v", err)
}

func codeOf(err error) string {
	if _, ok := errors.AsType[*record.InUseError](err); ok {
		return diag.InUse
	}
	switch {
	case errors.Is(err, record.ErrNotFound):
		return diag.NotFound
	case errors.Is(err, record.ErrConflict):
		return diag.Conflict
	case errors.Is(err, record.ErrUnavailable):
		return diag.Unavailable
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return diag.Unavailable
	}
	return diag.Internal
}

// InUse refuses to delete something, such as "the source github", that the users need.
func InUse(what string, users []string) *diag.Error {
	return diag.Errorf(diag.InUse, "%s is in use by %s", what, strings.Join(users, ", "))
}
