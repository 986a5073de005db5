package core_test

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// checkGenerator draws schemas, values that fit them, and workflows with holes for expressions.
type checkGenerator struct {
	t     *rapid.T
	steps int
}

// below is uniform, where rapid's own integers favour the small ones.
func (g *checkGenerator) below(n int) int {
	bits := 0
	for range 10 {
		if bits *= 2; rapid.Bool().Draw(g.t, "") {
			bits++
		}
	}
	return bits % n
}

func (g *checkGenerator) pick(options ...string) string { return options[g.below(len(options))] }

func (g *checkGenerator) fill(text, mark string, with func() string) string {
	parts := strings.Split(text, mark)
	for i := range parts[1:] {
		parts[i] += with()
	}
	return strings.Join(parts, "")
}

func (g *checkGenerator) object(depth int) string {
	return fmt.Sprintf(`{'type':'object','required':[%s],'properties':{'a':%s,'b':%s}}`, g.pick(`'a'`, `'a','b'`, `'b'`), g.schema(depth), g.schema(depth))
}

func (g *checkGenerator) schema(depth int) string {
	switch kind := g.below(7); {
	case depth > 0 && kind == 0:
		return g.object(depth - 1)
	case depth > 0 && kind == 1:
		return `{'type':'array','items':` + g.schema(depth-1) + `}`
	case depth > 0 && kind == 2:
		return `{'anyOf':[` + g.schema(depth-1) + "," + g.pick(`{'type':'null'}`, g.schema(depth-1)) + `]}`
	}
	return `{'type':` + g.pick(`'integer'`, `'number'`, `'string'`, `'boolean'`, `['string','null']`, `['integer','string']`) + `}`
}

func (g *checkGenerator) value(t *schema.Type) any {
	switch t.Kind {
	case schema.Union:
		return g.value(t.Alts[g.below(len(t.Alts))])
	case schema.List:
		return []any{g.value(t.Items), g.value(t.Items)}[:g.below(3)]
	case schema.Object:
		fields := object{}
		for _, name := range t.Names() {
			if t.Required[name] || g.below(2) == 0 {
				fields[name] = g.value(t.Props[name])
			}
		}
		return fields
	}
	options := map[schema.Kind][]any{
		schema.Null: {nil}, schema.Bool: {true, false}, schema.Int: {int64(0), int64(2)}, schema.Number: {int64(1), 0.5}, schema.String: {"", "x"},
	}[t.Kind]
	return options[g.below(len(options))]
}

// A hole stands in a workflow as one of these names, and holds this constant until it is filled.
var checkHoles = map[string]string{"ANY": "1", "COND": "true", "LIST": "[1]", "INT": "1", "TEXT": "´t´"}

func (g *checkGenerator) block(depth int) string {
	var steps []string
	for range 1 + g.below(2+depth) {
		g.steps++
		head := fmt.Sprintf(`{'id':'s%d',`, g.steps)
		kinds := []string{
			`'use':'t.tool','input':{'n':'${INT}','s':'${TEXT}'}`, `'use':'t.tool','input':{'n':1}`, `'value':'${ANY}'`, `'value':{'a':'${ANY}','b':['${ANY}']}`,
			`'sleep':'1s'`, `'interrupt':{'message':'? ${ANY}','resume_schema':OUT}`, `'workflow':'child','input':{'n':'${INT}'}`,
			`BLOCK`, `'switch':[{'when':'${COND}',BLOCK},{'when':'${COND}','next':'$end'},{BLOCK}]`, `'parallel':{'a':{BLOCK},'b':{BLOCK}}`,
			`'foreach':'${LIST}',` + g.pick("", `'on_error':'continue',`) + `BLOCK`, `'switch':[{'when':'${COND}','steps':[{'id':'f` + fmt.Sprint(g.steps) + `','fail':'${ANY}'}]}]`,
		}
		kind := g.pick(kinds[:min(len(kinds), 7+5*depth)]...)
		kind = g.fill(kind, "BLOCK", func() string { return g.block(depth - 1) })
		steps = append(steps, head+g.pick("", "", `'if':'${COND}',`)+g.pick("", "", `'set':{'a':'${TEXT}'},`, `'set':{'b':'${INT}'},`)+
			g.pick("", "", `'next':{'error':'$end'},`)+kind+"}")
	}
	return `'steps':[` + strings.Join(steps, ",") + `]` + g.pick("", `,'output':'${ANY}'`)
}

func (g *checkGenerator) path() string {
	step := fmt.Sprint("s", 1+g.below(g.steps))
	root := g.pick("input", "input", "input", "state", "item", "steps."+step, "steps."+step, "steps.?"+step, "errors."+step)
	return root + g.pick("", ".a", ".b", ".a", ".b", ".?a", ".?b", ".a.a", ".a.?b", ".b.a", ".b[?0]", ".message")
}

// expression is blind to types: it is the check that chooses among them. P is one path throughout, and Q any.
func (g *checkGenerator) expression(hole string) string {
	conditions := []string{"has(P)", "!has(P)", "P != null", "P == null", "P", "!P", "P > 0", "P.hasValue()", "type(P) == string", "type(P) != int", "P == ´x´",
		"P.orValue(0) > 0", "size(P) > 0", "P.exists(x, x == Q)", "´a´ in P", "has(P) && P != null", "Q in P"}
	values := []string{"P", "P", "P", "P.orValue(1)", "P.orValue(´d´)", "P + Q", "P * 2", "P / 2", "-P", "size(P)", "string(P)", "P.trim()", "[P, Q]", "{´a´: P}", "P.a", "sum(P)",
		"P.map(x, x.a)", "P.filter(x, x != null)", "P.filter(x, x.ok).map(x, x.output)", "P.sort()", "P.join()", "P.first()", "math.round(P)", "math.greatest(P, 1)", "lists.range(size(P))"}
	form := g.pick(values...)
	if hole == "COND" {
		form = g.pick(conditions...)
	}
	form = strings.NewReplacer("C", g.pick(conditions...), "V", form, "K", checkHoles[hole]).Replace(g.pick("V", "(C) ? V : K", "(C) ? K : V"))
	return g.fill(strings.ReplaceAll(strings.ReplaceAll(form, "Q", "#"), "P", g.path()), "#", g.path)
}

func checkDecode(text string) any {
	v, err := value.Decode([]byte(checkJSON(text)))
	if err != nil {
		panic(fmt.Sprint(text, err))
	}
	return v
}
