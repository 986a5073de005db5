package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/object"
)

// A store numbers an artifact's versions itself, so a sandbox can't have version 7 without the six before it.
// It saves that version as a workflow of its own, such as "child.version__7", and rewrites the steps that ask for it.

const versionMark = ".version__"

// name returns what a subworkflow is called in the sandbox.
func (r reference) name() string {
	if r.version == 0 {
		return r.workflow
	}
	return r.workflow + versionMark + strconv.Itoa(r.version)
}

// parseName is the inverse of reference.name.
func parseName(name string) reference {
	workflow, number, _ := strings.Cut(name, versionMark)
	version, err := strconv.Atoi(number)
	if err != nil {
		return reference{workflow: name}
	}
	return reference{workflow: workflow, version: version}
}

// hasVersionInName reports whether a fix would write a rewritten step into the user's file.
func hasVersionInName(op diag.PatchOp) bool { return bytes.Contains(op.Value, []byte(versionMark)) }

// dataKeys are the keys of a workflow or a step below which there are no steps.
var dataKeys = []string{"input", "output", "value", "set"}

// withVersionsInNames rewrites each step, at any depth, that asks for a version of a subworkflow.
func withVersionsInNames(value json.RawMessage) json.RawMessage {
	if !bytes.Contains(value, []byte(`"version"`)) || !bytes.Contains(value, []byte(`"workflow"`)) {
		return value
	}
	if jsontext.Value(value).Kind() == '[' {
		items := object.List(value)
		for i, item := range items {
			items[i] = withVersionsInNames(item)
		}
		return object.Encode(items)
	}
	members := object.Parse(value)
	if members == nil {
		return value
	}
	for i, m := range members {
		if !slices.Contains(dataKeys, m.Name) {
			members[i].Value = withVersionsInNames(m.Value)
		}
	}
	ref := reference{workflow: members.Text("workflow")}
	ref.version, _ = strconv.Atoi(string(members.Get("version"))) // The check reports what is no number.
	if ref.workflow != "" && ref.version > 0 {
		members = members.With("workflow", object.Encode(ref.name())).With("version", nil)
	}
	return members.JSON()
}

// findAdded returns the added workflow that a reference means, or nil. If a workflow
// has only one file, that is its version 1, as it is on a server that has never seen it.
func (s *Sandbox) findAdded(ref reference) *Workflow {
	files := s.workflows[ref.workflow]
	if len(files) == 0 {
		return nil
	}
	if ref.version == 0 {
		rank := func(w *Workflow) int { return cmp.Or(w.Version, math.MaxInt) }
		return slices.MaxFunc(files, func(a, b *Workflow) int { return cmp.Compare(rank(a), rank(b)) })
	}
	for _, w := range files {
		isFirst := ref.version == 1 && len(files) == 1 && w.Version == 0
		if w.Version == ref.version || isFirst {
			return w
		}
	}
	return nil
}
