package core_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// checkJSON lets a table write JSON with backslash-free quotes: ' stands for " and ´ for '.
var checkJSON = strings.NewReplacer("'", `"`, "´", "'").Replace

func checkSources() map[string]capability.Source {
	issue := `{'type':'object','required':['id','title','state','price','labels','owner','content-type'],'properties':{'id':{'type':'integer'},
		'title':{'type':'string'},'state':{'enum':['open','closed']},'price':{'type':'number'},'labels':{'type':'array','items':{'type':'string'}},
		'body':{'type':'string'},'content-type':{'type':'string'},'owner':{'type':['object','null'],'required':['login'],'properties':{'login':{'type':'string'}}}}}`
	const httpInput = `{'type':'object','additionalProperties':false,'properties':{'query':{'type':'object','required':['q'],
		'properties':{'q':{'type':'string'},'page':{'type':'integer'}}}}}`
	const httpOutput = `{'type':'object','required':['body'],'properties':{'body':{},
		'links':{'type':'object','additionalProperties':{'type':'string'},'x-wf-links':true}}}`
	return map[string]capability.Source{
		"t": newSource(
			tool{name: "get_issue", input: checkJSON(`{'type':'object','required':['id'],'properties':{'id':{'type':'integer','minimum':1}}}`), output: checkJSON(issue)},
			tool{name: "send", output: textSchema, input: checkJSON(`{'type':'object','required':['text'],'properties':{'text':{'type':'string'},
				'to':{'type':'array','items':{'type':'string'}},'level':{'enum':['low','high']},'code':{'type':'string','pattern':'^[A-Z]+$'},'dry':{'type':'boolean'}}}`)},
			tool{name: "list", idempotent: true, input: listInputSchema, output: listOutputSchema},
			tool{name: "request", input: checkJSON(httpInput), output: checkJSON(httpOutput)},
			tool{name: "find", outcomes: []string{"found", "missing"}}),
		"brain": newSource(chatTool),
		"a":     newSource(tool{name: "b.c"}), "a.b": newSource(tool{name: "c"}),
	}
}

// checkAround puts steps after one that reads an issue. More holds further keys of the document.
func checkAround(steps, more string) string {
	return checkJSON(`{'name':'w','input_schema':{'type':'object','required':['name','ids'],'properties':{'name':{'type':'string'},
		'ids':{'type':'array','items':{'type':'integer'}},'note':{'type':'string'}}},` + more + `
		'steps':[{'id':'get','use':'t.get_issue','input':{'id':1}},` + steps + `]}`)
}

type checkVerdict struct {
	Valid       bool
	Diagnostics []diag.Diagnostic
}

func checkDraft(h *host, operation string, params object) (verdict checkVerdict) {
	h.t.Helper()
	if err := json.Unmarshal(h.do(operation, params).raw, &verdict); err != nil {
		h.t.Fatal(err)
	}
	return verdict
}

