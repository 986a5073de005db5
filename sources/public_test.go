package sources_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources"
)

// onLoopback makes a Node server listen on a free loopback port, and print its URL.
const onLoopback = `data:text/javascript,import {Server} from "node:net"; const listen = Server.prototype.listen;` +
	`Server.prototype.listen = function () { return listen.call(this, 0, "127.0.0.1", () => console.log("http://127.0.0.1:" + this.address().port)) }`

// npmServer returns the script of one of the public servers.
func npmServer(t testing.TB, name string) string {
	script := must(filepath.Abs("../.ci/npm/node_modules/@modelcontextprotocol/server-" + name + "/dist/index.js"))
	_, err := exec.LookPath("node")
	need(t, "Node", err)
	_, err = os.Stat(script)
	need(t, "npm ci --prefix .ci/npm", err)
	return script
}

func node(args ...string) object { return object{"kind": "stdio", "command": "node", "args": args} }

func everything(t testing.TB, kind string) object {
	script := npmServer(t, "everything")
	if kind == "stdio" {
		return node(script)
	}
	how := map[string][2]string{"http": {"streamableHttp", "/mcp"}, "sse": {"sse", "/sse"}}[kind]
	cmd := exec.Command("node", "--import", onLoopback, script, how[0])
	cmd.Env = []string{}
	url, _ := start(t, cmd)
	return object{"kind": kind, "url": url + how[1]}
}

func TestServerEverything(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"stdio", "http", "sse"} {
		t.Run(kind, func(t *testing.T) {
			c := open(t, source("s", everything(t, kind), "connect_timeout", "2m"))
			listing := c.list("s", core.Live)
			equal(t, len(listing.Diagnostics), 0)
			equal(t, len(listing.Prompts), 4)
			equal(t, find(listing, "get-roots-list").Name, "")
			equal(t, find(listing, "get-structured-content").Form, "structured")
			equal(t, find(listing, "echo").Idempotent, true)
			contains(t, fmt.Sprint(listing.Resources), "demo://resource/dynamic/text/{resourceId}")

			equal(t, output(t, c.call("s", "echo", `{"message":"é <b>"}`)), `{"text":"Echo: é <b>","content":[]}`)
			contains(t, output(t, c.call("s", "get-structured-content", `{"location":"Chicago"}`)), `{"temperature":`)
			contains(t, output(t, c.call("s", "get-tiny-image", "")), `"type":"image"`, `"mimeType":"image/png"`)
			contains(t, output(t, c.call("s", "trigger-long-running-operation", `{"duration":0.1,"steps":2}`)), "completed")
			failed(t, c.call("s", "get-sum", `{"a":"x"}`), capability.Answered, capability.CallFailed)

			text := must(c.ReadResource(t.Context(), "s", "demo://resource/dynamic/text/1", 10))
			equal(t, text, core.ResourceText{Text: "Resource 1", MIMEType: "text/plain", Truncated: true})
			contains(t, must(c.ReadResource(t.Context(), "s", "demo://resource/dynamic/blob/2", 0)).Text, "Resource 2")
			_, err := c.ReadResource(t.Context(), "s", "demo://absent", 0)
			refused(t, err, diag.NotFound)

			contains(t, output(t, c.call("s", "toggle-simulated-logging", "")), "Started")
			contains(t, output(t, c.call("s", "toggle-simulated-logging", "")), "Stopped")
		})
	}
}

// It answers an unknown session with 400, not 404.
func TestServerEverythingRestarts(t *testing.T) {
	t.Parallel()
	first, second := everything(t, "http"), everything(t, "http")
	g := newGateway(t, first, noStream)
	c := open(t, source("s", g.transport, "connect_timeout", "2m"))
	output(t, c.call("s", "echo", `{"message":"a"}`))
	g.pointAt(second)
	result := c.call("s", "echo", `{"message":"b"}`)
	contains(t, output(t, result), "Echo: b")
	equal(t, result.SessionReopened, true)
}

func TestServerFilesystemAndMemory(t *testing.T) {
	t.Parallel()
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	must(0, os.WriteFile(filepath.Join(dir, "large.txt"), []byte(strings.Repeat("x", 2<<20)), 0o600))
	memory := node(npmServer(t, "memory"))
	memory["env"] = object{"MEMORY_FILE_PATH": filepath.Join(dir, "memory.jsonl")}
	c := openWith(t, sources.Options{Dir: dir, MaxValueBytes: 1 << 20, Specs: []core.SourceSpec{
		source("files", node(npmServer(t, "filesystem"), "."), "connect_timeout", "2m"), source("memory", memory, "connect_timeout", "2m"),
	}})
	equal(t, len(c.list("files", core.Live).Capabilities), 14)
	equal(t, len(c.list("memory", core.Live).Capabilities), 9)
	at := func(name string) string { return fmt.Sprintf(`"path":%q`, filepath.Join(dir, name)) }

	output(t, c.call("files", "write_file", `{`+at("note.txt")+`,"content":"buy milk"}`))
	failed(t, c.call("files", "read_text_file", `{`+at("large.txt")+`}`), capability.Answered, diag.TooLarge)
	failed(t, c.call("files", "read_text_file", `{`+at("absent.txt")+`}`), capability.Answered, capability.CallFailed, "ENOENT")
	read := c.call("files", "read_text_file", `{`+at("note.txt")+`}`)
	equal(t, output(t, read), `{"content":"buy milk"}`)
	equal(t, read.SessionReopened, false)

	const entity = `{"name":"note","entityType":"file","observations":["buy milk"]}`
	output(t, c.call("memory", "create_entities", `{"entities":[`+entity+`]}`))
	equal(t, output(t, c.call("memory", "read_graph", "")), `{"entities":[`+entity+`],"relations":[]}`)
}
