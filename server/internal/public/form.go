package public

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/validate"
)

// formView is a Form with what it holds. Its exported fields are for page.html.
type formView struct {
	// Root is a group without a frame, or the one field of a value that is no object.
	Root    *field
	Buttons []Button
	// Mistakes are those that belong to no one field.
	Mistakes []string

	// Discard is the button that was pressed, if it could also be sent without the form's value.
	Discard *Button

	Version string
	// HasChanged says that another version was filled in. Leftovers are its entries that have no field in this one.
	HasChanged bool
	Leftovers  []*fact

	form  Form
	index int
	seen  fieldsByPath
}

// newFormView fills in what was sent, or the form's defaults if that is nil. Index is the form's place on its page.
func newFormView(form Form, index int, sent *entries) *formView {
	root := rootShape(form.Schema)
	at := place{
		name:          strconv.Itoa(index),
		label:         "Answer",
		required:      true,
		sent:          sent,
		initial:       decode(form.Defaults),
		keysAreSorted: form.KeysAreSorted,
	}
	view := &formView{Root: newField(root, at), Version: versionOf(form), form: form, index: index, seen: fieldsByPath{}}
	if root.choices == nil && (root.kind == "object" || root.allowsAnything()) {
		view.Root.Control = groupControl
		view.Root.Needed = true
	}
	view.Root.Fields = slices.DeleteFunc(view.Root.Fields, func(f *field) bool { return slices.Contains(form.Omit, f.key) })
	for _, button := range form.Buttons {
		button.Label = cmp.Or(button.Label, verbs[button.Name], InWords(button.Name))
		view.Buttons = append(view.Buttons, button)
	}
	for _, f := range view.Root.Fields {
		f.placeInnerFields()
	}
	if sent != nil {
		view.noteChange(sent)
	}
	return view
}

// read returns the form's value. If that has mistakes, it notes them all, and returns nil.
func (v *formView) read() json.RawMessage {
	value := json.RawMessage(encode(v.Root.read("", v.seen), ""))
	rules, _ := validate.New(v.form.Schema) // Its other rules hold even if one is malformed.
	for _, problem := range rules.Diagnostics(value) {
		// Each field knows whether it is needed. Only Submit can judge the whole, to which it adds defaults and omitted fields.
		isOfWhole := problem.Path == "" && v.Root.Control == groupControl
		isKnownToField := problem.Code == diag.MissingInput && v.seen[v.holderPath(problem.Path)].Control != jsonControl
		if !isKnownToField && !isOfWhole {
			v.blame(problem.Path, problem.Message)
		}
	}
	if v.HasMistakes() {
		return nil
	}
	return value
}

// holderPath returns the path of the innermost field that holds a path.
func (v *formView) holderPath(path string) string {
	for path != "" && v.seen[path] == nil {
		path = string(jsontext.Pointer(path).Parent())
	}
	return path
}

// blame shows a message at the innermost field that holds a path, unless that has a mistake already.
func (v *formView) blame(path, message string) {
	holder := v.holderPath(path)
	f := v.seen[holder]
	switch {
	case f == v.Root && f.Control == groupControl:
		v.Mistakes = append(v.Mistakes, sentence(message))
	case f.Control == jsonControl && holder != path:
		f.Mistake = cmp.Or(f.Mistake, sentence("at "+path[len(holder):]+": "+message))
	default:
		f.Mistake = cmp.Or(f.Mistake, f.mistakeInWords(message))
	}
}

// HasMistakes reports whether the form or any of its fields has one.
func (v *formView) HasMistakes() bool { return len(v.Mistakes) > 0 || len(v.WrongFields()) > 0 }

// WrongFields returns the fields that have a mistake, from the top of the page down.
func (v *formView) WrongFields() []*field {
	var wrong []*field
	for f := range v.Root.all {
		if f.Mistake != "" {
			wrong = append(wrong, f)
		}
	}
	return wrong
}
