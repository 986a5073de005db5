package e2e_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// wantReport is what input.md says, with its keys sorted.
const wantReport = `{"action_items":[` +
	`{"due":"2027-01-22","owner":"Ada","task":"Automate the refund step"},` +
	`{"due":"2027-01-29","owner":"Björn","task":"Write the rollback plan"},` +
	`{"due":"2027-02-05","owner":"Chen","task":"Brief the support team"}],` +
	`"followups":["Repeat the load test with refunds switched on","Decide whether gift cards join the first release"],` +
	`"risks":["The payment provider has not confirmed the higher rate limit","Only one person knows the tax service"],` +
	`"summary":"The new checkout passed its load test and is on track for 15 February. Refunds still need a manual step.",` +
	`"title":"Checkout launch review"}`

func TestReportReadme(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "report_workflow")
	commands := shellCommands(p.Read("README.md"))
	serve := slices.IndexFunc(commands, func(c string) bool { return strings.HasPrefix(c, "wf-rpc-server ") })
	if serve < 0 {
		t.Fatalf("no server among %q", commands)
	}
	printed := transcript{}
	printed.run(t, p, filepath.Join(p.Dir, "..", ".."), commands[:serve])
	server := harness.Start(t, p.Command("sh", "-c", "exec "+commands[serve]))
	server.AwaitLog(p.URL("/mcp"))
	printed.run(t, p, p.Dir, commands[serve+1:])

	text := printed.of(t, "publish")
	for _, line := range []string{"# Checkout launch review", "- **Björn**: Write the rollback plan (due 2027-01-29)"} {
		if !regexp.MustCompile(`(?m)^ +` + regexp.QuoteMeta(line) + `$`).MatchString(text) {
			t.Errorf("publish printed no line %q:\n%s", line, text)
		}
	}
	for command, want := range map[string][]string{
		"config validate": {"valid", "true"},
		"status":          {"runs/completed", "1"},
		"source list":     {"items/0/id", "local.report", "items/0/origin", "config"},
		"cap list":        {"items/0/name", "local.report.read_notes", "items/2/name", "local.report.render_markdown_report", "items/3", "null"},
		"cap inspect":     {"input_schema/required", `["text"]`, "step/use", "local.report.extract_report"},
		"cap call":        {"outcome", "ok", "output", wantReport},
		"draft create":    {"valid", "true", "revision", "1"},
		"draft save":      {"artifact", "extract", "version", "1"},
		"# exits 1":       {"status", "unrunnable", "diagnostics/0/code", "binding_missing"},
		"--binding":       {"status", "runnable"},
		"deploy validate": {"status", "runnable"},
		"start extract":   {"status", "completed", "output", wantReport},
		"run inspect":     {"status", "completed", "output/report", wantReport},
		"run trace":       {"trace_count", "3", "items/0/step", "read", "items/1/output", wantReport, "items/2/step", "render"},
		"run list":        {"items/0/deployment", "report.default", "items/1/deployment", "extract.dev", "items/3", "null"},
	} {
		t.Run(command, func(t *testing.T) { harness.Parse(t, printed.of(t, command)).Want(t, want...) })
	}
}

// shellCommands returns the commands of a page's sh blocks. An indented line continues one.
func shellCommands(page string) []string {
	var commands []string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page, -1) {
		commands = append(commands, regexp.MustCompile(`(?m)^\S.*(\n .*)*`).FindAllString(block[1], -1)...)
	}
	return commands
}

// transcript holds the standard output of each command.
type transcript map[string]string

// run gives the commands to one shell. Each must exit 0 unless it says otherwise, and warn of nothing.
func (printed transcript) run(t *testing.T, p *harness.Project, dir string, commands []string) {
	t.Helper()
	var script strings.Builder
	for _, command := range commands {
		status := 0
		if strings.HasSuffix(command, "# exits 1") {
			status = 1
		}
		fmt.Fprintf(&script, "%s\n[ $? = %d ] || exit 9\nprintf '\\036'\n", command, status)
	}
	shell := p.Command("sh", "-c", script.String())
	shell.Dir = dir
	result := harness.Start(t, shell).Wait()
	outputs := strings.Split(result.Stdout, "\036")
	if last := len(outputs) - 1; last < len(commands) {
		t.Fatalf("%s\nhas the wrong exit status:\n%s", commands[last], outputs[last])
	}
	if result.Stderr != "" {
		t.Errorf("the commands warned:\n%s", result.Stderr)
	}
	for i, command := range commands {
		printed[command] = outputs[i]
	}
}

func (printed transcript) of(t *testing.T, part string) string {
	t.Helper()
	for command, output := range printed {
		if strings.Contains(command, part) {
			return output
		}
	}
	t.Fatalf("the README has no command with %q", part)
	return ""
}

func TestReportFromAnMCPClient(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "report_workflow")
	p.Serve()
	call := mcpFront(t, p, "")
	published := call("publish", harness.Params{
		"workflow": harness.Parse(t, p.Read("workflow.json")),
		"input":    harness.Params{"text": p.Read("input.md")},
	}).Want(t, "valid", "true", "run/status", "completed", "run/output/report", wantReport)

	retyped := strings.NewReplacer("\n", "\r\n", "- ", "* ", "## Action items", "## ACTION ITEMS", "## Risks", "## risks").Replace(p.Read("input.md"))
	call("run.start", harness.Params{"deployment": published.At("deployment"), "input": harness.Params{"text": retyped}}).
		Want(t, "status", "completed", "output", published.At("run/output").String())
}
