package journal

// Trace places a run in a distributed trace. No replay depends on it, so it needs no feature.
type Trace struct {
	// ID and Parent are hexadecimal. Parent is the span of the run's caller, and is empty if the run begins the trace.
	ID     string `json:"id"`
	Parent string `json:"parent,omitzero"`
	// State is the caller's tracestate.
	State string `json:"state,omitzero"`
	// Unsampled says that the run exports no span. Its calls still pass the trace on.
	Unsampled bool `json:"unsampled,omitzero"`
}

// ExportedID returns the id under which the run's spans can be found, or "" if it has none. It takes a nil Trace.
func (t *Trace) ExportedID() string {
	if t == nil || t.Unsampled {
		return ""
	}
	return t.ID
}
