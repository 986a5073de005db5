package workflow

import "github.com/wf/wf/core/internal/expr"

// Concurrency bounds a deployment's unfinished runs that have the same key.
type Concurrency struct {
	// Key sees only the input and vars. It is nil where all runs have the same key.
	Key   *expr.Template
	Limit int
	// Skips and Replaces say what one run too many does. With neither, it is queued.
	Skips, Replaces bool
}

var concurrencyObject = newObjectType("concurrency", `"concurrency"`, []key{
	{
		name:    "key",
		doc:     `A template of the input, such as "${input.customer}". Default: the same for all runs.`,
		form:    formField{hint: "Made from the inputs, such as the customer. If it is empty, all runs have the same key.", control: templateControl, isCommon: true},
		schema:  stringSchema,
		aliases: []string{"group", "by", "per"},
	},
	{
		name:    "limit",
		doc:     "How many runs with the same key may be under way. Default: 1.",
		form:    formField{isCommon: true},
		schema:  countSchema,
		aliases: []string{"max", "max_runs"},
	},
	{
		name:    "when_full",
		doc:     `Whether one more run waits for its turn, is not started, or cancels and undoes the oldest. Default: "queue".`,
		form:    formField{isCommon: true},
		schema:  `{"enum": ["queue", "skip", "replace"]}`,
		aliases: []string{"policy", "strategy", "on_limit", "on_full"},
	},
})

var concurrencyKey = key{
	name:   "concurrency",
	doc:    "Makes the runs of a deployment that have the same key take turns.",
	schema: concurrencyObject.ref(),
}

// readConcurrency returns nil for a workflow whose runs take no turns.
func readConcurrency(p *parser, document *object) *Concurrency {
	if !document.has("concurrency") {
		return nil
	}
	if n, isCount := document.values["concurrency"].(int64); isCount && n > 0 {
		d := p.problem(document.at("concurrency"), `a workflow's "concurrency" is an object: {"limit": %d}`, n)
		d.Fix = Put("replace", d.Path, map[string]any{"limit": n})
		return nil
	}
	o := document.child("concurrency", concurrencyObject)
	if o == nil {
		return nil
	}
	whenFull := o.choice("when_full", "queue", "skip", "replace")
	key := o.textTemplate("key")
	key.MarkAsKey()
	if o.values["key"] == "" {
		p.problem(o.at("key"), `"key" can't be empty; to give all runs the same key, leave it out`)
	}
	return &Concurrency{
		Key:      key,
		Limit:    o.count("limit", 1),
		Skips:    whenFull == "skip",
		Replaces: whenFull == "replace",
	}
}
