package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/harness"
)

// tortureOrderClients is how many of the clients run tortureOrder.
const tortureOrderClients = 3

// tortureOrder makes four effects, fails, and undoes them.
const tortureOrder = `{"name": "order",
	"input_schema": {"type": "object", "required": ["tag"], "properties": {"tag": {"type": "string"}}},
	"steps": [
		{"id": "pay", "use": "fx.effect", "input": {"value": "${input.tag} pay"},
			"undo": {"use": "fx.effect", "input": {"value": "${steps.pay.value} undone", "ms": 4}}},
		{"id": "each", "foreach": [0, 1, 2], "concurrency": 2, "steps": [
			{"id": "item", "use": "fx.effect", "input": {"value": "${input.tag} ${item}", "ms": 2},
				"undo": {"use": "fx.effect", "input": {"value": "${steps.item.value} undone", "ms": 4}}}]},
		{"id": "ship", "fail": "no"}]}`

// orderOnce sees one order to its end. Half of the orders are cancelled with undo, before or during their undos.
func (x *torturer) orderOnce(tag string) error {
	run, err := x.insist("run.start", harness.Params{"deployment": "order.default", "input": harness.Params{"tag": tag}, "idempotency_key": tag, "wait_seconds": 0})
	id := run.At("id")
	if err == nil && rand.N(2) == 0 {
		err = x.cancelSoon(id)
	}
	answered := map[string]bool{}
	for deadline := time.Now().Add(5 * time.Minute); err == nil && time.Now().Before(deadline); {
		run, err = x.insist("run.inspect", harness.Params{"id": id, "wait_seconds": 5})
		if err == nil && run.At("ended_at").Data != nil {
			return x.judgeOrder(tag, run)
		}
		if err == nil {
			err = x.answer(run, answered)
		}
	}
	return fmt.Errorf("the order %s did not end: %s: %w", tag, run, err)
}

func (x *torturer) cancelSoon(id harness.Value) error {
	if _, err := x.insist("run.inspect", harness.Params{"id": id, "wait_seconds": rand.Float64() / 20}); err != nil {
		return err
	}
	_, err := x.insist("run.cancel", harness.Params{"id": id, "undo": true})
	if err != nil && diag.AsError(err).Code == diag.Conflict {
		return nil // The run has failed first.
	}
	return err
}

// judgeOrder expects an undo for each effect and for nothing else. The log of effects shows any repeat.
func (x *torturer) judgeOrder(tag string, run harness.Value) error {
	made := 0
	for _, name := range []string{"pay", "0", "1", "2"} {
		effect := tag + " " + name
		if x.happened(effect) != x.happened(effect+" undone") {
			return fmt.Errorf("only one of the effect %q and its undo has happened: %s", effect, run)
		}
		if x.happened(effect) {
			made++
			x.count("undos")
		}
	}
	undone := run.At("undone").List()
	if len(undone) != made || made > 0 && undone[made-1].String() != "pay" {
		return fmt.Errorf("the order %s has made %d effects: %s", tag, made, run)
	}
	x.count(run.At("status").String())
	return nil
}
