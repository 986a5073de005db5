package console_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// firefoxPreferences let the system choose Marionette's port, and keep the browser off the network.
const firefoxPreferences = `
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("fission.autostart", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

// firefox drives a browser through Marionette, the WebDriver protocol that is built into it.
// Its targets are those of a tab.
type firefox struct {
	t       *testing.T
	conn    net.Conn
	replies *bufio.Reader
}

type object = map[string]any

func startFirefox(t *testing.T) *firefox {
	t.Helper()
	program, err := exec.LookPath("firefox-esr")
	if err != nil {
		skipWithout(t, "firefox-esr on PATH", err)
	}
	profile := t.TempDir()
	must(0, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPreferences), 0o600))
	cmd := exec.Command(program, "--headless", "--marionette", "--no-remote", "--profile", profile)
	cmd.Env = append(os.Environ(), "HOME="+profile)
	// Its child processes share this pipe, so Wait returns only when none of them can write to the profile.
	cmd.Stderr = io.Discard
	cmd.WaitDelay = patience
	must(0, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})

	conn := must(net.Dial("tcp", "127.0.0.1:"+marionettePort(t, profile)))
	t.Cleanup(func() { _ = conn.Close() })
	f := &firefox{t: t, conn: conn, replies: bufio.NewReader(conn)}
	f.read(new(object)) // The greeting.
	f.command("NewSession", object{"timeouts": object{"script": 2 * patience.Milliseconds()}})
	f.command("SetWindowRect", object{"width": 1280, "height": 1000})
	return f
}

// marionettePort waits for the file in which Firefox says where it listens.
func marionettePort(t *testing.T, profile string) string {
	t.Helper()
	deadline := time.Now().Add(2 * patience)
	for now := range time.Tick(30 * time.Millisecond) {
		if port, _ := os.ReadFile(filepath.Join(profile, "MarionetteActivePort")); len(port) > 0 {
			return string(port)
		}
		if now.After(deadline) {
			break
		}
	}
	t.Fatal("Firefox never listens")
	return ""
}

// read decodes one message, which is its length, a colon and JSON.
func (f *firefox) read(into any) {
	var length int
	must(fmt.Fscanf(f.replies, "%d:", &length))
	message := make([]byte, length)
	must(io.ReadFull(f.replies, message))
	must(0, json.Unmarshal(message, into))
}

// command returns the value of a WebDriver command.
func (f *firefox) command(name string, params object) any {
	f.t.Helper()
	message := must(json.Marshal([]any{0, 1, "WebDriver:" + name, params}))
	must(fmt.Fprintf(f.conn, "%d:%s", len(message), message))
	var failure, result object
	f.read(&[]any{new(int), new(int), &failure, &result})
	if failure != nil {
		f.t.Fatalf("%s %v: %v", name, params, failure["message"])
	}
	return result["value"]
}

// eval runs an expression as the page's own script, and waits for it if it is a promise.
func (f *firefox) eval(expression string, args ...any) any {
	f.t.Helper()
	return f.command("ExecuteScript", object{"script": "return " + fmt.Sprintf(expression, args...)})
}

// open loads a page. Its later errors are collected in the page's variable "errors".
func (f *firefox) open(url string) {
	f.t.Helper()
	f.command("Navigate", object{"url": url})
	f.command("ExecuteScript", object{"script": helpers + `
		window.errors = [];
		addEventListener("error", (event) => errors.push(event.message));
		addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));
		addEventListener("securitypolicyviolation", (event) => errors.push(event.violatedDirective));`})
}

func (f *firefox) until(condition string) {
	f.t.Helper()
	if f.eval(polling, patience.Milliseconds(), condition) != true {
		f.t.Fatalf("never true: %s\nThe page has:\n%.3000s", condition, f.eval("document.body.innerText + errors"))
	}
}

func (f *firefox) see(targets ...string) {
	f.t.Helper()
	for _, target := range targets {
		f.until(fmt.Sprintf("all(%s).length > 0", quote(target)))
	}
}

// click is as a tab's.
func (f *firefox) click(target string) {
	f.t.Helper()
	for range 20 {
		f.until("aim(" + quote(target) + ")")
		point := f.eval("point.map(Math.round)").([]any)
		f.perform("pointer", object{"type": "pointerMove", "x": point[0], "y": point[1]},
			object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
		if f.eval("aimed == null") == true {
			return
		}
	}
	f.t.Fatalf("no click reaches %s", target)
}

// enter types into a control.
func (f *firefox) enter(target, text string) {
	f.t.Helper()
	f.see(target)
	f.eval("all(%s)[0].focus()", quote(target))
	var keys []object
	for _, key := range text {
		keys = append(keys, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	f.perform("key", keys...)
}

func (f *firefox) perform(device string, actions ...object) {
	f.t.Helper()
	f.command("PerformActions", object{"actions": []object{{"type": device, "id": device, "actions": actions}}})
	f.command("ReleaseActions", object{}) // So two clicks make no double click.
}
