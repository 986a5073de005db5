package core_test

import (
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// failIfAsked fails a run whose input has "fail".
const failIfAsked = `{"id": "f", "if": "${has(input.fail)}", "fail": "no"}`

func TestARerunNeverUndoesTheWorkOfACompletedRun(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		first := h.run(`{"name": "w", "steps": [`+undoable("charge")+`,
			{"id": "g", "steps": [`+undoable("pack")+`, `+undoable("ship")+`], "undo": {"use": "t.act"}}, `+failIfAsked+`]}`, `{}`).text("/id")
		const kept = `["g", "g.pack", "charge"]`
		second := h.do("run.rerun", object{"id": first, "from_step": "ship", "input": object{"fail": true}, "confirm": true}).
			is("/undone", `["g.ship"]`).is("/not_undone", kept).text("/id")
		h.do("run.inspect", object{"id": second}).says("/next_actions/1/why", "the steps that were undone run again")
		third := h.do("run.rerun", object{"id": second, "confirm": true}).is("/undone", `["g.ship"]`).is("/not_undone", kept).text("/id")
		h.do("run.rerun", object{"id": third, "from_step": "charge", "confirm": true}).is("/undone", `["g", "charge"]`).is("/not_undone", `null`)
	})
}

func TestAResultIsFinalOnceAnyRunHasCompletedWithIt(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
		first := h.run(`{"name": "w", "steps": [`+undoable("charge")+`, {"id": "ask", "interrupt": {}}, `+failIfAsked+`]}`, `{}`).text("/id")
		finish := func(rerun object) reply {
			return h.do("run.resume", object{"id": h.do("run.rerun", rerun).text("/id")})
		}
		h.do("run.cancel", object{"id": first})
		finish(object{"id": first}).is("/status", `"completed"`)
		failed := finish(object{"id": first, "input": object{"fail": true}}).is("/undone", `null`).is("/not_undone", `["charge"]`)

		// A new charge is not the completed run's, so the run that copies it undoes it.
		anew := h.do("run.rerun", object{"id": failed.text("/id"), "from_step": "charge", "confirm": true}).text("/id")
		h.do("run.cancel", object{"id": anew})
		finish(object{"id": anew}).is("/undone", `["charge"]`)
	})
}

func TestARerunAsksFirstIfAnEffectUsedWhatWasUndone(t *testing.T) {
	invoice := func(from string) string {
		return `{"id": "invoice", "use": "t.act", "input": {"value": "${` + from + `}"}}`
	}
	charge := undoable("charge") + ", "
	const bill = `{"id": "s", "workflow": "bill", "input": `
	for name, c := range map[string]struct{ steps, stale string }{
		"directly":             {charge + invoice("steps.charge.value"), "invoice"},
		"through a step":       {charge + `{"id": "g", "steps": [{"id": "v", "value": "${steps.charge.value}"}]}, ` + invoice("steps.g"), "invoice"},
		"through state":        {undoable("charge", `"set": {"n": "${steps.charge.value}"}`) + ", " + invoice("state.n"), "invoice"},
		"through an item":      {charge + `{"id": "e", "foreach": ["${steps.charge.value}"], "steps": [` + invoice("item") + `]}`, "e[0].invoice"},
		"through an input":     {charge + bill + `{"id": "${steps.charge.value}"}}`, "s.invoice"},
		"through an output":    {`{"id": "s", "workflow": "pay", "input": {}}, ` + invoice("steps.s.value"), "invoice"},
		"not by another field": {charge + bill + `{"id": 1, "other": "${steps.charge.value}"}}`, ""},
		"not by a condition":   {charge + `{"id": "invoice", "if": "${steps.charge.value != 1}", "use": "t.act"}`, ""},
		"not in another item": {`{"id": "e", "foreach": [0, 1], "on_error": "continue", "steps": [{"id": "g", "next": {"error": "$end"}, "steps": [
			{"id": "charge", "use": "t.act", "input": {"value": 1}, "undo": {"if": "${item == 0}", "use": "t.act"}},
			{"id": "bad", "if": "${item == 0}", "fail": "no"}, ` + invoice("steps.charge.value") + `]}]}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
				h.publish(`{"name": "bill", "steps": [` + invoice("input.id") + `]}`)
				h.publish(`{"name": "pay", "steps": [` + undoable("charge") + `]}`)
				rerun := object{"id": h.run(`{"name": "w", "steps": [`+c.steps+`, `+undoFail+`]}`, `{}`).text("/id")}
				if c.stale != "" {
					h.refused("run.rerun", rerun, diag.ConfirmationRequired, "their results: "+c.stale+"; and leave the earlier effects")
					h.do("run.rerun_many", object{"deployment": "w.default", "confirm": true}).is("/done", `0`).is("/skipped/0/code", `"confirmation_required"`)
					rerun["confirm"] = true
				}
				stepsFailed(h.do("run.rerun", rerun), "failed at f")
			})
		})
	}
}

func TestAnUndoWhoseFailureIsIgnoredIsNotDone(t *testing.T) {
	const refund = `"use": "t.act", "input": {"fail": "down"}`
	for name, undo := range map[string]string{
		"a call":  refund + `, "next": {"error": "$end"}`,
		"a block": `"steps": [{"id": "r", ` + refund + `, "next": {"error": "$end"}}]`,
		"an item": `"foreach": [0], "on_error": "continue", "steps": [{"id": "r", ` + refund + `}]`,
	} {
		t.Run(name, func(t *testing.T) {
			stepsTest(t, core.Limits{}, func(t *testing.T, h *host, _ *goSource) {
				run := h.run(`{"name": "w", "steps": [{"id": "charge", "use": "t.act", "undo": {`+undo+`}}, `+undoFail+`]}`, `{}`)
				run.is("/status", `"failed"`).is("/undone", `null`).is("/not_undone", `["charge"]`)
				h.refused("run.rerun", object{"id": run.text("/id")}, diag.ConfirmationRequired, ": charge;")
				if strings.Contains(undo, `"id": "r"`) {
					h.refused("run.rerun", object{"id": run.text("/id"), "from_step": "r"}, diag.InvalidParams, `give "charge"`)
				}
				h.refused("run.rerun", object{"id": run.text("/id"), "from_step": "charge.undo"}, diag.InvalidParams, `give "charge"`)
			})
		})
	}
}
