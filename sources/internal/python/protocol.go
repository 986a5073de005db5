package python

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/wf/wf/core/capability"
)

// This file has the lines of JSON that wf and a worker exchange over the worker's standard input
// and output. py/wf_worker.py is the other side. Both are in one binary, so they can change together.
//
// A call takes two exchanges: wf sends it, the worker says that it is ready, wf tells it to
// begin, and the worker answers. So wf knows for certain that a call has not begun, also when
// the worker is stuck or dead, and can't be asked.

// encodeSetup returns the first line that a worker reads. The worker imports the pinned files in
// place of those on disk.
func encodeSetup(c config, maxValueBytes int, pinned []moduleFile) ([]byte, error) {
	line, err := json.Marshal(map[string]any{
		"modules":         workerModules(),
		"root":            c.Path,
		"module":          c.Module,
		"registry":        c.Registry,
		"max_value_bytes": maxValueBytes,
		"pinned":          pinned,
	})
	if err != nil {
		return nil, err
	}
	return append(line, '\n'), nil
}

// request is a call, the word to begin one, or a cancellation. A worker never acts on one that wasn't written whole.
type request struct {
	// id is that of the call, or zero if no answer is expected.
	id   uint64
	text []byte
}

// callRequest returns a call as two lines. The input has a line of its own, so that the worker
// can parse it in the call's thread, and doesn't hold up other calls.
func callRequest(id uint64, call capability.Call, files *scratch) (request, error) {
	var text bytes.Buffer
	if err := json.NewEncoder(&text).Encode(map[string]any{"id": id, "function": call.Capability, "scratch": files}); err != nil {
		return request{}, err
	}
	input := call.Input
	if len(input) == 0 {
		input = json.RawMessage("{}")
	}
	if err := json.Compact(&text, input); err != nil {
		return request{}, err
	}
	text.WriteByte('\n')
	return request{id: id, text: text.Bytes()}, nil
}

func beginRequest(id uint64) request {
	return request{id: id, text: fmt.Appendf(nil, "{\"begin\":%d}\n", id)}
}

func cancelRequest(id uint64) request {
	return request{text: fmt.Appendf(nil, "{\"cancel\":%d}\n", id)}
}

// message is one line from a worker. It has File, or Loaded, or else it is about a call.
type message struct {
	// File is a module of the project that the worker has just read.
	File *moduleFile `json:"file"`
	// Loaded comes once, when the import is over.
	Loaded *importResult `json:"loaded"`

	ID uint64 `json:"id"`
	// Ready says that the call waits for a beginRequest.
	Ready bool `json:"ready"`
	// An answer has either an Error, or an Outcome and an Output.
	Error   *callError      `json:"error"`
	Outcome string          `json:"outcome"`
	Output  json.RawMessage `json:"output"`
	// Files are those of the Output: see scratch.results.
	Files map[string]localFile `json:"files"`
	// unsent marks an answer that wf makes itself, for a request that it could not write.
	unsent bool
}

// importResult is how a worker's import ended: with the functions that it serves, or with an Error.
type importResult struct {
	Capabilities []capability.Capability `json:"capabilities"`
	// LeftOut has a sentence for each function that can't be a capability.
	LeftOut []string `json:"left_out"`

	Error string `json:"error"`
	// Setting is the JSON Pointer of the setting that Error is about.
	Setting string `json:"setting"`
}

// callError is why a call failed. It has a Type and a Traceback only if the function raised an exception.
type callError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Type    string `json:"type"`
	// Traceback has a part for each frame and each message.
	Traceback []string `json:"traceback"`
}
