package core_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wf/wf/core/diag"
)

func TestGraphOfEveryKindOfRoute(t *testing.T) {
	h := newHost(t, nil)
	h.publish(`{"name": "w", "steps": [
		{"id": "ask", "interrupt": {"message": "Go?", "outcomes": ["yes", "no"]}, "next": {"no": "$end"}},
		{"id": "pick", "switch": [{"when": "${1 > 2}", "next": "ask"}, {"steps": [{"id": "nap", "sleep": "1s"}]}]},
		{"id": "each", "foreach": "${[1]}", "steps": [
			{"id": "get", "use": "wf.std.uuid", "next": {"ok": "$end", "error": "note"}}, {"id": "note", "value": 1}]},
		{"id": "both", "parallel": {"a": {"steps": [{"id": "one", "value": 1}]}}},
		{"id": "stop", "if": "${false}", "fail": "no"}]}`)
	r := h.do("artifact.graph", `{"id": "w"}`).is("/version", "1")
	r.is("/nodes/6", `{"id": "each.get", "kind": "use", "label": "get", "parent": "each", "detail": "wf.std.uuid", "path": "/steps/2/steps/0"}`)
	r.is("/nodes/4/id", `"pick.nap"`).is("/nodes/11/id", `"both.a.one"`)
	r.is("/kinds/parallel", `{"summary": "side by side", "purpose": "Runs its branches at the same time.",
		"icon": "M5 2.5v11M11 2.5v11", "blocks": ["parallel/*/steps"]}`)
	r.is("/kinds/interrupt/asks_person", "true").is("/kinds/workflow", "null")
	want := `flowchart TD
  n0(["start"])
  n1[/"ask<br>Go?"/]
  subgraph n2["pick"]
    subgraph n3["otherwise"]
      n4["nap<br>sleep 1s"]
    end
  end
  subgraph n5["each, for each of #91;1#93;"]
    n6["get<br>wf.std.uuid"]
    n7["note"]
    n8(["end"])
  end
  subgraph n9["both, in parallel"]
    subgraph n10["a"]
      n11["one"]
    end
  end
  n12["stop<br>fail no<br>if false"]
  n13(["end"])
  n0 --> n1
  n6 --> n8
  n6 -.->|"error"| n7
  n7 --> n8
  n1 -->|"yes"| n2
  n1 -->|"no"| n13
  n2 -->|"1 #62; 2"| n1
  n2 -->|"otherwise"| n5
  n5 --> n9
  n9 --> n12
  n12 -.->|"skipped"| n13
`
	if diff := cmp.Diff(want, r.text("/mermaid")); diff != "" {
		t.Error(diff)
	}
	h.refused("artifact.graph", `{"id": "w", "version": 2}`, diag.NotFound, "its latest is 1")
	h.refused("artifact.graph", `{"draft": "w", "version": 1}`, diag.InvalidParams, "no version")
	h.refused("artifact.graph", `{"id": "w", "draft": "w"}`, diag.InvalidParams, "exactly one")
}

func TestGraphOfADraftIsWholeHoweverBrokenThatIs(t *testing.T) {
	h := newHost(t, nil)
	for i, steps := range []string{
		`[]`, `7`, `[7, {}, {"id": ""}, {"id": "$end", "value": 1}, {"id": "$start", "next": "$start"}]`,
		`[{"id": "a", "value": 1, "next": "nowhere"}, {"id": "a", "steps": [{"id": "b", "next": "a"}]}, {"id": "a.b", "value": 1, "use": "x"}]`,
		`[{"id": "p", "parallel": {"": {"steps": [{"id": "x", "next": "$end"}]}, "$0": 1, "a.b": {"steps": []}}}, {"id": "s", "switch": [1, {"next": 2}]}]`,
		`[{"id": "\"]\nclick n0 <b>` + "`" + `\u001b%%{init}%% direction LR", "interrupt": 3, "next": {"a|b": "$end"}}]`,
	} {
		id := fmt.Sprint("d", i)
		h.do("draft.create", object{"id": id, "workflow": json.RawMessage(`{"steps": ` + steps + `}`)})
		var g struct {
			Mermaid string
			Nodes   []struct{ ID, Parent, Kind, Path string }
			Kinds   map[string]struct{ Summary string }
			Edges   []struct{ From, To string }
		}
		if err := json.Unmarshal(h.do("artifact.graph", object{"draft": id}).raw, &g); err != nil {
			t.Fatal(err)
		}
		parents := map[string]string{"": ""}
		for _, n := range g.Nodes {
			_, twice := parents[n.ID]
			if _, placed := parents[n.Parent]; twice || !placed {
				t.Errorf("%s: the node %v comes twice, or before its parent", steps, n)
			}
			parents[n.ID] = "in " + n.Parent
			if isStep := n.Path != "" && n.Kind != "branch"; isStep && g.Kinds[n.Kind].Summary == "" {
				t.Errorf("%s: the kind of %v is not described", steps, n)
			}
		}
		for _, e := range g.Edges {
			if parents[e.From] == "" || parents[e.From] != parents[e.To] {
				t.Errorf("%s: the edge %v joins no siblings", steps, e)
			}
		}
		if strings.ContainsAny(g.Mermaid, "\x1b`%") || strings.Contains(g.Mermaid, "<b>") || strings.Contains(g.Mermaid, "\nclick") || strings.Contains(g.Mermaid, "direction ") {
			t.Errorf("a name isn't escaped in\n%s", g.Mermaid)
		}
	}
}
