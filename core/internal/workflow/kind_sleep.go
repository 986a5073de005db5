package workflow

// Sleep is the kind of a step that waits for a length of time.
const Sleep Kind = "sleep"

func init() {
	register(&Description{
		Kind: Sleep,
		key: key{
			doc:     `How long to wait, such as "30s", "1h30m" or "2d", or a template.`,
			schema:  durationSchema,
			aliases: []string{"wait", "delay"},
		},
		read: func(_ *parser, o *object, s *Step) { s.Template = o.duration("sleep") },
		Look: Look{
			Detail:  templateDetail,
			Summary: "waits {detail}",
			Purpose: "Waits for a time.",
			Icon:    "M8 2a6 6 0 1 0 .01 0M8 5v3.3l2.2 1.4",
		},
		docs: kindDocs{
			guide:  "`\"sleep\": \"10m\"`",
			takes:  "a duration",
			output: "null",
		},
	})
}
