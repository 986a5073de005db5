package workflow

import "strings"

// Code is the kind of a step that runs JavaScript.
const Code Kind = "code"

// defaultCodeTimeout bounds a code step that has no "timeout".
const defaultCodeTimeout = "10s"

// Script is the Step.Settings of a code step. It is text, and never a template.
type Script struct {
	// Text is the body of a function of "input".
	Text string
	// Items holds the strings of a "code" that is written as a list, and is nil otherwise.
	Items []string
}

func init() {
	register(&Description{
		Kind: Code,
		key: key{
			doc:     `The body of a JavaScript function of "input", as a string or a list of lines. It is not a template.`,
			schema:  `{"type": ["string", "array"], "items": ` + stringSchema + `}`,
			form:    formField{hint: "JavaScript that reads input, and returns the step's output.", control: codeControl},
			aliases: []string{"script", "js", "javascript", "jsCode"},
		},
		otherKeys: []key{inputKey, timeoutKey, outputSchemaKey},
		read:      readCode,
		Title:     "Run code",
		Starter:   `{"id": "code", "code": "return {};", "input": {}}`,
		Look: Look{
			Summary: "runs code",
			Purpose: "Runs a few lines of JavaScript.",
			Icon:    "M5.5 4.5L2 8l3.5 3.5m5-7L14 8l-3.5 3.5",
		},
		docs: kindDocs{
			guide:  "`\"code\": \"return input.a + 1\", \"input\": {…}` runs JavaScript, which sees only `input` (topic `code`).",
			takes:  "[JavaScript](code.md)",
			output: "what it returns",
		},
	})
}

// Script returns the code of a code step, and the zero Script for any other.
func (s *Step) Script() Script {
	script, _ := s.Settings.(Script)
	return script
}

func readCode(p *parser, o *object, s *Step) {
	script, ok := readScript(o.values["code"])
	if !ok {
		p.problem(o.at("code"), `"code" must be a string or a list of lines, not %s`, preview(o.values["code"]))
		s.Broken = true
	}
	s.Settings = script
	s.Input = o.input()
	s.OutputSchema = o.schema("output_schema")
	s.Timeout = o.duration("timeout")
	if s.Timeout == nil {
		s.Timeout = p.template(defaultCodeTimeout, o.at("timeout"))
	}
}

func readScript(given any) (Script, bool) {
	if text, ok := given.(string); ok {
		return Script{Text: text}, true
	}
	list, ok := given.([]any)
	if !ok {
		return Script{}, false
	}
	var lines []string
	for _, item := range list {
		line, ok := item.(string)
		if !ok {
			return Script{}, false
		}
		lines = append(lines, line)
	}
	return Script{Text: strings.Join(lines, "\n"), Items: lines}, true
}
