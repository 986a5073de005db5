package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/mcpfront"
)

const chatPage = `<!doctype html><link rel="icon" href="data:,"><h1>A chat</h1><main></main><script type="module" src="/chat.js"></script>
<style>iframe { width: 100%; border: 1px solid gray; border-radius: 12px; box-sizing: content-box } main { margin-right: 2px }</style>`

// chat is a tab with testdata/chat.js, which hosts the MCP App.
type chat struct{ *tab }

// openChat serves the chat beside an MCP endpoint, whose caller has the role that the chat names.
func (s *site) openChat() chat {
	build := exec.Command(harness.NPMFile(s.t, ".bin/esbuild"), "testdata/chat.js", "--bundle", "--format=esm", "--log-level=error")
	build.Env = append(os.Environ(), "NODE_PATH="+filepath.Dir(harness.NPMFile(s.t, "esbuild")))
	build.Stderr = os.Stderr
	script := must(build.Output())
	front := mcpfront.New(s.api, mcpfront.Options{Caller: func(header http.Header) core.Principal {
		return core.Principal{Name: "ann", Role: core.RoleNamed(header.Get("Role"))}
	}})
	mux := http.NewServeMux()
	mux.Handle("/mcp", front)
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, chatPage) })
	mux.HandleFunc("/chat.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = w.Write(script)
	})
	host := httptest.NewServer(mux)
	s.t.Cleanup(func() {
		_ = front.Close(context.Background())
		host.Close()
	})
	p := s.browse()
	p.do(chromedp.EmulateViewport(720, 1400), chromedp.Navigate(host.URL))
	p.until("window.callTool")
	return chat{p}
}

// callTool returns the id of the run that the result has, if any.
func (c chat) callTool(role, tool, arguments string) string {
	c.t.Helper()
	var result struct{ ID string }
	_ = json.Unmarshal([]byte(eval[string](c.tab, "callTool(%q, %q, %s, %s)", role, tool, arguments, quote(helpers))), &result)
	return result.ID
}

type appSight struct {
	IsFound          bool
	Faults           []string
	Background, Text string
}

// act waits for a target in the app, and clicks it or enters a text, unless the action is "".
func (c chat) act(action, target, text string) appSight {
	c.t.Helper()
	seen := eval[appSight](c.tab, "inApp({act: %q, target: %s, text: %q}, %d)", action, quote(target), text, patience.Milliseconds())
	if !seen.IsFound || len(seen.Faults) > 0 {
		c.t.Fatalf("looking for %s, the app has the faults %q, and:\n%.3000s", target, seen.Faults, seen.Text)
	}
	return seen
}

// shows waits for the targets, and checks that the app follows the host's theme.
func (c chat) shows(name string, targets ...string) {
	c.t.Helper()
	for _, target := range targets {
		c.act("", target, "")
	}
	for theme, background := range map[string]string{"dark": "rgb(26, 30, 37)", "light": "rgb(255, 255, 255)"} {
		eval[bool](c.tab, "(setTheme(%q), true)", theme)
		if seen := c.act("", fmt.Sprintf(`html[style*=%q]`, theme), ""); seen.Background != background {
			c.t.Errorf("the %s theme has the background %s", theme, seen.Background)
		}
		if *shots != "" {
			eval[bool](c.tab, "new Promise((resolve) => setTimeout(resolve, 1500, true))") // The frame is painted by another process.
			picture := must(chromedp.Run(c.ctx, chromedp.CaptureScreenshot()))
			if err := os.WriteFile(filepath.Join(*shots, "app-"+name+"-"+theme+".png"), picture, 0o600); err != nil {
				c.t.Fatal(err)
			}
		}
	}
}

func TestTheAppShowsARunInsideAChat(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	c := s.openChat()

	c.callTool("author", "publish", `{"workflow": `+sample("close_stale")+`}`)
	c.shows("published", ".badge|Published", `.step[data-step="ask"]`)

	release := s.desk.hold()
	id := c.callTool("operator", "run_start", `{"deployment": "close_stale.default", "input": {"team": "billing"}, "wait_seconds": 0}`)
	c.act("", step("find", "running"), "")
	release()
	c.shows("question", "h2|Close 3 stale tickets", step("find", "ok"), step("ask", "interrupted"))
	c.until(`document.querySelector("iframe").offsetHeight > 600`)

	c.callTool("viewer", "run_inspect", fmt.Sprintf(`{"id": %q}`, id))
	c.act("", "p|Answering needs the role operator, and yours is viewer", "")
	c.until(`appTools.join() == "app_read"`)

	c.callTool("operator", "run_inspect", fmt.Sprintf(`{"id": %q}`, id))
	c.act("enter", "label|Comment", "Long overdue")
	c.act("click", "button|Approve", "")
	c.act("", step("tell", "ok"), "")
	c.act("click", `.step[data-step="tell"]`, "")
	c.shows("completed", ".badge|Completed", ".notice|Approved by ann", ".card|77031")
	c.until(`window.modelContext?.includes("completed")`)
	if output := string(s.do("run.inspect", `{"id": %q}`, id).Output); !strings.Contains(output, "Long overdue") {
		t.Errorf("the run's output is %s", output)
	}

	c.callTool("author", "publish", `{"input": {}, "workflow": {"name": "post", "steps": [{"id": "tell", "use": "helpdesk.post_message", "input": {"channel": "gone"}}]}}`)
	c.shows("failed", ".notice|has been archived", step("tell", "error"))
	c.callTool("author", "publish", `{"workflow": {"name": "wrong", "steps": [{"id": "tell", "use": "helpdesk.post_mesage"}]}}`)
	c.shows("invalid", ".badge|Not published", ".findings|post_message")
	c.callTool("viewer", "run_inspect", `{"id": "nope"}`)
	c.act("", `[role=alert]|There is no run "nope"`, "")
}