func checkMistakes() (table [][3]string) {
	// Each row is a document, "code path" with "fix" and "warning" where they apply, and a part of the message.
	step := func(s, want, says string) { table = append(table, [3]string{checkAround(s, ""), want, says}) }
	with := func(more, s, want, says string) {
		table = append(table, [3]string{checkAround(s, more+","), want, says})
	}
	whole := func(doc, want, says string) { table = append(table, [3]string{checkJSON(doc), want, says}) }
	value := func(text, want, says string) { step(`{'id':'x','value':'`+text+`'}`, want+" /steps/1/value", says) }
	send := func(input, want, says string) { step(`{'id':'x','use':'t.send','input':{`+input+`}}`, want, says) }

	turns := func(concurrency, want, says string) {
		with(`'concurrency':`+concurrency, `{'id':'x','value':1}`, want, says)
	}
	turns(`2`, "invalid_document fix /concurrency", `{"limit": 2}`)
	turns(`{'limit':0}`, "invalid_document /concurrency/limit", "must be from 1")
	turns(`{'group':'${input.name}'}`, "invalid_document fix /concurrency/group", `"key"`)
	turns(`{'when_full':'skipp'}`, "invalid_document fix /concurrency/when_full", `"skip"`)
	turns(`{'key':'${input.nme}'}`, "unknown_field fix /concurrency/key", `"name"`)
	turns(`{'key':''}`, "invalid_document /concurrency/key", "can't be empty")
	turns(`{'key':'${input.ids}'}`, "type_mismatch /concurrency/key", "concurrency.key")
	turns(`{'key':'${input.note}'}`, "maybe_missing warning /concurrency/key", "note")
	turns(`{'key':'input.name'}`, "literal_reference fix warning /concurrency/key", "${")

	const undo = `{'id':'undo','use':'t.send','input':{'text':'undo'}}`
	step(`{'id':'x','use':'t.send','input':{'text':'pay'},'next':{'error':'undo'}},`+undo, "ignored_outcome warning /steps/1/next/error", `also on "ok"`)
	step(`{'id':'x','interrupt':{'outcomes':['no','yes']},'next':{'yes':'undo'}},`+undo, "ignored_outcome warning /steps/1/next/yes", `also on "no"`)
	const choices = `'outcomes':{'yes':` + amountSchema + `,'no':{}}`
	step(`{'id':'x','interrupt':{`+choices+`},'next':{'yes':'undo'}},`+undo, "outcome_unrouted /steps/1/next", `"no"`)
	step(`{'id':'x','interrupt':{`+choices+`},'next':{'yes':'$end','no':'y'}},{'id':'y','value':'${steps.x.amount}'}`, "unknown_field /steps/2/value", "amount")
	step(`{'id':'x','interrupt':{`+choices+`},'next':{'yes':'y','no':'y'}},{'id':'y','value':'${steps.x.amount}'}`, "maybe_missing warning /steps/2/value", "amount")
	step(`{'id':'x','interrupt':{`+choices+`,'resume_schema':{}},'next':{'no':'$end'}}`, "invalid_document /steps/1/interrupt/resume_schema", "no effect")
	step(`{'id':'x','interrupt':{'outcomes':{'yes':{'amount':'number'}}}}`, "invalid_document /steps/1/interrupt/outcomes/yes fix", "properties")
	step(`{'id':'x','interrupt':{`+choices+`,'defaults':{'amout':1}},'next':{'no':'$end'}}`, "unknown_field /steps/1/interrupt/defaults/amout fix", "amount")
	step(`{'id':'x','interrupt':{`+choices+`,'defaults':{'amount':'${input.name}'}},'next':{'no':'$end'}}`, "type_mismatch /steps/1/interrupt/defaults/amount", "number")
	step(`{'id':'x','interrupt':{'defaults':{'text':'hi'}}}`, "invalid_value /steps/1/interrupt/defaults", "resume_schema")
	step(`{'id':'x','use':'wf.recipes.approve','input':{'message':'?'}},`+undo, "ignored_outcome warning /steps/1", "whatever the answer is")
	value(`By ${steps.get.owner}`, "maybe_missing warning", `would then say "null"`)
	value(`${steps.get.map(l, l.name)}`, "type_mismatch", "goes through an object")
	cell := func(text, want, says string) {
		step(`{'id':'csv','use':'wf.std.parse_csv','input':{'text':'','types':{'n':'number','day':'date?:%d.%m.%Y'}}},
			{'id':'x','use':'t.send','input':{'text':'${steps.csv.rows[0].`+text+`}'}}`, want+" /steps/2/input/text", says)
	}
	cell(`n`, "type_mismatch fix", "number")
	cell(`day`, "maybe_missing warning", "null")
	cell(`other * 2`, "type_mismatch", "string")
	step(`{'id':'x','use':'wf.std.parse_csv','input':{'text':'','types':{'n':'float'}}}`, "invalid_value /steps/1/input/types/n", "number")
	value(`${1\u00a0+ 2}`, "expression_syntax", "U+00A0")
	value(`${[input].map(r, r.Empfänger)}`, "expression_syntax", "write r['Empfänger']")
	value(`${input.?Übertrag.orValue(0)}`, "expression_syntax", "write input[?'Übertrag']")
	const withFile = `{'name':'w','input_schema':{'type':'object','required':['f'],'properties':{'f':{'$ref':'wf:file'}}},'steps':[`
	whole(withFile+`{'id':'x','use':'wf.std.parse_csv','input':{'text':'${input.f}'}}]}`, "type_mismatch /steps/0/input/text", "wf.file.read_table")
	whole(withFile+`{'id':'x','value':'${json.parse(input.f)}'}]}`, "type_mismatch /steps/0/value", "wf.file.read")

	const items, while, next = `'items':'${page.rows}'`, `'while':'${has(page.next)}'`, `'next':{'from':'${page.next}'}`
	pages := func(want, says string, keys ...string) {
		step(`{'id':'x','use':'t.list','input':{'count':5},'pages':{`+strings.Join(keys, ",")+`}}`, want, says)
	}
	pages("invalid_document /steps/1/pages", `needs "while"`, items, next)
	pages("invalid_document /steps/1/pages/max_pages fix", `"max"`, items, while, next, `'max_pages':3`)
	pages("invalid_document /steps/1/pages/max", "from 1", items, while, next, `'max':0`)
	pages("unknown_field /steps/1/pages/items fix", "rows", `'items':'${page.row}'`, while, next)
	pages("type_mismatch /steps/1/pages/items", "a list in .rows", `'items':'${page}'`, while, next)
	pages("type_mismatch /steps/1/pages/items fix", "one expression", `'items':'page.rows'`, while, next)
	pages("step_not_reached /steps/1/pages/items", `read "page"`, `'items':'${steps.x.rows}'`, while, next)
	pages("type_mismatch /steps/1/pages/while", "boolean", items, `'while':'${page.rows}'`, `'next':{'from':'${page_index}'}`)
	pages("maybe_missing warning /steps/1/pages/next/from", "next", items, `'while':'${size(page.rows) > 0}'`, next)
	pages("unknown_field /steps/1/pages/next/form fix", "from", items, while, `'next':{'form':'${page.next}'}`)
	pages("unknown_field /steps/1/pages/next/url", "url", items, while, `'next':{'url':'${page.next}'}`)
	pages("type_mismatch /steps/1/pages/next/from", "integer", items, while, `'next':{'from':'${page.rows}'}`)
	pages("missing_input /steps/1/pages/next", "count", items, while, `'next':{'from':'${page.next}','count':null}`)
	pages("type_mismatch /steps/1/pages/next", "integer", items, while, `'next':'${page.next}'`)
	pages("invalid_value warning /steps/1/pages/next", "same for each page", items, while, `'next':{'from':2}`)
	agent := func(keys, want, says string) { step(`{'id':'x','agent':{`+keys+`}}`, want, says) }
	const asks = `'model':'brain','prompt':'p'`
	agent(`'prompt':'p'`, "invalid_document /steps/1/agent", `needs a "model"`)
	agent(`'model':'brain'`, "invalid_document /steps/1/agent", `needs a "prompt"`)
	agent(`'model':'brian','prompt':'p'`, "unknown_capability /steps/1/agent/model fix", "brain")
	agent(`'model':'a.b','prompt':'p'`, "unknown_capability /steps/1/agent/model fix", `of the kind "model"`)
	agent(`'model':'brain','prompt':'${input.ids}'`, "type_mismatch /steps/1/agent/prompt", "string")
	agent(`'model':'brain','messages':[{'role':'user'}]`, "missing_input /steps/1/agent/messages/0", "content")
	agent(asks+`,'max_iterations':3`, "invalid_document /steps/1/agent/max_iterations fix", "max_turns")
	agent(asks+`,'schema':{'type':'objekt'}`, "invalid_document /steps/1/agent/schema/type fix", "object")
	tools := func(list, want, says string) {
		agent(asks+`,'tools':[`+list+`]`, strings.Replace(want, " /", " /steps/1/agent/tools/", 1), says)
	}
	tools(`'t.sedn'`, "unknown_capability /0 fix", "t.send")
	tools(`{'workflow':'ecko'}`, "unknown_workflow /0/workflow fix", "echo")
	tools(`'t.send',{'use':'t.send'}`, "invalid_document /1", `its own "name"`)
	tools(`{'name':'n'}`, "invalid_document /0", `either "use" or "workflow"`)
	tools(`{'workflow':'echo','timeout':'1s'}`, "invalid_document /0/timeout", `only on a tool with "use"`)
	tools(`{'use':'t.send','input':'${input}'}`, "invalid_document /0/input", "is an object")
	tools(`{'use':'t.send','input':{'levl':'low'}}`, "unknown_field /0/input/levl fix", "level")
	tools(`{'use':'t.send','input':{'text':'${steps.x.text}'}}`, "step_not_reached /0/input/text", "x")
	tools(`{'use':'t.send','approve':'${call.input.txt == ´a´}'}`, "unknown_field /0/approve fix", "text")
	tools(`{'use':'t.send','approve':'${call.input.text}'}`, "type_mismatch /0/approve", "boolean")
	tools(`{'use':'t.send','role':'admin'}`, "invalid_document /0/role", `needs "approve"`)
	tools(`'wf.source.read_resource'`, "missing_input /0", "any source")
	answer := func(text, want, says string) {
		step(`{'id':'x','agent':{`+asks+`,'schema':{'required':['team'],'properties':{'team':{'type':'string'}}}}},{'id':'y','value':'${steps.x.`+text+`}'}`,
			want+" /steps/2/value", says)
	}
	answer("value.taem", "unknown_field fix", "team")
	answer("usage.input_token", "unknown_field fix", "input_tokens")
	answer("messages[0].role * 2", "type_mismatch", "string")
	const paged = `'pages':{` + items + `,` + while + `,` + next + `}`
	step(`{'id':'x','use':'t.list',`+paged+`}`, "missing_input /steps/1/input", "count")
	step(`{'id':'x','use':'t.list','input':{'count':'${page_index}'},`+paged+`}`, "unknown_field /steps/1/input/count", "first page")
	step(`{'id':'x','use':'t.list','input':{'count':5},`+paged+`},{'id':'y','value':'${steps.x[0].ids}'}`, "unknown_field /steps/2/value fix", `"id"`)
	step(`{'id':'x','use':'t.list','input':{'count':5},'pages':true}`, "invalid_document /steps/1/pages", "an object")
	step(`{'id':'x','use':'wf.recipes.markdown_table','input':{'rows':[]},'pages':{'items':[],'while':false,'next':'${input}'}}`,
		"invalid_document /steps/1", `"pages"`)
	post := func(keys, want, says string) { step(`{'id':'x','use':'t.request',`+keys+`}`, want, says) }
	const linked = `'pages':{'items':'${page.body}','while':'${has(page.links.next)}','next':`
	post(linked+`{'url':'${page.links.next}','query':{'page':2}}}`, "invalid_document /steps/1/pages/next/query fix", "whole address")
	post(linked+`{'url':'${page.links}'}}`, "type_mismatch /steps/1/pages/next/url", "string")
	post(linked+`{'query':{'page':'${page_index}'}}}`, "missing_input /steps/1/pages/next/query", "q")
	post(`'retry':{}`, "retry_repeats_effect warning /steps/1/retry fix", "not idempotent")
	post(`'retry':{'when':'${error.code == ´timeout´}'}`, "invalid_document /steps/1/retry/when fix", `"if"`)
	post(`'retry':{'if':'${errors.x.code == ´timeout´}'}`, "step_not_reached /steps/1/retry/if", `read "error"`)
	post(`'retry':{'if':'${error.status == 429}'}`, "unknown_field /steps/1/retry/if", "data")
	post(`'retry':{'if':'${error.code}'}`, "type_mismatch /steps/1/retry/if", "boolean")
	post(`'idempotent':true,'retry':{'backoff':'1m','max_backoff':'5s'}`, "invalid_document /steps/1/retry/max_backoff", "less than")
	post(`'idempotent':true,'retry':{'max_backoff':60}`, "invalid_document /steps/1/retry/max_backoff fix", "length of time")
	post(`'idempotent':true,'retry':{'max_backoff':'${input.name}'}`, "invalid_document /steps/1/retry/max_backoff", "length of time")

	whole(`{'name':'my flow','steps':[]}`, "invalid_document /name fix", "letters")
	whole(`{'name':'w','nodes':[]}`, "invalid_document /nodes fix", `"steps"`)
	whole(`{'name':'w','steps':{'a':{'value':1}},'output':'${steps.a}'}`, "invalid_document /steps", "a list")
	whole(`{'name':'w','steps':[],'outputs':1}`, "invalid_document /outputs fix", `"output"`)
	whole(`{'name':'w','input_schema':{'a':'string','b':{'type':'integer'}},'steps':[],'output':'${input.a}'}`, "invalid_document /input_schema fix", "properties")
	whole(`{'name':'w','input_schema':{'properties':{'a':{'type':'str'}}},'steps':[]}`, "invalid_document /input_schema/properties/a/type fix", "string")
	whole(`{'name':'w','input_schema':{'propertys':{}},'steps':[]}`, "invalid_document /input_schema/propertys fix", "properties")
	whole(`{'name':'w','input_schema':{'properties':{'a':{'required':true}}},'steps':[]}`, "invalid_document /input_schema/properties/a/required", "list of field names")
	whole(`{'name':'w','input_schema':{'properties':{'a':{'type':'integer','default':'3'}}},'steps':[]}`, "type_mismatch /input_schema/properties/a/default", "default")
	whole(`{'name':'w','input_schema':{'properties':{'day':{'type':'string','default':'${run.started_at}'}}},'steps':[]}`, "literal_reference /input_schema/properties/day/default warning", "never evaluated")
	whole(`{'name':'w','state_schema':{'properties':{'to':{'default':['${input.to}']}}},'steps':[]}`, "literal_reference /state_schema/properties/to/default warning", "never evaluated")
	whole(`{'name':'w','input_schema':{'properties':{'default':{'items':{'properties':{'a':{'default':'x${1}'}}}}}},'steps':[]}`, "literal_reference /input_schema/properties/default/items/properties/a/default warning", "never evaluated")
	step(`{'id':'x','sleep':'2027-03-28T09:00:00Z'}`, "invalid_document /steps/1/sleep fix", `"until"`)
	step(`{'id':'x','sleep':{'untill':'2027-03-28'}}`, "invalid_document /steps/1/sleep/untill fix", `"until"`)
	step(`{'id':'x','use':'wf.std.parse_html','input':{'text':'','select':{'price':'p'}}},{'id':'y','value':'${steps.x.selected.prise}'}`, "unknown_field /steps/2/value fix", "price")
	step(`{'id':'x','sleep':{'hours':2}}`, "invalid_document /steps/1/sleep/hours", "until")
	step(`{'id':'x','wait':'10m'}`, "invalid_document /steps/1/wait fix", `use "sleep"`)
	step(`{'id':'x','wait':'payment'}`, "invalid_document /steps/1/wait fix", `{"event": …}`)
	step(`{'id':'x','wait':{'name':'payment'}}`, "invalid_document /steps/1/wait/name fix", `"event"`)
	step(`{'id':'x','start':'w.default','key':'','input':'${input}'}`, "invalid_document /steps/1/key", "can't be empty")
	step(`{'id':'x','wait':{'event':'paid','key':''}}`, "invalid_document /steps/1/wait/key", "can't be empty")
	step(`{'id':'x','wait':{'key':1}}`, "invalid_document /steps/1/wait", `needs the name of an "event"`)
	step(`{'id':'x','wait':{'event':'paid-${input.name}'}}`, "invalid_document /steps/1/wait/event", `into "key"`)
	step(`{'id':'x','wait':{'event':'paid','key':'${input.ids}'}}`, "type_mismatch /steps/1/wait/key", "string")
	step(`{'id':'x','wait':{'event':'paid','since':'${input.name}'}}`, "invalid_document /steps/1/wait/since", "not a length of time")
	step(`{'id':'x','wait':{'event':'paid','schema':{'type':'object','properties':{'sum':{}}}}},{'id':'y','value':'${steps.x.summ}'}`,
		"unknown_field /steps/2/value fix", "sum")
	step(`{'id':'x','sleep':{}}`, "invalid_document /steps/1/sleep", `"until"`)
	step(`{'id':'x','sleep':{'until':'tomorrow'}}`, "invalid_document /steps/1/sleep/until", "not a valid time")
	step(`{'id':'x','sleep':{'until':'01.03.2027'}}`, "invalid_document /steps/1/sleep/until", `+02:00", or read it with wf.std.parse_time`)
	step(`{'id':'x','sleep':{'until':'${1 + 1}'}}`, "type_mismatch /steps/1/sleep/until fix", "string")
	step(`{'value':1}`, "invalid_document /steps/1 fix", `"id"`)
	step(`{'id':'x','name':'Say it','value':1}`, "invalid_document /steps/1/name fix", "description")
	step(`{'id':'x','uses':'t.send','input':{'text':''}}`, "invalid_document /steps/1/uses fix", `"use"`)
	step(`{'id':'x','use':'t.send','with':{'text':''}}`, "invalid_document /steps/1/with fix", `"input"`)
	step(`{'id':'x','use':'t.send','text':'hi'}`, "invalid_document /steps/1/text", "no key")
	step(`{'id':'x','value':1,'needs':['get']}`, "invalid_document /steps/1/needs", "in order")
	step(`{'id':'x','value':1,'sleep':'1s'}`, "invalid_document /steps/1", "two steps")
	step(`{'id':'x','sleep':30}`, "invalid_document /steps/1/sleep fix", `"30s"`)
	step(`{'id':'x','use':'t.send','input':{'text':''},'retry':3}`, "invalid_document /steps/1/retry fix", "attempts")
	step(`{'id':'x','use':'t.send','input':{'text':''},'on_error':'continue'}`, "invalid_document /steps/1/on_error", `"next"`)
	step(`{'id':'x','foreach':[1],'concurrency':'4','steps':[]}`, "invalid_document /steps/1/concurrency fix", "whole number")
	step(`{'id':'x','foreach':[1],'on_error':'skip','steps':[]}`, "invalid_document /steps/1/on_error fix", "continue")
	step(`{'id':'x','parallel':[{'id':'y','value':1}]},{'id':'z','value':'${steps.y}'}`, "invalid_document /steps/1/parallel", "branches")
	const tell = `{'id':'tell','use':'t.send','input':{'text':'${interrupt.url}'}}`
	const back = `{'id':'back','value':1}`
	withUndo := func(step string) string { return `{'id':'x','use':'t.get_issue','input':{'id':1},'undo':` + step + `}` }
	step(withUndo(`[`+back+`]`), "invalid_document /steps/1/undo fix", "a step without an id")
	step(withUndo(back), "invalid_document /steps/1/undo/id fix", `has no "id"`)
	step(withUndo(`{'value':1,'undo':{'value':2}}`), "invalid_document /steps/1/undo/undo fix", "never undone")
	step(withUndo(`{'value':1,'set':{'n':1}}`), "invalid_document /steps/1/undo/set", "can't change it")
	step(withUndo(`{'use':'t.send','input':{'text':'${steps.x.titel}'}}`), "unknown_field /steps/1/undo/input/text fix", `"title"`)
	step(withUndo(`{'value':'${steps.y}'}`)+`,{'id':'y','value':1}`, "step_not_reached /steps/1/undo/value", "")
	step(withUndo(`{'steps':[`+back+`]}`)+`,{'id':'y','value':'${steps.back}'}`, "step_not_reached /steps/2/value", `in the undo of "x"`)
	step(`{'id':'x','value':1,'compensate':{'value':2}}`, "invalid_document /steps/1/compensate fix", `"undo"`)
	step(`{'id':'x','foreach':[1],'steps':[],'undo':{'value':'${item}'}}`, "unknown_field /steps/1/undo/value", "item")
	step(`{'id':'x','steps':[{'id':'undo','value':1}],'undo':{'value':2}}`, "duplicate_step /steps/1/undo", "rename")
	step(`{'id':'y','interrupt':{'notify':{'steps':[`+withUndo(`{'value':1}`)+`,`+tell+`]}}}`, "invalid_document /steps/1/interrupt/notify/steps/0/undo fix", "never undone")
	notify := func(steps string) string { return `{'id':'x','interrupt':{'notify':{'steps':[` + steps + `]}}}` }
	step(`{'id':'x','interrupt':{'notify':[`+tell+`]}}`, "invalid_document /steps/1/interrupt/notify fix", "is an object")
	step(`{'id':'x','interrupt':{'message':'${interrupt.url}'}}`, "unknown_field /steps/1/interrupt/message", `inside an interrupt's "notify"`)
	step(notify(`{'id':'y','value':'${interrupt.ulr}'}`), "unknown_field /steps/1/interrupt/notify/steps/0/value fix", `"url"`)
	step(notify(`{'id':'y','value':'${interrupt.expires_at}'}`), "unknown_field /steps/1/interrupt/notify/steps/0/value", "expires_at")
	step(`{'id':'x','interrupt':{},'notify':{'steps':[`+tell+`]}}`, "invalid_document /steps/1/notify fix", `move it into "interrupt"`)
	step(notify(`{'id':'y','value':'${interrupt.message}'}`), "link_unused /steps/1/interrupt/notify warning", "${interrupt.url}")
	step(notify(`{'id':'y','value':'Go to {{interrupt.url}}'}`), "literal_reference /steps/1/interrupt/notify/steps/0/value fix warning", "${interrupt.url}")
	step(`{'id':'x','next':{'no':'$end'},'interrupt':{'defaults':{'n':1},'outcomes':{'yes':{'properties':{'n':{'minimun':0}}},'no':{'properties':{'why':{}}}}}}`,
		"invalid_document /steps/1/interrupt/outcomes/yes/properties/n/minimun fix", "minimum")
	step(notify(tell)+`,{'id':'y','value':'${steps.tell}'}`, "step_not_reached /steps/2/value", `keep what you need of it with "set"`)
	step(`{'id':'x','agent':{'model':'brain','prompt':'hi','tools':[{'use':'t.send','notify':{'steps':[]}}]}}`,
		"invalid_document /steps/1/agent/tools/0/notify", `needs "approve"`)
	step(`{'id':'x','interrupt':'Go on?'}`, "invalid_document /steps/1/interrupt fix", "message")
	step(`{'id':'get','value':1}`, "duplicate_step /steps/1/id", "/steps/0")
	step(`{'id':'x','use':'t.getIssue','input':{'id':1}}`, "unknown_capability /steps/1/use fix", "t.get_issue")
	step(`{'id':'x','use':'get_issue','input':{'id':1}}`, "unknown_capability /steps/1/use fix", "t.get_issue")
	step(`{'id':'x','use':'slack.post'},{'id':'y','value':'${steps.x.ts}'}`, "unknown_capability /steps/1/use", "no source")
	step(`{'id':'x','use':'a.b.c'}`, "ambiguous_capability /steps/1/use", `"source": "a.b"`)
	step(`{'id':'x','workflow':'ecko'}`, "unknown_workflow /steps/1/workflow fix", "echo")
	step(`{'id':'x','workflow':'echo','version':9}`, "unknown_workflow /steps/1/workflow", "latest is 1")
	step(`{'id':'x','value':1,'next':'end'}`, "unknown_step /steps/1/next fix", "$end")
	step(`{'id':'x','steps':[{'id':'y','value':1,'next':'get'}]}`, "unknown_step /steps/1/steps/0/next", "another block")
	step(`{'id':'x','value':1,'next':{'failure':'$end'}}`, "unknown_outcome /steps/1/next/failure fix", "ok, error")
	step(`{'id':'x','use':'t.find','next':{'mising':'$end'}}`, "unknown_outcome /steps/1/next/mising fix", "missing")
	step(`{'id':'x','use':'t.find'}`, "outcome_unrouted /steps/1", "missing")
	step(`{'id':'x','interrupt':{'outcomes':['yes','no']},'next':'$end'}`, "outcome_unrouted /steps/1/next", `"no"`)
	step(`{'id':'x','sleep':'1s','next':'get'}`, "no_exit /steps/1/next", "no way out")
	step(`{'id':'x','switch':[{'next':'get'}]}`, "no_exit /steps/1/switch/0/next", "no way out")
	step(`{'id':'x','value':1,'next':{'error':'get','ok':'get'}}`, "no_exit /steps/1/next/error", "no way out")
	step(`{'id':'x','next':'$end'},{'id':'y','value':1}`, "unreachable_step /steps/2 warning", "no path")
	value(`${steps.get.title`, "expression_syntax", "never closed")
	value(`${{ steps.get.outputs.title }}`, "expression_syntax fix", "single braces")
	value(`${input.name === ´a === b´}`, "expression_syntax fix", `"=="`)
	value(`${input.name == ´a´ and not steps.get.id > 1}`, "expression_syntax", "&&")
	value(`${input.name == ´a´ or steps.get.owner is None}`, "expression_syntax fix", "null")
	value(`${input.ids.map(i => i * 2)}`, "expression_syntax fix", "map(x")
	value(`${input.note ?? ´none´}`, "expression_syntax fix", "orValue")
	value(`${steps.get.owner?.login}`, "expression_syntax fix", "a.?b")
	value(`${[i for i in input.ids]}`, "expression_syntax", "map(x")
	value(`${input.ids[1:]}`, "expression_syntax", "slice")
	value(`${input.name | upper}`, "expression_syntax", "filters")
	value(`${len(input.ids)}`, "expression_syntax fix", "size")
	value(`${input.name.toLowerCase()}`, "expression_syntax fix", `"lower"`)
	value(`${encodeURIComponent(input.name)}`, "expression_syntax fix", "url.encode")
	value(`${url.encod(input.name)}`, "expression_syntax fix", "url.encode")
	value(`${url.startsWith(´a´)}`, "unknown_field", `no variable "url"`)
	value(`${math.round(steps.get.price, 2)}`, "type_mismatch fix", "round(x, places)")
	value(`${{...input, ´a´: 1}}`, "expression_syntax", "merge")
	value(`${Object.keys(input)}`, "unknown_field", "object.keys()")
	value(`${input.pick([´naem´])}`, "unknown_field warning", `"name"`)
	value(`${input.ids.sortByDesc()}`, "expression_syntax", "sortByDesc(x, x.n)")
	value(`${input.name.take(2)}`, "type_mismatch fix", "text.truncate(n)")
	value(`${number(input.name, ´de´)}`, "invalid_value", "decimal mark")
	value(`${timestamp(´03/04/2026´)}`, "invalid_value", "ambiguous")
	with(`'check_formats':true,'output_schema':{'format':'emial'}`, `{'id':'x','value':'a'}`, "invalid_value warning /output_schema/format", `"email"`)
	with(`'check_formats':true,'output_schema':{'type':'string','format':'date'},'output':'31.01.2027'`, `{'id':'x','value':1}`, "invalid_value /output", "2027-01-31")
	value(`${{n: 1}}`, "expression_syntax fix", "quotes")
	value(`${now()}`, "expression_syntax", "wf.std.now")
	value(`${steps.gte.titel}`, "unknown_step fix", `"get"`)
	value(`${steps.get.titel}`, "unknown_field fix", "title")
	value(`${steps.get.output.title}`, "unknown_field fix", "itself")
	value(`${steps.get.milestone}`, "unknown_field", "dyn(steps.get).milestone")
	value(`${steps.get.content-type}`, "unknown_field fix", "['content-type']")
	value(`${get.title}`, "unknown_field fix", "steps.get")
	value(`${inputs.name}`, "unknown_field fix", `"input"`)
	value(`${env.HOME}`, "unknown_field", "input")
	value(`${input.ids.length}`, "unknown_field fix", "size")
	value(`${´n: ´ + steps.get.id}`, "type_mismatch", "string(x)")
	value(`${input.note || ´none´}`, "type_mismatch", "orValue")
	value(`${input.note.orValue(´´)}`, "type_mismatch fix", ".?note")
	value(`${steps.get.id == ´1´}`, "type_mismatch", "never equal")
	value(`${input.name > 3}`, "type_mismatch", "string > integer")
	value(`${input.ids.join(´,´)}`, "type_mismatch", "expected string")
	value(`${´a´ in input.name}`, "type_mismatch", "contains")
	value(`${input.name.substring(0, steps.get.id / 2)}`, "type_mismatch warning", "int(x)")
	value(`${steps.get.state == ´opened´}`, "invalid_value fix", "open")
	value(`${input.ids[-1]}`, "invalid_value", "last")
	value(`${input.name.matches(´(´)}`, "invalid_value", "matches")
	value(`${´%s %s´.format([1])}`, "invalid_value", "2 values")
	value(`${input.note}`, "maybe_missing warning", "orValue")
	value(`${steps.get.owner.login}`, "maybe_missing warning", "null")
	value(`${errors.get.message}`, "step_not_reached", "error outcome")
	value(`steps.get.price`, "literal_reference fix warning", "${steps.get.price}")
	value(`{{ steps.get.price }}`, "literal_reference fix warning", "${steps.get.price}")
	value(`{{ steps.get.price }} for ${input.name}`, "literal_reference fix warning", "${steps.get.price}")
	step(`{'id':'x','foreach':[1],'as':'n','steps':[{'id':'y','value':'No. {{n}}'}]}`, "literal_reference /steps/1/steps/0/value fix warning", "${n}")
	value(`={{ $json.title }}`, "literal_reference warning", "${")
	value(`Total: $${steps.get.price}`, "literal_reference fix warning", "dollar")
	send(`'txet':'a'`, "unknown_field /steps/1/input/txet fix", "text")
	send(`'to':['a']`, "missing_input /steps/1/input", `"text"`)
	send(`'text':'${steps.get.id}'`, "type_mismatch /steps/1/input/text fix", "expected string")
	send(`'text':'','to':'${input.name}'`, "type_mismatch /steps/1/input/to fix", "string[]")
	send(`'text':'','to':'${input.ids}'`, "type_mismatch /steps/1/input/to", "to[0]")
	send(`'text':'','dry':'true'`, "type_mismatch /steps/1/input/dry fix", "boolean")
	send(`'text':'','level':'HIGH'`, "invalid_value /steps/1/input/level fix", "high")
	send(`'text':'','code':'abc'`, "invalid_value /steps/1/input/code", "match")
	send(`'text':'${input.?note}'`, "maybe_missing /steps/1/input/text warning", "absent")
	step(`{'id':'x','use':'t.get_issue','input':{'id':0}}`, "invalid_value /steps/1/input/id", "at least 1")
	step(`{'id':'x','use':'t.get_issue','input':{'id':'${steps.get.price}'}}`, "type_mismatch /steps/1/input/id warning", "fraction")
	step(`{'id':'x','value':1,'if':'steps.get.id > 1'}`, "type_mismatch /steps/1/if fix", "one expression")
	step(`{'id':'x','value':1,'if':'${steps.get.id} > 1'}`, "type_mismatch /steps/1/if fix", "one expression")
	step(`{'id':'x','value':1,'if':'${input.name}'}`, "type_mismatch /steps/1/if", "only true and false")
	step(`{'id':'x','foreach':'${steps.get}','steps':[]}`, "type_mismatch /steps/1/foreach", "expected any[]")
	step(`{'id':'x','foreach':[1],'as':'n','steps':[],'output':'${item}'}`, "unknown_field /steps/1/output fix", `"n"`)
	step(`{'id':'x','value':'${steps.y}'},{'id':'y','value':1}`, "step_not_reached /steps/1/value", "may not have succeeded")
	step(`{'id':'x','if':'${input.name == ´´}','value':1},{'id':'y','value':'${steps.x}'}`, "step_not_reached /steps/2/value", "has(steps.x)")
	step(`{'id':'x','foreach':[1],'steps':[{'id':'y','value':1}]},{'id':'z','value':'${steps.y}'}`, "step_not_reached /steps/2/value", "each item")
	step(`{'id':'x','parallel':{'a':{'steps':[{'id':'y','value':1}]},'b':{'steps':[],'output':'${steps.y}'}}}`, "step_not_reached /steps/1/parallel/b/output", "another branch")
	counter := `'state_schema':{'properties':{'total':{'type':'integer','default':0}}}`
	with(counter, `{'id':'x','if':'${state.total > 0}','value':1},{'id':'y','set':{'total':1}},{'id':'z','if':'${state.total > 0}','value':'${steps.x}'}`, "step_not_reached /steps/3/value", "steps.x")
	with(counter, `{'id':'x','set':{'totl':1}}`, "unknown_field /steps/1/set/totl fix", "total")
	with(counter, `{'id':'x','foreach':[1],'concurrency':2,'steps':[{'id':'y','set':{'total':1}}]}`, "state_conflict /steps/1/steps/0/set/total", "reducer")
	with(`'state_schema':{'properties':{'n':{'type':'integer','reducer':'append'}}}`, `{'id':'x','set':{'n':1}}`, "state_conflict /state_schema/properties/n/reducer", "list")
	with(`'state_schema':{'properties':{'n':{'type':'integer','reducer':'sum'}}}`, `{'id':'x','set':{'n':1}}`, "invalid_document /state_schema/properties/n/reducer fix", "add")
	with(`'state_schema':{'properties':{'n':{'type':'array','max_items':5}}}`, `{'id':'x','set':{'n':[1]}}`, "state_conflict /state_schema/properties/n/max_items", "append or union")
	with(`'state_schema':{'properties':{'n':{'reducer':'union','max_items':0}}}`, `{'id':'x','set':{'n':1}}`, "invalid_document /state_schema/properties/n/max_items", "from 1")
	with(`'state_schema':{'properties':{'n':{'reducer':'union','max_item':5}}}`, `{'id':'x','set':{'n':1}}`, "invalid_document /state_schema/properties/n/max_item fix", "max_items")
	with(`'state_schema':{'properties':{'n':{'persist':'steps'}}}`, `{'id':'x','set':{'n':1}}`, "invalid_document /state_schema/properties/n/persist", `"step"`)
	with(`'output_schema':{'required':['n'],'properties':{'n':{'type':'integer'}}},'output':{}`, `{'id':'x','value':1}`, "missing_input /output", `"n"`)
	return table
}

