package core

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestYAMLIsReadBackAsTheSameJSON(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"a", " ", "\n", "\t", "\r", ":", "#", "-", "'", `"`, `\`, "<<", "${x}", "null", "~", "true", "007", "1e3", "0x1F", "2026-01-02",
		"*", "&", "!", "|", ">", "{", "[", "?", "%", "---", "é", "😀", "\u0085", "\u2028", "\ufeff", "\x00", strings.Repeat("long ", 30),
	}
	random := rand.New(rand.NewPCG(25, 1))
	api := &WorkflowApi{}
	for range 5000 {
		var text strings.Builder
		for range random.IntN(5) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		quoted, _ := jsontext.AppendQuote(nil, text.String())
		want := fmt.Sprintf(`{"9":%s,"1":[%[1]s,[%[1]s],{%[1]s:%[1]s}],"n":[9223372036854775807,-0.50,1e-7,true,null,{},[]]}`, quoted)
		written, err := api.writeWorkflowYAML(t.Context(), draftOrWorkflow{Workflow: json.RawMessage(want)})
		if err != nil {
			t.Fatalf("%s: %v", want, err)
		}
		read, err := api.readWorkflowText(t.Context(), fromTextRequest{Text: written.Text, Syntax: "yaml"})
		if err != nil || string(read.Workflow) != want {
			t.Fatalf("%s came back as %s (%v, %v) from\n%s", want, read.Workflow, read.Mistake, err, written.Text)
		}
	}
}

func TestTextThatIsNoWorkflowGivesItsLine(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		format, text string
		line         int
		message      string
	}{
		{"yaml", "name: a\nname: b", 2, "duplicate key"},
		{"yaml", "name", 1, "is an object"},
		{"json", "{\n\"name\": a}", 2, "invalid"},
		{"json", "", 1, "empty"},
	} {
		read, err := (&WorkflowApi{}).readWorkflowText(t.Context(), fromTextRequest{Text: c.text, Syntax: c.format})
		if err != nil || read.Workflow != nil || read.Mistake.Line != c.line || !strings.Contains(read.Mistake.Message, c.message) {
			t.Errorf("%q: %+v, %v", c.text, read.Mistake, err)
		}
	}
}
