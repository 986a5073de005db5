package sources

import "github.com/wf/wf/sources/internal/python"

// PythonAuthoring returns the text of wf_authoring.py, for a project's editor
// and type checker. A worker never reads such a copy.
func PythonAuthoring() string { return python.Authoring() }