func TestEachMistakeGivesOneDiagnostic(t *testing.T) {
	h := newHost(t, checkSources())
	h.publish(`{"name": "echo", "steps": []}`)
	for i, row := range checkMistakes() {
		id, want := fmt.Sprint("d", i), row[1]
		verdict := checkDraft(h, "draft.create", object{"id": id, "workflow": json.RawMessage(row[0])})
		if len(verdict.Diagnostics) != 1 {
			t.Errorf("want %s (%s), got %+v", want, row[2], verdict.Diagnostics)
			continue
		}
		d := verdict.Diagnostics[0]
		hasFix, warns := strings.Contains(want, " fix"), strings.Contains(want, " warning")
		place := strings.NewReplacer(" fix", "", " warning", "").Replace(want)
		if d.Code+" "+d.Path != place || hasFix != (d.Fix != nil) || warns != verdict.Valid || !strings.Contains(d.Message, row[2]) {
			t.Errorf("want %s (%s), got %s", want, row[2], encode(d))
		} else if hasFix {
			if after := checkDraft(h, "draft.patch", object{"id": id, "revision": 1, "patch": d.Fix}); !after.Valid || len(after.Diagnostics) > 0 {
				t.Errorf("the fix %s leaves %+v", encode(d.Fix), after.Diagnostics)
			}
		}
	}
}

