package expr

import (
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
)

// maxFixRounds bounds the rounds of edits on one string, where each may uncover the next mistake.
const maxFixRounds = 5

// Fix returns the patch that fixes all the errors of a string, or nil if there is no clear one.
func (t *Template) Fix(env Env) []diag.PatchOp {
	text, _ := t.Source.(string)
	if fixed, ok := Fixed(text, env); ok && fixed != text {
		return t.Replace(fixed)
	}
	return nil
}

// Fixed applies the clear edits to a string, and reports whether it is then free of errors.
func Fixed(text string, env Env) (string, bool) {
	for range maxFixRounds {
		parts, syntaxErrors := split(text, "")
		edited, wasValid := editParts(parts, env)
		if wasValid && len(syntaxErrors) == 0 {
			return text, true
		}
		if edited == text {
			break
		}
		text = edited
	}
	return text, false
}

// fixWarnings returns the patch that applies the edits of a string's warnings.
// It returns nil if none applies, or if the string has errors too.
func (t *Template) fixWarnings(env Env) []diag.PatchOp {
	edited, wasValid := editParts(t.Parts, env)
	if !wasValid || edited == t.Source {
		return nil
	}
	return t.Replace(edited)
}

// editParts returns a string after one round of edits, and whether it was free of errors before.
func editParts(parts []Part, env Env) (edited string, wasValid bool) {
	var text strings.Builder
	wasValid = true
	for _, part := range parts {
		piece, ok := part.edited(env)
		text.WriteString(piece)
		wasValid = wasValid && ok
	}
	return text.String(), wasValid
}

func (p Part) edited(env Env) (text string, wasValid bool) {
	if p.Expr == nil {
		return escapeText(p.Text), true
	}
	if !p.Expr.Parses() {
		return rewriteHabits(p.Text), false
	}
	y := &typer{env: env}
	y.expression(p.Expr)
	text = p.Text
	for _, problem := range y.problems {
		text = problem.applyEdit(text)
	}
	return text, !slices.ContainsFunc(y.problems, (*problem).isError)
}

// applyEdit leaves the text as it is if the edit matches more places than have
// the problem, since it would then change one that is right.
func (p *problem) applyEdit(text string) string {
	if p.edit == nil || len(p.edit.find.FindAllStringIndex(text, -1)) > p.times {
		return text
	}
	return p.edit.find.ReplaceAllString(text, p.edit.replace)
}

// escapeText returns a part of plain text as it was written. split ends a part after each "$${".
func escapeText(text string) string {
	if before, escaped := strings.CutSuffix(text, "${"); escaped {
		return before + "$${"
	}
	return text
}
