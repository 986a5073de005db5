package core_test

import (
	"testing"

	"github.com/wf/wf/core/diag"
)

// In these workflows, s.hold fails in the first run.
const (
	chargeStep    = `{"id": "charge", "use": "s.send"}, `
	refundedOrder = chargeStep + `{"id": "ship", "use": "s.hold", "next": {"ok": "$end", "error": "refund"}},
		{"id": "refund", "use": "s.send"}, {"id": "stop", "fail": "not shipped"}`
)

func TestARefundedOrderIsNotShippedUnasked(t *testing.T) {
	r := crashSetUp(t)
	first := r.failed(`{"id": "look", "use": "s.read"}, {"id": "reserve", "use": "s.send"}, ` + refundedOrder)
	refusal := r.refused("run.rerun", object{"id": first}, diag.ConfirmationRequired, "reserve, charge, which refund may have undone")
	r.wantCalls("look reserve charge ship refund")

	offered := refusal.NextActions[0].Params
	if offered["from_step"] != "reserve" || offered["confirm"] != nil {
		t.Fatalf("the refusal offers %v", offered)
	}
	r.refused("run.rerun", offered, diag.ConfirmationRequired, "this would send again", "charge, refund, reserve")
	r.refused("run.rerun", object{"id": first, "from_step": "charge"}, diag.ConfirmationRequired, "results of reserve,", "send again")

	offered["confirm"] = true
	second := r.rerun(offered)
	r.next().finish()
	r.settled(second, "completed")
	r.wantCalls("look reserve charge ship refund  reserve charge ship")
	r.refused("run.rerun", object{"id": second}, diag.ConfirmationRequired, "this would send again") // Its own effects are not suspect.
}

func TestEveryRerunInAChainKnowsOfARefund(t *testing.T) {
	r := crashSetUp(t)
	first := r.failed(chargeStep + `{"id": "ship", "use": "s.hold"}`)
	r.deploy("w", refundedOrder)
	second := r.rerun(object{"id": first, "latest": true})
	r.next().fail()
	r.settled(second, "failed")
	for _, id := range []string{first, second} {
		r.refused("run.rerun", object{"id": id}, diag.ConfirmationRequired, "charge, which refund")
	}

	r.deploy("w", `{"id": "early", "fail": "no"}`)
	third := r.rerun(object{"id": second, "latest": true, "confirm": true})
	r.settled(third, "failed")
	r.deploy("w", refundedOrder)
	r.refused("run.rerun", object{"id": third, "latest": true}, diag.ConfirmationRequired, "charge, which refund")
}

