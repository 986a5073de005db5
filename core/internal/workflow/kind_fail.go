package workflow

import "github.com/wf/wf/core/diag"

// Fail is the kind of a step that fails its block with a message.
const Fail Kind = "fail"

func init() {
	register(&Description{
		Kind: Fail,
		key: key{
			doc:    "Fails the block with this message.",
			schema: templateSchema,
			form:   formField{label: "Message", control: proseControl},
		},
		read:        readFail,
		AlwaysFails: true,
		Title:       "Stop with an error",
		Starter:     `{"id": "stop", "fail": "This can't go on."}`,
		Look: Look{
			Detail:  templateDetail,
			Summary: "stops with an error",
			Purpose: "Fails on purpose.",
			Icon:    "M4 4l8 8m0-8l-8 8",
		},
		docs: kindDocs{
			guide:     "`\"fail\": \"message\"`",
			takes:     "a message",
			successes: "none: it fails its block",
		},
	})
}

func readFail(p *parser, o *object, s *Step) {
	s.Template = o.template("fail")
	for _, name := range []string{"next", "set"} {
		if o.has(name) {
			d := p.problem(o.at(name), `a "fail" step fails its block, so its %q would never be used`, name)
			d.Fix = []diag.PatchOp{{Op: "remove", Path: d.Path}}
		}
	}
	s.Routes = nil
	s.Set = nil
}
