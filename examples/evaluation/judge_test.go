package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestTheJudgePassesARightWorkflowAndFailsANearMiss(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(harness.Binary(t, "wf"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	var solutions map[string]struct {
		Input, Workflow json.RawMessage
		Spoil           [2]string
	}
	data, err := os.ReadFile("testdata/solutions.json")
	if err != nil || json.Unmarshal(data, &solutions) != nil || len(solutions) != 5 {
		t.Fatal("the solutions can't be read", err)
	}
	for name, s := range solutions {
		for workflow, right := range map[string]bool{string(s.Workflow): true, strings.Replace(string(s.Workflow), s.Spoil[0], s.Spoil[1], 1): false} {
			t.Run(fmt.Sprint(name, "/", right), func(t *testing.T) {
				dir := filepath.Join(t.TempDir(), "attempt")
				do := func(in string, into any, args ...string) {
					var out strings.Builder
					if err := run(t.Context(), append([]string{dir}, args...), strings.NewReader(in), &out); err != nil {
						t.Fatal(err)
					}
					if err := json.Unmarshal([]byte(out.String()), into); into != nil && err != nil {
						t.Fatal(err, out.String())
					}
				}
				do("", nil, "setup", name, "../report_workflow/ops.py")
				var published struct{ Run summary }
				do(fmt.Sprintf(`{"workflow": %s, "input": %s}`, workflow, s.Input), &published, "call", "publish")
				if published.Run.Status == "interrupted" {
					do(fmt.Sprintf(`{"id": %q, "outcome": "approved"}`, published.Run.ID), nil, "call", "run_resume")
				}
				var v verdict
				if do("", &v, "judge"); v.Passed != right || published.Run.ID == "" || v.Calls[0] != "publish" || v.Bytes == 0 {
					t.Errorf("%+v, after the run %+v", v, published.Run)
				}
			})
		}
	}
}

func TestAToolsFailureIsQuotedAsItIs(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(harness.Binary(t, "wf"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	a := attempt{dir: filepath.Join(t.TempDir(), "attempt")}
	if err := a.setUp("report", "../report_workflow/ops.py", t.Output()); err != nil {
		t.Fatal(err)
	}
	session, err := a.connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	arguments := map[string]any{"id": "run_absent"}
	text, isError, err := callTool(t.Context(), session, "run_inspect", arguments)
	if err != nil || !isError {
		t.Fatalf("an absent run gave %q, %v", text, err)
	}
	j := &judge{attempt: a, session: session}
	if _, err := j.call(t.Context(), "run_inspect", arguments); err == nil || err.Error() != "run_inspect: "+text {
		t.Errorf("got %v, want the tool's name and %q", err, text)
	}
}
