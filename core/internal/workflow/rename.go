package workflow

import (
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/value"
)

// Renaming is what gives some steps new ids.
type Renaming struct {
	// Patch has only "replace" operations, so it moves nothing.
	Patch []diag.PatchOp `json:"patch"`
	// Unsure has the JSON Pointer of each string that may still name an old id. It has an
	// expression that doesn't parse, or one that computes an id, as steps[name] does.
	Unsure []string `json:"unsure,omitzero"`
}

// RenameSteps takes the decoded document from which w was parsed, and the new names.
// Of a field, it changes only what reads it. The document may have mistakes. An error is a *diag.Error.
func (w *Workflow) RenameSteps(doc any, names expr.NewNames) (Renaming, error) {
	if err := w.checkNewIDs(names.Steps); err != nil {
		return Renaming{}, err
	}
	if err := w.checkNewFields(names.Fields); err != nil {
		return Renaming{}, err
	}
	r := renamer{doc: doc, names: names, seen: map[string]bool{}}
	for _, s := range w.Steps {
		r.renameID(s.Path+"/id", s.ID)
		for _, route := range s.Routes {
			r.renameID(route.Path, route.Target)
		}
		for _, each := range s.Cases {
			r.renameID(each.Jump.Path, each.Jump.Target)
		}
		for _, t := range s.Templates {
			t.Walk(r.renameInText)
		}
	}
	if w.Body.Output != nil {
		w.Body.Output.Walk(r.renameInText)
	}
	return r.Renaming, nil
}

func (w *Workflow) checkNewIDs(ids map[string]string) error {
	var taken []string
	for _, old := range value.Keys(ids) {
		id := ids[old]
		_, isFreed := ids[id]
		switch s := w.ByID[old]; {
		case s == nil || s.Block.IsUndo:
			return w.unknownStep(old)
		case !isID(id):
			return diag.Errorf(diag.InvalidParams, "%q won't do: %s", id, idRule)
		case (w.ByID[id] != nil && !isFreed) || slices.Contains(taken, id):
			return diag.Errorf(diag.InvalidParams, "another step has the id %q", id)
		}
		taken = append(taken, id)
	}
	return nil
}

func (w *Workflow) checkNewFields(fields map[string]map[string]string) error {
	for _, id := range value.Keys(fields) {
		if w.ByID[id] == nil {
			return w.unknownStep(id)
		}
		for _, old := range value.Keys(fields[id]) {
			if name := fields[id][old]; !isID(name) {
				return diag.Errorf(diag.InvalidParams, "%q won't do, since a field's new name must be like an id: %s", name, idRule)
			}
		}
	}
	return nil
}

func (w *Workflow) unknownStep(id string) error {
	return diag.Errorf(diag.InvalidParams, "there is no step %q%s", id, diag.Hint(id, value.Keys(w.ByID)))
}

type renamer struct {
	Renaming
	doc   any
	names expr.NewNames
	// seen has the paths that have been replaced, since the parser may read one value twice.
	seen map[string]bool
}

func (r *renamer) renameID(path, old string) {
	if id, isRenamed := r.names.Steps[old]; isRenamed {
		r.replace(path, old, id)
	}
}

func (r *renamer) renameInText(t *expr.Template) {
	if t.Parts == nil {
		return
	}
	text, sure := t.Rename(r.names)
	if !sure {
		r.Unsure = append(r.Unsure, t.Path)
	}
	r.replace(t.Path, t.Source.(string), text)
}

func (r *renamer) replace(path, old, text string) {
	if old == text || r.seen[path] {
		return
	}
	r.seen[path] = true
	// After a misspelt key, the parser's path may be one that the document lacks.
	if written, _ := value.At(r.doc, path); written != old {
		r.Unsure = append(r.Unsure, path)
		return
	}
	r.Patch = append(r.Patch, Put("replace", path, text)...)
}
