package machine_test

import (
	"strings"
	"testing"

	"github.com/wf/wf/core/internal/machine"
)

func TestARefusedDoneGivesTheOnlyPayloadThatFits(t *testing.T) {
	for result, want := range map[string]string{
		`{"type": "null"}`:   `send {"result":null}`,
		`{"const": "ok"}`:    `send {"result":"ok"}`,
		`{"type": "string"}`: "doesn't fit resume_schema",
	} {
		doubt := machine.Interrupt{
			Kind:         machine.KindInDoubt,
			Outcomes:     []string{"done"},
			ResumeSchema: []byte(`{"type": "object", "required": ["result"], "properties": {"result": ` + result + `}}`),
		}
		_, _, err := doubt.CheckAnswer("done", map[string]any{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("for %s the error is %v", result, err)
		}
	}
}
