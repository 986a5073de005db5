package core_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core/diag"
)

func TestTheCheckFindsMistakesWithUndos(t *testing.T) {
	const charge = `{'id':'charge','use':'t.send','input':{'text':'pay'},'undo':{'use':'t.send','input':{'text':'${steps.charge.text}','level':'low'}}}`
	words := strings.NewReplacer(
		"CHARGE", charge,
		"TRY", `'id':'try','steps':[`+charge+`,{'id':'pack','use':'t.send','input':{'text':'pack'},'undo':{'value':1}}]`,
		"HANDLED", `'next':{'ok':'$end','error':'h'}`,
		"JOINED", `'next':{'ok':'h','error':'h'}`,
		"SEND", `'use':'t.send','input':{'text':'hi'}`,
		"REFUND", `'use':'t.send','input':{'text':'${steps.?charge.text.orValue(´´)}','level':'low'}`,
		"SHIP", `'use':'t.send','input':{'text':'for ${steps.?charge.text.orValue(´´)}'}`)
	// Each row has steps, and the one warning as "code path", or nothing for a correct workflow.
	table := [][2]string{
		{`CHARGE,{'id':'ship',SEND,HANDLED},{'id':'h',REFUND},{'id':'f','fail':'no'}`, "undone_twice /steps/3"},
		{`CHARGE,{'id':'ship',SEND,HANDLED},{'id':'h',REFUND},{'id':'tell',SEND}`, "undone_twice /steps/3"},
		{`{TRY,HANDLED},{'id':'h','if':'${has(steps.charge)}',REFUND}`, "undone_twice /steps/2"},
		{`CHARGE,{'id':'ship',SEND,HANDLED},{'id':'h',REFUND}`, ""},
		{`CHARGE,{'id':'ship',SEND,HANDLED},{'id':'h',REFUND},{'id':'tell',SEND,'next':{'error':'$end'}}`, ""},
		{`CHARGE,{'id':'ship',SEND,HANDLED},{'id':'h',REFUND,'idempotent':true},{'id':'f','fail':'no'}`, ""},
		{`CHARGE,{'id':'ship',SEND,HANDLED},{'id':'h','use':'t.send','input':{'text':'${steps.charge.text}','level':'high'}},{'id':'f','fail':'no'}`, ""},

		{`{TRY,HANDLED},{'id':'h','use':'t.send','input':{'text':'${has(steps.charge) ? steps.charge.text : ´unpaid´}'}}`, "undone_output /steps/2/input"},
		{`{TRY,HANDLED},{'id':'h','if':'${has(steps.charge)}',SEND}`, "undone_output /steps/2/if"},
		{`{TRY,'next':{'ok':'ship','error':'h'}},{'id':'h',SEND},{'id':'ship',SHIP}`, "undone_output /steps/3/input"},
		{`{TRY,JOINED},{'id':'h','if':'${has(errors.try)}',SEND},{'id':'ship',SHIP}`, "undone_output /steps/3/input"},
		{`{TRY,HANDLED},{'id':'h',SHIP}`, ""},
		{`{TRY,HANDLED},{'id':'h','if':'${has(errors.try) && has(steps.charge)}',SHIP}`, ""},
		{`{TRY,HANDLED},{'id':'h','fail':'${has(steps.charge) ? ´refunded´ : ´not charged´}'}`, ""},
		{`{TRY,JOINED},{'id':'h',SHIP,'idempotent':true}`, ""},
		{`{TRY,JOINED},{'id':'h','if':'${has(steps.try)}',SHIP}`, ""},
		{`{TRY,JOINED},{'id':'h','if':'${has(steps.pack)}',SHIP}`, ""},
		{`{TRY,JOINED},{'id':'h','if':'${has(errors.try)}','fail':'no'},{'id':'ship',SHIP}`, ""},
		{`{TRY,JOINED},{'id':'h',SEND,'undo':{SHIP}}`, ""},
		{`{TRY,'next':{'ok':'ship','error':'h'}},{'id':'h','sleep':'1s','next':'try'},{'id':'ship',SHIP}`, ""},

		{`CHARGE,{'id':'b',SEND,'undo':{REFUND}}`, "undone_twice /steps/2/undo"},
		{`CHARGE,{'id':'b',SEND,'undo':{SHIP}}`, ""},
		{`{'id':'b','steps':[CHARGE],'undo':{REFUND}}`, ""},
	}
	h := newHost(t, checkSources())
	for i, row := range table {
		doc := json.RawMessage(checkAround(words.Replace(row[0]), ""))
		verdict := checkDraft(h, "draft.create", object{"id": fmt.Sprint("d", i), "workflow": doc})
		var found []string
		for _, d := range verdict.Diagnostics {
			found = append(found, d.Code+" "+d.Path)
		}
		if !verdict.Valid || strings.Join(found, ", ") != row[1] {
			t.Errorf("%s: want %q, got %+v", row[0], row[1], verdict.Diagnostics)
		}
	}
}

func TestATestSaysHowToMock(t *testing.T) {
	h := newHost(t, checkSources())
	h.do("draft.create", object{"id": "d", "workflow": json.RawMessage(checkAround(`{'id':'x','value':1}`, ""))})
	params := object{"id": "d", "input": object{"name": "a", "ids": []int{}}}

	_, suggestion, _ := strings.Cut(h.do("draft.test", params).text("/error/message"), "as in ")
	var mocks object
	if err := json.NewDecoder(strings.NewReader(suggestion)).Decode(&mocks); err != nil {
		t.Fatalf("the suggested mock %s is not JSON: %v", suggestion, err)
	}
	params["mocks"] = mocks
	h.do("draft.test", params).is("/status", `"completed"`)

	params["mocks"] = object{"get.undo": object{}}
	h.refused("draft.test", params, diag.InvalidParams, `the step "get" has no "undo"`)
}
