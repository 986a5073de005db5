//go:build unix

package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/internal/harness"
)

// launchScript prints how a host starts an unpacked bundle, by the code that mcpb has for hosts.
const launchScript = `
import fs from "node:fs";
const [library, extensionPath, HOME] = process.argv.slice(1);
const {getMcpConfigForManifest} = await import(library);
const manifest = JSON.parse(fs.readFileSync(extensionPath + "/manifest.json"));
const options = {manifest, extensionPath, systemDirs: {HOME}, userConfig: {}, pathSeparator: "/"};
console.log(JSON.stringify(await getMcpConfigForManifest(options)));`

// unpackedBundle packs a program as .ci/archives does, and returns the folder into which mcpb has unpacked it.
func unpackedBundle(t *testing.T, p *harness.Project, program, system string) string {
	t.Helper()
	if _, err := exec.LookPath("zip"); err != nil {
		skipOutsideCI(t, "needs zip", err)
	}
	wantSuccess := func(result harness.Result) {
		t.Helper()
		if result.Exit != 0 {
			t.Fatalf("%+v", result)
		}
	}
	bundle := filepath.Join(t.TempDir(), "wf.mcpb")
	pack := p.Command(filepath.Join(harness.Root(t), ".ci", "mcpb"), program, system, "v0.0.0-20260102030405-0123456789ab+dirty", bundle)
	pack.Env = append(pack.Env, "ZIPOPT=-0") // To compress the program would take seconds.
	wantSuccess(harness.Start(t, pack).Wait())
	folder := filepath.Join(t.TempDir(), "Claude Extensions")
	wantSuccess(runNode(t, p, "mcpb", "unpack", bundle, folder))
	wantSuccess(runNode(t, p, "mcpb", "validate", filepath.Join(folder, "manifest.json")))
	return folder
}

func TestTheBundleWorksWithNothingSetUp(t *testing.T) {
	t.Parallel()
	p := harness.New(t, `{"version": 1}`)
	folder := unpackedBundle(t, p, harness.Binary(t, "wf"), runtime.GOOS)
	home := filepath.Join(t.TempDir(), "Zoë O'Neil")
	startDir := t.TempDir()
	if err := os.Mkdir(home, 0o700); err != nil {
		t.Fatal(err)
	}
	library := harness.NPMFile(t, "@anthropic-ai/mcpb/dist/shared/config.js")
	launch := harness.Start(t, p.Command(npmProgram(t, "node"), "--input-type=module", "-e", launchScript, library, folder, home)).
		Wait().Reply(t, 0)
	start := func() *stdioAgent {
		cmd := exec.Command(launch.At("command").String())
		for _, arg := range launch.At("args").List() {
			cmd.Args = append(cmd.Args, arg.String())
		}
		cmd.Dir = startDir
		cmd.Env = []string{"HOME=" + home, "PATH=/usr/bin:/bin"}
		return startStdioAgent(t, cmd)
	}

	agent := start()
	agent.call("publish", `{"tool": true, "input": {"n": 1}, "workflow": {"name": "twice",
		"steps": [{"id": "a", "value": "${input.n * 2}"}]}}`).Want(t, "run/output", "2")
	agent.Close()

	// An update may leave the program without its mode. The workflow is still there, and a config now counts.
	if err := os.Chmod(filepath.Join(folder, "server", "wf"), 0o600); err != nil {
		t.Fatal(err)
	}
	config := `{"version": 1, "server": {"sources": [{"kind": "mcp", "id": "s", "transport":
		{"kind": "stdio", "command": ` + quoteJSON(harness.MCPFixture(t)) + `}}]}}`
	if err := os.WriteFile(filepath.Join(home, "wf", harness.ConfigName), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	agent = start()
	listed, err := agent.ListTools(t.Context(), nil)
	if err != nil || !slices.ContainsFunc(listed.Tools, func(tool *mcp.Tool) bool { return tool.Name == "flow_twice_default" }) {
		t.Fatalf("the workflow is not among the tools (%v)", err)
	}
	agent.call("flow_twice_default", `{"n": 21}`).Want(t, "output", "42")
	agent.call("cap_call", `{"name": "s.echo", "input": {"value": 1}}`).Want(t, "output/value", "1")
	if left, _ := os.ReadDir(startDir); len(left) > 0 {
		t.Errorf("wf wrote %v where it was started", left)
	}
}

func TestTheBundleForWindowsHasAValidManifestThatNamesItsProgram(t *testing.T) {
	t.Parallel()
	p := harness.New(t, `{"version": 1}`)
	p.Write("wf.exe", "MZ")
	folder := unpackedBundle(t, p, "wf.exe", "windows")
	manifest, _ := os.ReadFile(filepath.Join(folder, "manifest.json"))
	harness.Parse(t, string(manifest)).Want(t, "compatibility/platforms/0", "win32",
		"server/mcp_config/command", "${__dirname}/server/wf.exe")
	if _, err := os.Stat(filepath.Join(folder, "server", "wf.exe")); err != nil {
		t.Error(err)
	}
}
