package core

func capOperations() []Operation {
	return []Operation{
		operation("cap.list", Viewer, reads,
			"Find capabilities, best match first, with signatures to write steps from.", (*WorkflowApi).listCapabilities),
		operation("cap.inspect", Viewer, reads,
			"Show whole schemas, where a signature isn't enough.", (*WorkflowApi).inspectCapability),
		operation("cap.call", Author, writes,
			"Call a capability once, for real. The call is recorded for from_calls.", (*WorkflowApi).callCapability),
		operation("cap.result", Author, reads,
			"Show a cap_call of the last day again, or a part of its output.", (*WorkflowApi).showCallResult),
	}
}

// byName names a capability.
type byName struct {
	Name   string `json:"name" wf:"positional" jsonschema:"As cap_list gives it"`
	Source string `json:"source,omitzero" jsonschema:"Only if two sources give the name"`
}

// briefly lets a caller that pays for each byte ask for less.
type briefly struct {
	Brief bool `json:"brief,omitzero" jsonschema:"Default over MCP"`
}

type capItem struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Signature   string `json:"signature"`
	// Fields has what the input's schema says of its fields, in a brief reply that lacks that schema.
	Fields map[string]string `json:"fields,omitzero"`
}
