package main

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

func TestMain(m *testing.M) {
	// Setup starts its own program as the host, and here that is the test binary.
	if len(os.Args) == 4 && os.Args[2] == "host" {
		main()
		return
	}
	harness.Main(m)
}

func putWFOnPath(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(harness.Binary(t, "wf"))+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func startAttempt(t *testing.T, task string) attempt {
	a := attempt{dir: filepath.Join(t.TempDir(), "attempt")}
	command(t, a, "", "setup", task)
	t.Cleanup(func() { _ = a.tellHost("stop", io.Discard) }) // It fails if the attempt has ended.
	return a
}

// command returns what a command prints.
func command(t *testing.T, a attempt, input string, args ...string) string {
	t.Helper()
	var out strings.Builder
	if err := run(t.Context(), append([]string{a.dir}, args...), strings.NewReader(input), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// solution is a file of testdata. In a call's arguments, $RUN stands for the newest run.
type solution struct {
	Calls []struct {
		Tool      string
		Arguments json.RawMessage
	}
	// The near miss has one text replaced by another, and the judge must say Why it fails.
	NearMiss struct{ Replace, With, Why string } `json:"near_miss"`
}

// judgeSolution makes the solution's calls, as an agent would, and judges them.
func judgeSolution(t *testing.T, task string, s solution, edit *strings.Replacer) verdict {
	a := startAttempt(t, task)
	var tools []string
	var read string
	for _, call := range s.Calls {
		arguments := edit.Replace(string(call.Arguments))
		if strings.Contains(arguments, "$RUN") {
			runs, err := (&judge{attempt: a}).awaitRuns(t.Context())
			if err != nil || len(runs) == 0 {
				t.Fatal("there is no run", err, read)
			}
			arguments = strings.ReplaceAll(arguments, "$RUN", runs[0].ID)
		}
		tools = append(tools, call.Tool)
		read += strings.TrimSuffix(command(t, a, arguments, "call", call.Tool), "\n")
	}
	t.Log(read)
	var v verdict
	if err := json.Unmarshal([]byte(command(t, a, "", "judge")), &v); err != nil {
		t.Fatal(err)
	}
	if v.Calls != len(tools) || !slices.Equal(v.Tools, tools) || v.Bytes != len(read) {
		t.Errorf("%+v, after the calls %v and %d bytes", v, tools, len(read))
	}
	return v
}

func TestTheJudgePassesARightWorkflowAndFailsANearMiss(t *testing.T) {
	putWFOnPath(t)
	for task := range tasks {
		data, err := os.ReadFile("testdata/" + task + ".json")
		if err != nil {
			t.Fatal(err)
		}
		var s solution
		if err := json.Unmarshal(data, &s); err != nil {
			t.Fatal(task, err)
		}
		t.Run(task+"/right", func(t *testing.T) {
			t.Parallel()
			if v := judgeSolution(t, task, s, strings.NewReplacer()); !v.Passed {
				t.Error(v.Why)
			}
		})
		t.Run(task+"/near_miss", func(t *testing.T) {
			t.Parallel()
			v := judgeSolution(t, task, s, strings.NewReplacer(s.NearMiss.Replace, s.NearMiss.With))
			if v.Passed || !strings.Contains(v.Why, s.NearMiss.Why) {
				t.Errorf("got %+v, want a failure with %q", v, s.NearMiss.Why)
			}
		})
	}
}

func TestJudgeAndStopEndBothServers(t *testing.T) {
	putWFOnPath(t)
	for _, ending := range []string{"judge", "stop"} {
		a := startAttempt(t, "undo")
		at, err := a.addresses()
		if err != nil {
			t.Fatal(err)
		}
		command(t, a, "", ending)
		for _, url := range []string{at.WF, at.Host} {
			harness.Eventually(t, ending+" closes "+url, func() bool {
				connection, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
				if err == nil {
					connection.Close()
				}
				return err != nil
			})
		}
	}
}

func TestAToolsFailureIsQuotedAsItIs(t *testing.T) {
	putWFOnPath(t)
	a := startAttempt(t, "undo")
	text := command(t, a, `{"id": "run_absent"}`, "call", "run_inspect")
	_, err := (&judge{attempt: a}).call(t.Context(), "run_inspect", object{"id": "run_absent"})
	if err == nil || err.Error()+"\n" != "run_inspect: "+text {
		t.Errorf("got %v, want the tool's name and %q", err, text)
	}
}
