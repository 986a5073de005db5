package workflow

import "github.com/wf/wf/core/internal/expr"

// The templates of a document's head are evaluated before a run exists, and so see only its input and vars.

var titleKey = key{
	name:    "title",
	doc:     `A template of the input that names each run, such as "Order ${input.order}". Runs can be found by it.`,
	form:    formField{label: "Title of a run", hint: "Names each run in lists and approvals. It can read the inputs.", control: templateControl, isCommon: true},
	schema:  stringSchema,
	aliases: []string{"run-name", "run_name"},
}

// textTemplate reads a template that must be written as a string. It returns nil for an absent key or a wrong value.
func (o *object) textTemplate(name string) *expr.Template {
	if _, isString := typed[string](o, name, "a string"); !isString {
		return nil
	}
	return o.template(name)
}