func TestWhichStepsCountAsHandlers(t *testing.T) {
	const (
		ship       = `{"id": "ship", "use": "s.hold", "next": {"ok": "$end", "error": "h"}}, `
		shipOrGoOn = `{"id": "ship", "use": "s.hold", "next": {"error": "h"}}, `
		refund     = `{"id": "refund", "use": "s.send"}`
	)
	for name, c := range map[string]struct{ steps, handler string }{
		"in a block on the route": {chargeStep + ship + `{"id": "h", "steps": [` + refund + `]}`, "h.refund"},
		"later on the route":      {chargeStep + ship + `{"id": "h", "value": 1}, ` + refund, "refund"},
		"of a block that failed": {`{"id": "b", "steps": [` + chargeStep + `{"id": "ship", "use": "s.hold"}],
			"next": {"ok": "$end", "error": "refund"}}, ` + refund, "refund"},
		"behind an if": {chargeStep + shipOrGoOn + `{"id": "h", "if": "${!has(steps.ship)}", "use": "s.send"}`, "h"},
		"after the block that caught the error": {chargeStep + `{"id": "b", "output": "${has(steps.ship)}",
			"steps": [{"id": "ship", "use": "s.hold", "next": {"error": "$end"}}]}, {"id": "h", "if": "${!steps.b}", "use": "s.send"}`, "h"},
		"in doubt": {chargeStep + ship + `{"id": "h", "use": "s.lose", "next": {"in_doubt": "$end"}}`, "h"},

		"idempotent":                {chargeStep + ship + `{"id": "h", "use": "s.read"}`, ""},
		"with no effect before":     {ship + `{"id": "h", "use": "s.send"}, ` + refund, ""},
		"where a success leads too": {chargeStep + shipOrGoOn + `{"id": "h", "use": "s.send"}, ` + refund, ""},
		"where the routes join": {chargeStep + `{"id": "ship", "use": "s.hold", "next": {"ok": "refund", "error": "h"}},
			{"id": "h", "value": 1}, ` + refund, ""},
		"an undo": {chargeStep + `{"id": "b", "next": {"error": "$end"},
			"steps": [{"id": "reserve", "use": "s.send", "undo": {"use": "s.send"}}, {"id": "ship", "use": "s.hold"}]}`, ""},
		"a later item": {chargeStep + `{"id": "each", "foreach": [0, 1], "on_error": "continue",
			"steps": [{"id": "ship", "if": "${item == 0}", "use": "s.hold"}, {"id": "mail", "if": "${item == 1}", "use": "s.send"}]}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := crashSetUp(t)
			first := r.begin(r.deploy("w", c.steps))
			r.next().fail()
			r.settled(first, "completed")
			if c.handler != "" {
				r.refused("run.rerun", object{"id": first}, diag.ConfirmationRequired, "charge, which "+c.handler+" may")
				return
			}
			second := r.rerun(object{"id": first})
			r.next().finish()
			r.settled(second, "completed")
		})
	}
}

func TestARerunFromAnAddressLeavesTheOtherItemsAlone(t *testing.T) {
	r := crashSetUp(t)
	first := r.begin(r.deploy("w", `{"id": "each", "foreach": [0, 1, 2], "on_error": "continue", "steps": [`+refundedOrder+`]},
		{"id": "after", "use": "s.read"}`))
	r.next().finish()
	r.next().fail()
	r.next().finish()
	r.settled(first, "completed")
	made := len(r.source.called())

	refusal := r.refused("run.rerun", object{"id": first}, diag.ConfirmationRequired, "of each[1].charge, which each[1].refund may")
	r.refused("run.rerun", refusal.NextActions[0].Params, diag.ConfirmationRequired, ": each[1].charge, each[1].refund;")
	r.refused("run.rerun", object{"id": first, "from_step": "each[1]"}, diag.ConfirmationRequired, ": each[1].charge, each[1].refund;")
	r.refused("run.rerun", object{"id": first, "from_step": "each[7].charge"}, diag.InvalidParams, "has reached")
	second := r.rerun(object{"id": first, "from_step": "each[1].charge", "confirm": true})
	r.next().finish()
	r.settled(second, "completed")
	if got := string(encode(r.source.called()[made:])); got != `["each[1].charge","each[1].ship","after"]` {
		t.Errorf("the rerun called %s", got)
	}
}

func TestARerunTakesACorrectedInput(t *testing.T) {
	r := crashSetUp(t)
	deployment := r.publish(`{"name": "w", "input_schema": {"type": "object", "required": ["cents", "to"],
		"properties": {"cents": {"type": "integer"}, "to": {"type": "string"}}},
		"steps": [{"id": "charge", "use": "s.send", "input": {"cents": "${input.cents}"}}, {"id": "ship", "use": "s.hold", "input": {"to": "${input.to}"}}]}`)
	first := r.do("run.start", object{"deployment": deployment, "input": object{"cents": 5, "to": "Olso"}, "wait_seconds": 0}).text("/id")
	r.next().fail()
	r.settled(first, "failed")

	r.refused("run.rerun", object{"id": first, "input": object{"to": "Oslo"}}, diag.InvalidParams, "cents")
	refusal := r.refused("run.rerun", object{"id": first, "input": object{"cents": 6, "to": "Oslo"}}, diag.ConfirmationRequired, ": charge;")
	if safe, risky := refusal.NextActions[1].Params, refusal.NextActions[2].Params; safe["confirm"] != nil || risky["input"] == nil {
		t.Errorf("the refusal offers %v", refusal.NextActions)
	}
	second := r.rerun(object{"id": first, "input": object{"cents": 5, "to": "Oslo"}})
	r.next().fail()
	r.settled(second, "failed")
	third := r.rerun(object{"id": second})
	r.next().finish()
	r.settled(third, "completed").is("/output", `{"to": "Oslo"}`)
	r.wantCalls("charge ship ship ship")
}

func TestARerunSaysThatANewerVersionIsDeployed(t *testing.T) {
	r := crashSetUp(t)
	first := r.begin(r.deploy("w", `{"id": "a", "value": 1}`))
	r.settled(first, "completed")
	r.do("run.rerun", object{"id": first}).is("/diagnostics", `[]`)
	r.deploy("w", `{"id": "a", "value": 2}`)
	r.settled(r.rerun(object{"id": first}), "completed").is("/diagnostics/0/code", `"newer_version"`).says("/diagnostics/0/message", "version 2 is deployed")
	r.do("run.rerun", object{"id": first, "latest": true, "confirm": true}).is("/diagnostics", `[]`)
}

func TestWhatAnAgentDoesAfterAFailedToolIsAHandler(t *testing.T) {
	r, _ := agentRig(t)
	first := r.begin(r.deploy("w", agentStep(`"tools": ["s.send", "s.hold"]`, `call s.send {}`, `call s.hold {}`, `call s.send {}`, "done")))
	r.next().fail()
	r.settled(first, "completed")
	r.refused("run.rerun", object{"id": first}, diag.ConfirmationRequired, "a.turn[0].tool[0], which a.turn[2].tool[0] may")
}
