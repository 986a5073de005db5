package core_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

const checkValidHead = `{'name':'w','input_schema':{'type':'object','required':['path','flag','mixed','tree','pet','rows'],'properties':{
	'path':{'type':'string'},'flag':{'type':'boolean'},'limit':{'type':'integer','default':5},'tail':{'type':['integer','null']},'quiet':{'type':['boolean','null']},
	'mixed':{'anyOf':[{'type':'string'},{'type':'array','items':{'type':'string'}}]},'tree':{'$ref':'#/$defs/node'},
	'pet':{'allOf':[{'$ref':'#/$defs/named'},{'required':['age'],'properties':{'age':{'type':'integer'}}}]},
	'rows':{'type':'array','items':{'type':'object','properties':{'to':{'type':['string','null']}}}}},
	'$defs':{'named':{'type':'object','required':['name'],'properties':{'name':{'type':'string'}}},
	'node':{'allOf':[{'$ref':'#/$defs/named'}],'required':['kids'],'properties':{'kids':{'type':'array','items':{'$ref':'#/$defs/node'}}}}}},
	'state_schema':{'properties':{'n':{'type':'integer','reducer':'add'},'cursor':{'type':['string','null'],'default':null},'last':{'type':'string'},
	'seen':{'type':'array','items':{'type':'string'},'reducer':'union','persist':true},'sizes':{'additionalProperties':{'type':'integer'},'reducer':'merge'},
	'hottest':{'type':'number','reducer':'max','default':0}}},'steps':[`

