package core_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// onlyWarning checks a valid document, and returns its one diagnostic, or the zero one if it has none.
func onlyWarning(h *host, id, doc string) diag.Diagnostic {
	h.t.Helper()
	verdict := checkDraft(h, "draft.create", object{"id": id, "workflow": json.RawMessage(doc)})
	if !verdict.Valid || len(verdict.Diagnostics) > 1 {
		h.t.Fatalf("%s: %+v", doc, verdict.Diagnostics)
	}
	return append(verdict.Diagnostics, diag.Diagnostic{})[0]
}

func TestTheCheckFindsAListThatIsReadOnlyToItsFirstPage(t *testing.T) {
	operation := func(name, parameter, field string) tool {
		return tool{name: name, idempotent: true,
			input: checkJSON(`{'type':'object','properties':{'query':{'type':'object','properties':{'limit':{'type':'integer'},` + parameter + `}}}}`),
			output: checkJSON(`{'type':'object','required':['body'],'properties':{
				'links':{'type':'object','additionalProperties':{'type':'string'},'x-wf-links':true},
				'body':{'type':'object','required':['data'],'properties':{'data':{'type':'array','items':{'type':'integer'}},` + field + `}}}}`)}
	}
	h := newHost(t, map[string]capability.Source{"api": newSource(
		operation("cursor", `'cursor':{'type':'string'}`, `'next_cursor':{'type':['string','null']}`),
		operation("number", `'page':{'type':'integer'}`, `'meta':{'type':'object','properties':{'nextPage':{'type':'integer'}}}`),
		operation("link", `'page':{'type':'integer'}`, `'next':{'type':'string'}`),
		operation("plain", `'page':{'type':'integer'}`, `'total':{'type':'integer'}`))})

	// Each row has the keys of a step, and a part of its warning, or nothing for a correct workflow.
	for i, row := range [][2]string{
		{`'use':'api.cursor'`, `{"cursor": "${page.body.?next_cursor}"}`},
		{`'use':'api.cursor','input':{'query':{'limit':100}}`, "only the first"},
		{`'use':'api.number'`, `{"page": "${page.body.?meta.nextPage}"}`},
		{`'use':'api.link'`, `{"url": `},
		{`'use':'api.plain'`, ""},
		{`'use':'api.cursor','input':{'query':{'limit':5}}`, ""},
		{`'use':'api.number','input':{'query':{'page':1}}`, ""},
		{`'use':'api.cursor','input':{'query':'${input}'}`, ""},
		{`'use':'api.cursor'},{'id':'more','value':'${has(steps.a.body.next_cursor)}'`, ""},
	} {
		begin := checkJSON(`{'name':'w','steps':[{'id':'a',` + row[0])
		found := onlyWarning(h, fmt.Sprint("d", i), begin+"}]}")
		if (found.Code == diag.PagesUnread) != (row[1] != "") || !strings.Contains(found.Message, row[1]) {
			t.Errorf("%s: %+v", row[0], found)
		}
		if _, advice, isAdvised := strings.Cut(found.Message, " add "); isAdvised {
			pages, _, _ := strings.Cut(advice, ", which")
			if left := onlyWarning(h, fmt.Sprint("fixed", i), begin+","+pages+"}]}"); left.Code != "" {
				t.Errorf("%s leaves %+v", pages, left)
			}
		}
	}
}

func TestTheCheckFindsMemoryThatAFailureLoses(t *testing.T) {
	words := strings.NewReplacer(
		"UNSEEN", `${input.ids.filter(i, !(i in state.seen))}`,
		"PAY", `'id':'pay','use':'t.send','input':{'text':'pay'}`,
		"NOTE", `'set':{'seen':'${item}'}`)
	h := newHost(t, checkSources())
	for i, row := range []struct{ persist, steps, want string }{
		{"true", `{'id':'e','foreach':'UNSEEN','steps':[{PAY,NOTE}]}`, "fix"},
		{"true", `{'id':'e','foreach':'${input.ids}','steps':[{PAY,NOTE,'if':'${!(item in state.seen)}'}]}`, "fix"},
		{"true", `{'id':'new','value':'UNSEEN','set':{'seen':'${steps.new}'}},{'id':'e','foreach':'${steps.new}','steps':[{PAY}]}`, "warning"},
		{"true", `{'id':'e','foreach':'UNSEEN','steps':[{'id':'n','value':1,NOTE},{PAY}]}`, "warning"},
		{"'step'", `{'id':'e','foreach':'UNSEEN','steps':[{PAY,NOTE}]}`, ""},
		{"true", `{'id':'e','foreach':'${input.ids}','steps':[{PAY,NOTE}]}`, ""},
		{"true", `{'id':'e','foreach':'UNSEEN','steps':[{PAY,NOTE,'idempotent':true}]}`, ""},
		{"true", `{'id':'e','foreach':'UNSEEN','steps':[{PAY,NOTE,'undo':{'value':1}}]}`, ""},
		{"true", `{'id':'e','foreach':'UNSEEN','on_error':'continue','steps':[{PAY,NOTE}]}`, ""},
	} {
		state := `'state_schema':{'properties':{'seen':{'type':'array','items':{'type':'integer'},'reducer':'union','persist':` + row.persist + `}}},`
		id := fmt.Sprint("d", i)
		found := onlyWarning(h, id, checkAround(words.Replace(row.steps), state))
		if (found.Code == diag.PersistRepeatsEffect) != (row.want != "") || (found.Fix != nil) != (row.want == "fix") {
			t.Errorf("%s: want %q, got %+v", row.steps, row.want, found)
		}
		if found.Fix == nil {
			continue
		}
		if left := checkDraft(h, "draft.patch", object{"id": id, "revision": 1, "patch": found.Fix}); len(left.Diagnostics) > 0 {
			t.Errorf("the fix leaves %+v", left.Diagnostics)
		}
	}
}
