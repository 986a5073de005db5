package capability

// A "code" step is a call to a source that a catalog has and doesn't list, so that no workflow can name it.
const (
	// CodeSource is that source's id. No other source can have it, because of the space.
	CodeSource = "wf code"
	// RunCode takes {"code", "input"}, and gives what the code returns.
	RunCode = "run"
	// CheckCode takes {"code"}, and only compiles it. A mistake is the failure code_syntax, with {"line"} as its data.
	CheckCode = "check"
)
