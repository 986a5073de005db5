package admit

import (
	"slices"
	"strings"
	"unicode"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// maxTitleBytes bounds a title. A longer one is cut.
const maxTitleBytes = 200

// headScope is the expr.Scope of a workflow's head. Both values have their defaults.
type headScope struct{ input, vars any }

func (s headScope) Variable(name string) (any, bool) {
	switch name {
	case "input":
		return s.input, true
	case workflow.VarsVariable:
		return s.vars, s.vars != nil
	}
	return nil, false
}

func (s headScope) Member(name, key string) (any, bool) {
	whole, _ := s.Variable(name)
	object, _ := whole.(map[string]any)
	v, ok := object[key]
	return v, ok
}

// evalHead evaluates a template of the workflow's head.
func (a *Admitter) evalHead(template *expr.Template, scope headScope) (any, error) {
	start := a.Driver.WithRules(journal.Start{})
	limits := machine.LimitsOf(&start)
	return template.Eval(scope, expr.Limits{Cost: limits.Cost, Bytes: limits.ValueBytes, Version: limits.Language})
}

// giveTitle sets a new run's title. A name is no reason to lose a run, so a template that fails gives only a warning.
func (a *Admitter) giveTitle(run *record.Run, start *journal.Start, template *expr.Template, scope headScope) {
	if template == nil {
		return
	}
	title, err := a.evalHead(template, scope)
	if err != nil {
		warning := diag.Warning(journal.CodeExpression, template.Path, "the run has no title: %v", err)
		start.Warnings = append(slices.Clip(start.Warnings), warning)
		return
	}
	if title != nil {
		run.Title = oneLine(value.Text(title))
	}
}

// oneLine makes text fit for a list, a terminal or a mail's subject. Each stretch
// of spaces and control characters becomes one space.
func oneLine(text string) string {
	isBlank := func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}
	var line []byte
	for field := range strings.FieldsFuncSeq(text, isBlank) {
		if len(line) > maxTitleBytes {
			break
		}
		if len(line) > 0 {
			line = append(line, ' ')
		}
		line = append(line, field...)
	}
	return value.Preview(line, maxTitleBytes)
}
