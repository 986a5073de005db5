package python

// Authoring returns the source code of the module that nodes import.
func Authoring() string { return modules()["wf_authoring"] }
