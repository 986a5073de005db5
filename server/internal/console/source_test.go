package console_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// rewrite replaces a text in a file of the site's directory.
func (s *site) rewrite(name, old, replacement string) {
	s.t.Helper()
	text := string(must(os.ReadFile(filepath.Join(s.dir, name))))
	s.write(name, strings.Replace(text, old, replacement, 1))
}

func (s *site) write(name, text string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func TestOnlyARefreshLoadsSettingsAndCode(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("python3"); err != nil {
		skipWithout(t, "python3 on PATH", err)
	}
	s := serve(t, withTokens()+`"sources": [{"kind": "python", "id": "py", "path": ".", "module": "opps"}],`)
	s.write("ops.py", "from wf_authoring import node\n\n@node\ndef rate() -> int:\n    return 1\n\nregistry = [rate]\n")
	admin := s.browse()
	admin.open("/sources")
	admin.signIn(tokenOf("admin"))
	refresh := func(outcome string) {
		admin.click(`[aria-label="Refresh py"]`)
		admin.click("dialog button|Load it")
		admin.see("[role=status]|" + outcome)
	}
	refresh("py doesn't work")
	s.rewrite("wf.config.json", `"opps"`, `ops`)
	refresh("keeps its earlier settings")
	admin.inspect("source-refreshed")
	s.rewrite("wf.config.json", `: ops`, `: "ops"`)
	refresh("py offers 1 capability")
	admin.lacks("tr|opps")

	s.publish(`{"name": "price", "steps": [{"id": "rate", "use": "py.rate"}], "output": "${steps.rate.result}"}`)
	s.rewrite("ops.py", "return 1", "return 20")
	operator := s.browse()
	operator.open("/deployments/price.default")
	operator.signIn(tokenOf("operator"))
	operator.click("button|Check its sources")
	operator.see(".findings li|file ops.py", "p|Only an author can load the edit")
	operator.inspect("source-edited")
	s.wantOutput(s.run("price", `{}`), "1")
	operator.open("/sources", "tr|Python")
	operator.lacks("button|Refresh")

	refresh("py offers 1 capability")
	s.wantOutput(s.run("price", `{}`), "20")
}

func TestARefreshSaysThatOnlyAnAdminReadsTheConfig(t *testing.T) {
	t.Parallel()
	s := serve(t, `"sources": [{"kind": "mcp", "id": "calendar", "transport": {"kind": "stdio", "command": "not-installed"}}],`)
	p := s.browse()
	p.open("/sources")
	p.click(`[aria-label="Refresh calendar"]`)
	p.see("[role=status]|calendar doesn't work", "[role=status]|refresh as an admin")
}
