package settings

import (
	"errors"
	"fmt"

	"github.com/wf/wf/core/diag"
)

// Problem returns one mistake in a source's settings. The key may be a path, such as "options/stream".
func Problem(key, format string, args ...any) []diag.Diagnostic {
	return []diag.Diagnostic{diag.Problem(diag.InvalidConfig, "/"+key, format, args...)}
}

// settingError is a failure that the user can fix by changing one setting.
type settingError struct {
	path    string
	message string
}

func (e *settingError) Error() string { return e.message }

// Errorf returns an error that the user can fix by changing one setting. The path is
// that setting's JSON Pointer, or "" for the source as a whole.
func Errorf(path, format string, args ...any) error {
	return &settingError{path: path, message: fmt.Sprintf(format, args...)}
}

// PathOf returns the path that [Errorf] has given to an error, and "" for any other error.
func PathOf(err error) string {
	if setting, ok := errors.AsType[*settingError](err); ok {
		return setting.path
	}
	return ""
}
