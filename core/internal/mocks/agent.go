package mocks

import (
	"maps"
	"regexp"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// agentPart matches the address of an agent's turn, tool call or approval, and <id>.turn, which stands for all its turns.
// Its groups are the agent's id, and what follows the turn.
var agentPart = regexp.MustCompile(`([^.#]+)(?:#\d+)?\.turn(?:\[\d+\](\.tool\[\d+\](?:\.approve)?)?)?$`)

// readerOfPart returns what reads a mock for the part of an agent that the key names, or nil if it names none.
func readerOfPart(root *check.Program, key string) mockReader {
	match := agentPart.FindStringSubmatch(key)
	if match == nil {
		return nil
	}
	program, step := findStep(programAt(root, key), match[1], map[*check.Program]bool{})
	if step == nil || step.Kind != workflow.Agent {
		return nil
	}
	if isTurn := match[2] == ""; isTurn {
		return readerOf(program, workflow.AgentOf(step).Turn)
	}
	return readToolMock
}

// addressWord matches an id, or a word such as "turn", in an address.
var addressWord = regexp.MustCompile(`[A-Za-z_][\w-]*`)

// nearestPart returns the key of an agent's part that a key is a misspelling of, or "".
func nearestPart(root *check.Program, key string) string {
	words := append([]string{"turn", "tool", "approve"}, value.Keys(root.ByID)...)
	corrected := addressWord.ReplaceAllStringFunc(key, func(word string) string {
		if near := diag.Nearest(word, words); len(near) > 0 && !slices.Contains(words, word) {
			return near[0]
		}
		return word
	})
	if readerOfPart(root, corrected) == nil {
		return ""
	}
	return corrected
}

// readToolMock leaves the outcome and the output for the test to judge, since only that knows which tool is called.
func readToolMock(given any) (*replay.Mock, []schema.Issue) {
	if issues := mockSchema.Validate(given); len(issues) > 0 {
		return nil, issues
	}
	fields := given.(map[string]any)
	outcome, _ := fields["outcome"].(string)
	if fields["error"] != nil || outcome == workflow.Error || outcome == workflow.InDoubt {
		return &replay.Mock{Outcome: outcome, Error: readFailure(fields["error"])}, nil
	}
	return &replay.Mock{Outcome: outcome, Output: outputOf(fields)}, nil
}

// turnAgentIntoCall puts one call in the place of all that an agent does.
func turnAgentIntoCall(program *check.Program, step *workflow.Step) {
	agent := workflow.AgentOf(step)
	output, _ := schema.New(program.AgentOutput(step).Doc())
	if agent.Schema != nil {
		output = output.WithField("value", agent.Schema)
	}
	program.Contracts[step] = &check.Contract{
		Ref:      workflow.Ref{Source: agent.Turn.Capability.Source, Name: string(workflow.Agent)},
		Input:    schema.Any,
		Output:   output,
		Outcomes: []string{workflow.OK},
	}
}

// asAgentOutput fills in what the mock of a whole agent leaves out.
func asAgentOutput(output any) any {
	fields, isObject := output.(map[string]any)
	if !isObject {
		return output
	}
	filled := map[string]any{"text": "", "turns": int64(1), "messages": []any{}}
	if answer, hasAnswer := fields["value"]; hasAnswer {
		filled["text"] = string(value.Encode(answer))
	}
	maps.Copy(filled, fields)
	return withUsage(filled)
}
