package e2e_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

func TestAddingAMailSourceTriesItsLogin(t *testing.T) {
	t.Parallel()
	users := filepath.Join(t.TempDir(), "users")
	if err := os.WriteFile(users, []byte("ada:sesame-street\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	inbox := harness.StartMailpit(t, "--smtp-auth-file", users, "--smtp-auth-allow-insecure")
	p := harness.New(t, `{"version": 1}`)
	setPassword := func(password string) harness.Value {
		p.Write("login.yaml", "kind: basic\nuser: ada\npassword: "+password)
		return p.WF("auth", "set", "mail", "--record-file", "login.yaml").Reply(t, 0)
	}

	setPassword("mistyped")
	source := fmt.Sprintf(`{"kind": "smtp", "id": "mail", "host": "127.0.0.1", "port": %d, "tls": "none",
		"from": "wf@example.com", "auth": {"kind": "record", "id": "mail"}}`, inbox.SMTPPort)
	added := p.WF("source", "add", "--source", source)
	harness.Parse(t, added.Stdout).Want(t, "status", "unavailable", "diagnostics/0/code", "auth_missing")
	setPassword("mistyped again").Want(t, "sources/0/status", "unavailable")
	setPassword("sesame-street").Want(t, "sources/0/status", "ready")
	inbox.Get("messages").Want(t, "total", "0")

	p.WF("cap", "inspect", "mail.send").Reply(t, 0).Want(t, "idempotent", "false", "error_data_schema/properties/status/type", "integer")
	sent := p.WF("cap", "call", "mail.send", "--input", `{"to": "bob@example.com", "subject": "A test"}`).Reply(t, 0)
	inbox.Get("message/latest").Want(t, "MessageID", sent.At("output/message_id").String(), "Username", "ada")
}

// cutAfterMessage relays one connection to a mail server, and ends it in place of passing on the answer to a message.
func cutAfterMessage(client net.Conn, port int) {
	defer client.Close()
	server, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(server, client) }()
	isInMessage := false
	for replies := bufio.NewScanner(server); replies.Scan() && !isInMessage; {
		isInMessage = strings.HasPrefix(replies.Text(), "354")
		_, _ = io.WriteString(client, replies.Text()+"\r\n")
	}
}

func TestAMailWhoseAnswerIsLostArrivesOnce(t *testing.T) {
	t.Parallel()
	inbox := harness.StartMailpit(t)
	relay, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer relay.Close()
	go func() {
		for {
			client, err := relay.Accept()
			if err != nil {
				return
			}
			cutAfterMessage(client, inbox.SMTPPort)
		}
	}()
	p := harness.New(t, fmt.Sprintf(`{"server": {"sources": [{"kind": "smtp", "id": "mail",
		"host": "127.0.0.1", "port": %d, "tls": "none", "from": "wf@example.com"}]}}`, relay.Addr().(*net.TCPAddr).Port))
	p.Write("notify.json", `{"name": "notify", "steps": [{"id": "send", "use": "mail.send",
		"input": {"to": "ada@example.com", "subject": "Once"}, "retry": {"attempts": 3, "backoff": "1ms"}}]}`)

	run := p.WF("publish", "notify.json", "--input", "{}").Reply(t, 0).
		Want(t, "run/status", "interrupted", "run/interrupts/0/kind", "in_doubt").At("run/id").String()
	p.WF("run", "resume", run, "--outcome", "done", "--payload", `{"message_id": "found"}`).Reply(t, 0).Want(t, "status", "completed")
	inbox.Get("messages").Want(t, "total", "1", "messages/0/Subject", "Once")
}

func TestTheCheckFindsMistakesInAMail(t *testing.T) {
	t.Parallel()
	p := harness.New(t, `{"version": 1, "server": {"sources": [{"kind": "smtp", "id": "mail", "host": "127.0.0.1", "from": "wf@example.com"}]}}`)
	check := func(fields string) harness.Value {
		p.Write("w.json", `{"name": "w", "steps": [{"id": "a", "use": "mail.send", "input": {"subject": "Hi", `+fields+`}}]}`)
		return harness.Parse(t, p.WF("publish", "w.json").Stdout)
	}
	for fields, want := range map[string]string{
		`"to": "ada"`:                          "@",
		`"to": []`:                             "at least 1",
		`"to": "a@example.com, b@example.com"`: "several in a list",
		`"to": "a@example.com", "cc": ["a@example.com; b@example.com"]`: "several in a list",
		`"to": "a@example.com", "attachments": ["report.pdf"]`:          "found string",
		`"to": "a@example.com", "attachments": [{"filename": "a.csv"}]`: "text",
		`"to": "a@example.com", "attachments": [{"content": "x"}]`:      "text",
	} {
		checked := check(fields).Want(t, "diagnostics/0/severity", "error", "diagnostics/0/fix", "null", "diagnostics/1/fix", "null")
		if got := checked.At("diagnostics").String(); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q in it", fields, got, want)
		}
	}
	check(`"to": ["\"Lovelace, Ada\" <ada@example.com>"], "cc": [], "attachments": [{"base64": ""}]`).Want(t, "diagnostics/0", "null")
}
