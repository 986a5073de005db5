package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

func projectFile(t *testing.T, path string) string {
	data, err := os.ReadFile(filepath.Join(harness.Root(t), path))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// readmeCommands returns the commands of the README that start with prefix.
func readmeCommands(t *testing.T, prefix string) string {
	var commands []string
	for _, command := range shellCommands(projectFile(t, "README.md")) {
		if strings.HasPrefix(command, prefix) {
			commands = append(commands, command)
		}
	}
	if commands == nil {
		t.Fatalf("no command of the README starts with %q", prefix)
	}
	return strings.Join(commands, "\n")
}

// runScript requires each command to succeed, and returns their output.
func runScript(t *testing.T, dir, script string, env ...string) string {
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return string(out)
}

func TestTheReadmeInstallsAndStartsAProject(t *testing.T) {
	t.Parallel()
	r := newReader(t)
	r.home.Write("Library/Application Support/Claude/claude_desktop_config.json", `{"mcpServers": {"notes": {"command": "notes-server"}}}`)
	r.follow("README.md")
	wantText(t, r.printed.of(t, "source import"), "notes", "added")

	example := harness.Example(t, "pay_bills")
	for shown, original := range map[string]string{"pay_bills.yaml": "workflow.yaml", "bills.csv": "bills.csv"} {
		if r.home.Read("hello/"+shown) != example.Read(original) {
			t.Errorf("the README's %s is not the example's %s", shown, original)
		}
	}
}

func TestTheTutorialWorksAsWritten(t *testing.T) {
	t.Parallel()
	r := newReader(t)
	r.follow("docs/tutorial.md")

	// The rest is what the reader's agent does.
	page := projectFile(t, "docs/tutorial.md")
	wantText(t, page, clientSnippet(t, "claude_desktop_config.json"), "`http://127.0.0.1:8765/mcp`")
	agent := connectAgent(t, r.home.URL("/mcp"))
	agent.call("run_start", `{"deployment": "watch.default", "input": {"page": "healthz"}}`).Want(t, "output", `{"up":true}`)
	agent.call("run_list", `{"asking": true}`).Want(t, "items/0/started_by", "trigger:shop")
}

func TestCIRunsTheReadmesTestCommand(t *testing.T) {
	wantText(t, projectFile(t, ".ci/run"), "\n"+readmeCommands(t, "go test ")+"\n")
}
