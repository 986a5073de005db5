package e2e_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/wf/wf/internal/harness"
)

// isolatedProject tells the test that it is the copy inside the network namespace.
const isolatedProject = "WF_TEST_ISOLATED_PROJECT"

// OpenCode installs packages in the background, so the test runs itself again where there is only loopback.
func TestOpenCode(t *testing.T) {
	if dir := os.Getenv(isolatedProject); dir != "" {
		driveOpenCode(t, dir)
		return
	}
	t.Parallel()
	opencode := harness.NPMFile(t, "opencode-linux-x64-baseline/bin/opencode")
	if out, err := exec.Command("unshare", "-rn", "true").CombinedOutput(); err != nil {
		skipOutsideCI(t, "needs unshare -rn", fmt.Sprint(err, " ", string(out)))
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	p := treeProject(t)
	p.Write(harness.ConfigName, `{"version": 1}`) // The namespace has the default port to itself.
	p.Write("opencode.json", clientSnippet(t, "opencode.json"))
	cmd := p.Command("unshare", "-rn", self, "-test.run=^TestOpenCode$", "-test.v")
	path := strings.Join([]string{filepath.Dir(harness.Binary(t, "wf")), filepath.Dir(opencode), os.Getenv("PATH")}, ":")
	cmd.Env = []string{isolatedProject + "=" + p.Dir, "HOME=" + t.TempDir(), "PATH=" + path}
	if result := harness.Start(t, cmd).Wait(); result.Exit != 0 || !strings.Contains(result.Stdout, "--- PASS: TestOpenCode") {
		t.Fatal(result.Stdout)
	}
	for _, deployment := range []string{"double.default", "tree.default"} {
		p.WF("run", "list", "--deployment", deployment).Reply(t, 0).Want(t, "items/0/status", "completed", "items/1", "null")
	}
}

func driveOpenCode(t *testing.T, dir string) {
	raiseLoopback(t)
	harness.Start(t, exec.Command("wf", "serve")).AwaitLog("wf is serving")
	model := httptest.NewServer(scriptedModel{t})
	defer model.Close()
	cmd := exec.Command("opencode", "run", "--title", "test", "--model", "scripted/model", "Double 21 with a workflow.")
	cmd.Env = append(os.Environ(), "PWD="+dir, "OPENCODE_DISABLE_MODELS_FETCH=true", "OPENCODE_DISABLE_AUTOUPDATE=true", "OPENCODE_DISABLE_DEFAULT_PLUGINS=true",
		`OPENCODE_CONFIG_CONTENT={"provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "models": {"model": {}},
			"options": {"apiKey": "none", "baseURL": "`+model.URL+`"}}}}`)
	result := harness.Start(t, cmd).Wait()
	wantText(t, result.Stdout, modelsLastWords)
}

func raiseLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(socket)
	request, _ := unix.NewIfreq("lo") // Only a long name fails.
	request.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		t.Fatal(err)
	}
}

const modelsLastWords = "Every call gave what it should."

// modelScript is the model's calls, each with a part of the result that it must be shown.
var modelScript = []struct{ tool, arguments, want string }{
	{"wf_guide", `{}`, "Writing a workflow"},
	{"wf_cap_list", `{"query": "constant"}`, "wf.std.constant"},
	{"wf_publish", `{"input": {"n": 21}, "workflow": {"name": "double", "output": "${steps.twice.value}",
		"steps": [{"id": "twice", "use": "wf.std.constant", "input": {"value": "${input.n * 2}"}}]}}`, `"output":42`},
	{"wf_run_start", `{"deployment": "tree.defualt"}`, `"operation":"deploy_list"`},
	{"wf_flow_tree_default", `{"root": {"children": [{"label": "leaf"}]}}`, `"status":"completed"`},
}

// scriptedModel is an OpenAI-compatible chat endpoint that follows modelScript.
type scriptedModel struct{ t *testing.T }

type chatMessage struct {
	Role    string
	Content any
}

func (m scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var chat struct{ Messages []chatMessage }
	if err := json.Unmarshal(body, &chat); err != nil || !strings.Contains(string(body), "1. guide") {
		m.t.Errorf("the model was not given wf's instructions: %v", err)
	}
	results := slices.DeleteFunc(chat.Messages, func(message chatMessage) bool { return message.Role != "tool" })
	turn := len(results)
	if turn > 0 && !strings.Contains(fmt.Sprint(results[turn-1].Content), modelScript[turn-1].want) {
		m.t.Errorf("%s gave %v", modelScript[turn-1].tool, results[turn-1].Content)
	}
	delta, finish := `{"role": "assistant", "content": `+quoteJSON(modelsLastWords)+`}`, "stop"
	if turn < len(modelScript) {
		delta, finish = fmt.Sprintf(`{"role": "assistant", "tool_calls": [{"index": 0, "id": "call_%d", "type": "function", "function": {"name": %s, "arguments": %s}}]}`,
			turn, quoteJSON(modelScript[turn].tool), quoteJSON(modelScript[turn].arguments)), "tool_calls"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: {\"choices\": [{\"index\": 0, \"delta\": %s, \"finish_reason\": %q}]}\n\ndata: [DONE]\n\n", delta, finish)
}
