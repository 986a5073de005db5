package journal

import "github.com/go-json-experiment/json/jsontext"

const (
	// MaxShown is the largest value, in bytes, that a reply shows unasked.
	// The journal leaves a larger one out too, if a replay can compute it.
	MaxShown = 16 << 10
	// PreviewBytes is how much is shown of a value that is left out.
	PreviewBytes = 200
)

// Item is one line of the trace: one attempt of a step.
type Item struct {
	// Step is the address, such as each[3].fetch#2.
	Step string `json:"step"`
	// Use names the capability that was called, with its concrete source.
	Use     string         `json:"use,omitzero"`
	Attempt int            `json:"attempt"`
	Input   jsontext.Value `json:"input,omitzero"`
	Outcome string         `json:"outcome"`
	Output  jsontext.Value `json:"output,omitzero"`
	Error   *Failure       `json:"error,omitzero"`
	Started Time           `json:"started"`
	// Jump is the "next" of the case that a switch took.
	Jump string `json:"jump,omitzero"`
	// Caused says that the entry's event ended the attempt. The output is then stored only in the event.
	Caused bool `json:"caused,omitzero"`
	// Copied says that a rerun took the result from the earlier run.
	Copied  bool       `json:"copied,omitzero"`
	Omitted []Omission `json:"omitted,omitzero"`
}

// Omission stands for a value that is left out for its size.
type Omission struct {
	// Path is a JSON Pointer to where the value would be.
	Path    string `json:"path"`
	Bytes   int    `json:"bytes"`
	Preview string `json:"preview"`
}
