package settings

import "github.com/wf/wf/core/diag"

// Problem returns one mistake in a source's settings. The key may be a path, such as "options/stream".
func Problem(key, format string, args ...any) []diag.Diagnostic {
	return []diag.Diagnostic{diag.Problem(diag.InvalidConfig, "/"+key, format, args...)}
}
