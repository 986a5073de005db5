package workflow

// Group is the kind of a step that is only a block, so that several steps can be caught or timed as one.
const Group Kind = "steps"

func init() {
	register(&Description{
		Kind:      Group,
		key:       stepsKey,
		otherKeys: []key{outputKey, timeoutKey},
		read:      readGroup,
		Blocks:    []string{"steps"},
		Failures:  []string{TimedOut},
		Title:     "Group steps",
		Starter:   `{"id": "group", "steps": []}`,
		Look: Look{
			Summary: "a group of steps",
			Purpose: "Runs its steps as one.",
		},
		docs: kindDocs{
			guide:  "`\"steps\": […]` is a block.",
			takes:  "a block",
			output: "the block's",
		},
	})
}

func readGroup(p *parser, o *object, s *Step) {
	s.Timeout = o.duration("timeout")
	s.Blocks = []*Block{p.block(o, s)}
}