// checkValid returns workflows against the public servers. A word in capitals stands for a common step.
func checkValid() []string {
	words := strings.NewReplacer(
		"READ", `'id':'read','use':'fs.read_text_file','input':{'path':'${input.path}'}`, "GRAPH", `{'id':'g','use':'mem.read_graph'}`,
		"MEDIA", `{'id':'m','use':'fs.read_media_file','input':{'path':'a'}}`, "WEATHER", `'id':'w','use':'ev.get-structured-content','input':{'location':'Chicago'}`,
		"SAY(", `{'id':'say','use':'ev.echo','input':{'message':'`, ")END", `'}}`, ")IF(", `'},'if':'`, ")FI", `'}`)
	all := []string{
		`{READ},{'id':'copy','use':'fs.write_file','input':{'path':'${input.path}.bak','content':'${steps.read.content}'}}`,
		`SAY({{ name }} in {{ state }} for ${input.path}, {{ input.nope }} ${´{{ input.path }}´})END`,
		`{READ},SAY(${steps.read.content.split(´\\n´).filter(l, l.contains(´TODO´)).map(l, l.trim()).join(´; ´)})END`,
		`{'id':'r','use':'fs.read_text_file','input':{'path':'a','tail':'${input.?tail}','head':'${input.limit}'}}`,
		`{'id':'r','if':'${has(input.tail) && input.tail != null}','use':'fs.read_text_file','input':{'path':'a','tail':'${input.tail}'}}`,
		`{'id':'r','use':'fs.read_multiple_files','input':{'paths':'${type(input.mixed) == string ? [input.mixed] : input.mixed}'}}`,
		`{'id':'r','use':'fs.read_multiple_files','input':{'paths':'${input.tree.kids.map(k, k.kids.map(g, g.name)).flatten()}'}}`,
		`{'id':'r','use':'fs.read_multiple_files','input':{'paths':'${input.rows.filter(r, r.?to.hasValue()).map(r, r.to)}'}}`,
		`{'id':'e','use':'fs.edit_file','input':{'path':'a','dryRun':'${!input.flag}','edits':'${[´a´, ´b´].map(x, {´oldText´: x, ´newText´: input.pet.name})}'}}`,
		`{'id':'l','use':'fs.list_directory_with_sizes','input':{'path':'.','sortBy':'${input.flag ? ´size´ : ´name´}'}}`,
		`{'id':'v','value':'${input.flag ? ´none´ : ´size´}'},{'id':'l','if':'${steps.v != ´none´}','use':'fs.list_directory_with_sizes','input':{'path':'.','sortBy':'${steps.v}'}}`,
		`{'id':'t','use':'fs.directory_tree','input':{'path':'.','excludePatterns':[]}},SAY(${json.parse(steps.t.content).orValue([]).map(e, e.name).join()})END`,
		`MEDIA,SAY(${steps.m.content.map(c, c.type == ´resource´ ? c.resource.blob : c.data).join()})END`,
		`MEDIA,SAY(${steps.m.content.map(c, has(c.data) ? c.data : c.resource.uri).join()})END`,
		`MEDIA,SAY(${steps.m.content.filter(c, c.type in [´image´, ´audio´] && c.type != ´resource´).map(c, c.mimeType).join()})END`,
		`MEDIA,SAY(${steps.m.content[0].data})IF(${steps.m.content[0].type == ´image´})FI`,
		`MEDIA,{'id':'each','foreach':'${steps.m.content}','steps':[{'id':'s','switch':[{'when':'${item.type != ´resource´}','output':'${item.data}'},{'output':'${item.resource.uri}'}]}]},SAY(${steps.each.join()})END`,
		`{READ,'if':'${input.flag}'},SAY(${steps.read.content})IF(${input.flag && input.limit > 1})FI`,
		`{READ,'if':'${size(input.rows) > 0}'},{'id':'s','switch':[{'when':'${size(input.rows)>0}','output':'${steps.read.content}'}]}`,
		`{READ,'if':'${input.?quiet}'},SAY(${has(steps.read) ? steps.read.content : ´´})END`,
		`{READ,'if':'${input.flag}'},SAY(${steps.?read.content.orValue(´´)})END`,
		`{READ,'if':'${input.flag}'},SAY(${steps.read.content})IF(${size(steps.?read.content.orValue(´´)) > 0})FI`,
		`{READ,'if':'${input.flag}'},{'id':'stop','if':'${!has(steps.read)}','fail':'no'},SAY(${steps.read.content})END`,
		`{WEATHER,'if':'${input.flag}'},SAY(${steps.w.conditions})IF(${steps.?w.temperature.orValue(0) > 30})FI`,
		`{READ,'next':{'ok':'$end','error':'say'}},SAY(${errors.read.code}: ${errors.read.message})END`,
		`{READ,'next':{'error':'say'}},SAY(${has(errors.read) ? errors.read.message : steps.read.content})END`,
		`{READ,'next':{'error':'say'}},SAY(${has(steps.read) ? steps.read.content : errors.read.message})END`,
		`{READ,'retry':{'attempts':3,'backoff':'2s'},'timeout':'${input.limit}s','idempotent':true,'set':{'last':'${steps.read.content}'}},SAY(${state.last})END`,
		`{'id':'poll','timeout':'2d','steps':[{READ},{'id':'done','if':'${steps.read.content == ´ok´}','next':'$end'},{'id':'nap','sleep':'1m','next':'read'}]},SAY(${steps.read.content})END`,
		`{'id':'b','steps':[{READ},{'id':'mv','use':'fs.move_file','input':{'source':'a','destination':'b'}}],'next':{'ok':'$end','error':'say'}},SAY(${steps.read.content})IF(${has(steps.read)})FI`,
		`{'id':'p','use':'mem.search_nodes','input':{'query':'${state.?cursor.orValue(´´)}'},'set':{'n':1,'cursor':'${steps.p.entities.last().name.orValue(null)}'}},
		 {'id':'s','switch':[{'when':'${state.cursor == null}','next':'$end'}]},SAY(${state.cursor})END,{'id':'back','next':'p'}`,
		`{'id':'p','use':'mem.search_nodes','input':{'query':'${steps.?p.entities[0].name.orValue(´´)}'}},{'id':'back','if':'${size(steps.p.entities) > 0}','next':'p'}`,
		`GRAPH,{'id':'c','use':'mem.create_entities','input':{'entities':'${steps.g.entities}'}},{'id':'r','use':'mem.create_relations','input':{'relations':'${steps.g.relations}'}}`,
		`GRAPH,{'id':'d','use':'mem.delete_entities','input':{'entityNames':'${steps.g.entities.map(e, e.name).filter(n, !(n in state.seen))}'},'set':{'seen':'${steps.g.entities.map(e, e.name)}'}}`,
		`GRAPH,{'id':'by','value':'${steps.g.entities.groupBy(e, e.entityType)}'},{'id':'each','foreach':'${steps.by.map(k, k)}','as':'k','concurrency':4,
		 'steps':[{'id':'o','use':'mem.open_nodes','input':{'names':'${steps.by[k].map(e, e.name)}'},'set':{'sizes':'${{k: size(steps.o.entities)}}','seen':'${k}'}}]}`,
		`GRAPH,{'id':'a','use':'mem.add_observations','input':{'observations':'${steps.g.entities.sortBy(e, e.name).slice(0, 2).transformList(i, e, {´entityName´: e.name, ´contents´: [string(i)]})}'}}`,
		`GRAPH,{'id':'t','use':'wf.recipes.markdown_table','input':{'rows':'${steps.g.relations}'}},{'id':'c','use':'wf.std.format_csv','input':{'rows':'${steps.g.entities}'}},SAY(${steps.t.markdown + steps.c.text})END`,
		`GRAPH,SAY(${cel.bind(n, sum(steps.g.entities.map(e, size(e.observations))), ´%d, %.1f´.format([n, n / 2]))})END`,
		`{'id':'each','foreach':['a','b'],'on_error':'continue','steps':[{READ}]},SAY(${steps.each.map(r, r.ok ? r.output.content : r.error.message).join()})END`,
		`{'id':'each','foreach':['a'],'on_error':'continue','steps':[{READ}]},SAY(${steps.each.filter(r, r.ok == false).map(r, r.error.code).join()})END`,
		`{'id':'p','parallel':{'a':{'steps':[{READ}]},'b':{'steps':[{WEATHER,'set':{'hottest':'${steps.w.temperature}'}}]},'c':{'steps':[GRAPH]}}},SAY(${steps.p.a.content + steps.w.conditions + steps.read.content})END`,
		`{'id':'each','foreach':['Chicago','New York'],'steps':[{'id':'w','use':'ev.get-structured-content','input':{'location':'${item}'}}],'output':'${steps.w.temperature * 1.8 + 32}'},
		 {'id':'s','use':'ev.get-sum','input':{'a':'${math.greatest(steps.each)}','b':'${math.round(sum(steps.each) / 2)}'}}`,
		`{'id':'s','use':'ev.get-sum','input':{'a':1,'b':'${input.pet.age}'}},SAY(${steps.s.json.qty})END`,
		`{'id':'s','use':'ev.get-env','output_schema':{'required':['json'],'properties':{'json':{'required':['HOME'],'properties':{'HOME':{'type':'string'}}}}}},SAY(${steps.s.json.HOME + steps.s.text})END`,
		`{'id':'ask','interrupt':{'message':'Go?','request':{'a':1},'outcomes':['yes','no'],'timeout':'1d','role':'admin','resume_schema':{'properties':{'to':{'type':'string','default':'a'}}}},'next':{'no':'$end','timeout':'$end'}},SAY(${steps.ask.to})END`,
		`{'id':'ok','use':'wf.recipes.approve','input':{'message':'?'}},SAY(${steps.ok.comment})IF(${steps.ok.approved})FI`,
		`{'id':'now','use':{'source':'wf.std','capability':'now'}},SAY(${timestamp(steps.now.time) - duration(´24h´)})IF(${timestamp(steps.now.time) > timestamp(run.started_at)})FI`,
		`SAY(input.txt, steps.md and $${HOME})END`,
	}
	for i, steps := range all {
		all[i] = checkJSON(checkValidHead + words.Replace(steps) + "]}")
	}
	return all
}

