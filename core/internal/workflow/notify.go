package workflow

// InterruptVariable is the name under which the steps of a "notify" read their question, and its link.
const InterruptVariable = "interrupt"

var notifyObject = newObjectType("notify", `"notify"`, []key{required(stepsKey)})

var notifyKey = key{
	name:   "notify",
	doc:    `A block that runs while the question is open. Its calls can send "interrupt.url", a link to answer with.`,
	schema: notifyObject.ref(),
	form: formField{
		hint: "Steps that run while the question is open. They can send interrupt.url, a link to answer with.",
	},
	aliases: []string{"notification", "on_open"},
}

// NotifyFeature is among the needs of each workflow that has a "notify".
var NotifyFeature = featureOf(notifyObject.name, stepsKey.name)

// Notify returns the block that an interrupt runs while its question is open, or nil.
func (s *Step) Notify() *Block {
	if s.Kind != Interrupt || len(s.Blocks) == 0 {
		return nil
	}
	return s.Blocks[0]
}

// readNotify gives the interrupt s the block that stands under "notify" in o, if there is one.
func readNotify(p *parser, o *object, s *Step) {
	if !o.has("notify") {
		return
	}
	given := o.values["notify"]
	if list, isList := given.([]any); isList {
		given = map[string]any{"steps": list}
		d := p.problem(o.at("notify"), `"notify" is an object: {"steps": […]}`)
		d.Fix = Put("replace", d.Path, given)
	}
	notify := p.object(given, o.at("notify"), notifyObject)
	if notify == nil {
		return
	}
	s.Blocks = []*Block{p.block(notify, s)}
}
