package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/wfcli/internal/object"
)

// The reasons for which a patch is refused.
var (
	errShared   = errors.New("the value is shared through a YAML anchor")
	errComments = errors.New("it would remove a comment")
	errLayout   = errors.New("it would change other parts of the file")
)

// Apply returns a file with a patch applied, all of it or none. The file keeps its encoding, its
// line ends, its comments and its quoting, except where a new value can't be written in the old quotes.
// The error says, for a user, why the patch can't be applied in that way.
func Apply(name string, data []byte, patch []diag.PatchOp) ([]byte, error) {
	format := encodingOf(data)
	text, err := format.NewDecoder().Bytes(data)
	if err != nil {
		return nil, err
	}
	for _, op := range patch {
		text, err = applyOne(name, text, op)
		if err != nil {
			return nil, err
		}
	}
	return format.NewEncoder().Bytes(text)
}

// splice replaces a span of the text.
type splice struct {
	span
	text string
}

// proposal is one way to write a change. Its splices are in the order of the text.
type proposal []splice

// applyTo returns nil if the splices overlap.
func (p proposal) applyTo(text []byte) []byte {
	var edited []byte
	copied := 0
	for _, s := range p {
		if s.start < copied || s.end < s.start {
			return nil
		}
		edited = append(edited, text[copied:s.start]...)
		edited = append(edited, s.text...)
		copied = s.end
	}
	return append(edited, text[copied:]...)
}

func applyOne(name string, text []byte, op diag.PatchOp) ([]byte, error) {
	before, err := jsonfile.ToJSON(name, text)
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.DecodePatch(object.Encode([]diag.PatchOp{op}))
	if err != nil {
		return nil, err
	}
	wanted, err := patch.Apply(before)
	if err != nil {
		return nil, fmt.Errorf("it doesn't fit the file: %w", err)
	}
	d, err := parse(name, text)
	if err != nil {
		return nil, err
	}
	isRename := jsontext.Pointer(op.From).Parent() == jsontext.Pointer(op.Path).Parent()
	if op.Op == "move" && !isRename {
		return d.move(name, op, object.At(before, op.From))
	}
	proposals, err := d.propose(op, before)
	if err != nil {
		return nil, err
	}
	for _, p := range proposals {
		edited := p.applyTo(text)
		if after, err := jsonfile.ToJSON(name, edited); err == nil && isSameValue(after, wanted) {
			return edited, nil
		}
	}
	return nil, errLayout
}

// move takes a member into another object.
func (d *document) move(name string, op diag.PatchOp, value json.RawMessage) ([]byte, error) {
	if moved := d.find(jsontext.Pointer(op.From)); moved != nil && d.hasComment(moved) {
		return nil, errComments
	}
	if value == nil {
		value = json.RawMessage("null")
	}
	added, err := applyOne(name, d.text, diag.PatchOp{Op: "add", Path: op.Path, Value: value})
	if err != nil {
		return nil, err
	}
	return applyOne(name, added, diag.PatchOp{Op: "remove", Path: op.From})
}

// isSameValue ignores the order of keys, and how strings are escaped.
func isSameValue(a, b []byte) bool {
	canonical := func(data []byte) []byte {
		value := jsontext.Value(slices.Clone(data))
		_ = value.Format(jsontext.ReorderRawObjects(true)) // What is no JSON stays as it is.
		return value
	}
	return bytes.Equal(canonical(a), canonical(b))
}
