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
	bin := t.TempDir()
	runScript(t, harness.Root(t), readmeCommands(t, "go install "), "GOBIN="+bin)
	out := runScript(t, t.TempDir(), readmeCommands(t, "wf "), "PATH="+bin, "WF_CONFIG=")
	wantText(t, out, `"status":"completed"`, `["Hello, Ada!","Hello, Grace!"]`)
}

func TestTheReadmesCommandPrintsTheReport(t *testing.T) {
	t.Parallel()
	// A copy of the example's config keeps the store out of the checkout.
	config := filepath.Join(harness.Example(t, "report_workflow").Dir, harness.ConfigName)
	out := runScript(t, harness.Root(t), readmeCommands(t, "go run "), "WF_CONFIG="+config)
	wantText(t, out, "- **Ada**: Automate the refund step (due 2027-01-22)")
}

func TestCIRunsTheReadmesTestCommand(t *testing.T) {
	wantText(t, projectFile(t, ".ci/run"), "\n"+readmeCommands(t, "go test ")+"\n")
}