func TestSeveralMistakesAreReportedAndFixedAtOnce(t *testing.T) {
	h := newHost(t, checkSources())
	r := h.do("draft.create", object{"id": "d", "workflow": json.RawMessage(checkAround(`
		{'id':'a','use':'t.sned','input':{'text':''}},
		{'id':'b','use':'t.send','with':{'text':'${steps.get.titel} ${len(input.ids)}','level':'hihg'}},
		{'id':'c','value':'${input.name === ´´}','next':'end'}`, ""))})
	var codes []string
	for _, d := range r.at("/diagnostics").([]any) {
		codes = append(codes, d.(object)["code"].(string))
	}
	if got := strings.Join(codes, " "); got != "unknown_capability invalid_document unknown_field expression_syntax invalid_value expression_syntax unknown_step" {
		t.Errorf("got %s", got)
	}
	h.do("draft.patch", r.at("/next_actions/0/params")).is("/valid", "true")
}

type checkDownSource struct{ capability.Source }

func (checkDownSource) List(context.Context) (*capability.Listing, error) {
	return nil, errors.New("no power")
}

func TestASourceThatIsDownIsReportedOnce(t *testing.T) {
	h := newHost(t, map[string]capability.Source{"down": checkDownSource{}})
	doc := checkJSON(`{'steps':[{'id':'a','use':'down.a'},{'id':'b','use':'down.b'}]}`)
	h.do("draft.create", object{"id": "d", "workflow": json.RawMessage(doc)}).is("/diagnostics/0/code", `"source_unavailable"`).is("/diagnostics/1", "null")
}
