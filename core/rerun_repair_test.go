package core_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/wf/wf/core/diag"
)

func TestARepairIsLedToARerunThatPaysOnce(t *testing.T) {
	r := crashSetUp(t)
	publish := func(reference string) reply {
		return r.do("publish", object{"workflow": json.RawMessage(`{"name": "w", "steps": [
			{"id": "each", "foreach": ["alpha", "bravo", "delta", "x"], "steps": [
				{"id": "look", "use": "s.read", "input": {"to": "${` + reference + `}"}},
				{"id": "pay", "use": "s.send", "input": {"reference": "${` + reference + `}"}}]}]}`)})
	}
	publish("item.substring(0, 4)").is("/next_actions/0/operation", `"run.start"`)
	first := r.begin("w.default")
	r.settled(first, "failed")
	listed := r.do("run.list", object{}).text("/items/0/error_message")
	if !strings.HasPrefix(listed, "each[3].look: ") || !strings.HasSuffix(listed, "text.truncate(n)") {
		t.Errorf("the list says %q", listed)
	}

	// The changed read comes first, so only the rerun finds that a payment has changed.
	rerun := publish("item").is("/next_actions/0/operation", `"run.rerun"`).at("/next_actions/0/params")
	second := r.do("run.rerun", rerun).is("/rerun_of", `"`+first+`"`).is("/error/code", `"confirmation_required"`)
	if message := second.text("/error/message"); !strings.Contains(message, "input or capability has changed") {
		t.Error(message)
	}

	refusal := r.refused("run.rerun", object{"id": second.text("/id"), "latest": true}, diag.ConfirmationRequired,
		"3 calls", "input or capability has changed: each[0].pay, each[1].pay, each[2].pay;")
	actions := refusal.NextActions
	if len(actions) != 3 || actions[1].Operation != "publish" || actions[2].Params["confirm"] != true {
		t.Fatalf("the refusal offers %+v", actions)
	}
	r.do(actions[0].Operation, actions[0].Params)

	rerun = publish("item.truncate(4)").at("/next_actions/0/params")
	r.do("run.rerun", rerun).is("/status", `"completed"`)
	publish("item.truncate(5)").is("/next_actions/0/operation", `"run.start"`)
	r.wantCalls("each[0].look each[0].pay each[1].look each[1].pay each[2].look each[2].pay each[0].look each[0].look each[3].look each[3].pay")
}

func TestAListCutsALongErrorInTheMiddle(t *testing.T) {
	r := crashSetUp(t)
	r.settled(r.begin(r.deploy("w", `{"id": "stop", "fail": "first\n`+strings.Repeat("é", 200)+` last"}`)), "failed")
	listed := r.do("run.list", object{}).text("/items/0/error_message")
	if len(listed) > 170 || !strings.HasPrefix(listed, "stop: first é") || !strings.HasSuffix(listed, "é last") {
		t.Errorf("the list says %q", listed)
	}
}