func TestValidWorkflowsOnThePublicServersGiveNoDiagnostic(t *testing.T) {
	h := newHost(t, nil)
	for id, name := range map[string]string{"fs": "filesystem", "mem": "memory", "ev": "everything"} {
		script, _ := filepath.Abs("../.ci/npm/node_modules/@modelcontextprotocol/server-" + name + "/dist/index.js")
		_, err := exec.LookPath("node")
		if err == nil {
			_, err = os.Stat(script)
		}
		if err != nil && os.Getenv("CI") != "true" {
			t.Skipf("this test needs Node and npm ci --prefix .ci/npm: %v", err)
		}
		transport := object{"kind": "stdio", "command": "node", "args": []string{script}}
		h.do("source.add", object{"source": object{"kind": "mcp", "id": id, "connect_timeout": "2m", "transport": transport}})
	}
	for i, doc := range checkValid() {
		if verdict := checkDraft(h, "draft.create", object{"id": fmt.Sprint("d", i), "workflow": json.RawMessage(doc)}); len(verdict.Diagnostics) > 0 {
			t.Errorf("%s\ngives %s", doc[len(checkValidHead):], encode(verdict.Diagnostics))
		}
	}
}

func TestTheEditorsSchemaAcceptsValidWorkflows(t *testing.T) {
	editors, notes := schema.Parse([]byte(checkFile(t, "../configs/workflow.schema.json")))
	if len(notes) > 0 {
		t.Fatal(notes)
	}
	for _, text := range checkValid() {
		doc, err := value.Decode([]byte(text))
		if issues := editors.Validate(doc); err != nil || len(issues) > 0 {
			t.Errorf("%s: %v %v", text[len(checkValidHead):], err, issues)
		}
	}
}
