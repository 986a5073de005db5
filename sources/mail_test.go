package sources_test

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/mail"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/sources"
)

// These tests send to a real Mailpit, and read what arrived through its API.

const shortMail = `{"to": "ada@example.com", "subject": "Hello", "text": "Hi"}`

// mailSource returns the spec of the source "mail" on a loopback port; more is pairs of a key and a value.
func mailSource(port int, more ...any) core.SourceSpec {
	fields := object{"kind": "smtp", "id": "mail", "host": "127.0.0.1", "port": port, "tls": "none",
		"from": "Büro <wf@example.com>"}
	for i := 0; i < len(more); i += 2 {
		fields[more[i].(string)] = more[i+1]
	}
	return specOf(fields)
}

// openWithLogin opens a catalog whose source "mail" logs in with the record "mail".
func openWithLogin(t *testing.T, record string, port int, more ...any) catalog {
	more = append(more, "auth", object{"kind": "record", "id": "mail"})
	c := openWith(t, withStore(t, t.TempDir(), mailSource(port, more...)))
	must(0, c.SetAuth(t.Context(), "mail", []byte(record)))
	return c
}

const adasLogin = `{"kind": "basic", "user": "ada", "password": "open sesame"}`

func (c catalog) send(input any) capability.Result {
	text, ok := input.(string)
	if !ok {
		text = string(must(json.Marshal(input)))
	}
	return c.call("mail", "send", text)
}

// secureMailpit starts a Mailpit that has a trusted certificate, and requires Ada's login.
func secureMailpit(t *testing.T, flag string) *harness.Mailpit {
	dir := t.TempDir()
	write := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		must(0, os.WriteFile(path, data, 0o600))
		return path
	}
	certificate := trustedCertificate()
	key := must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))
	return harness.StartMailpit(t, flag,
		"--smtp-tls-cert", write("cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})),
		"--smtp-tls-key", write("key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
		"--smtp-auth-file", write("users", []byte("ada:sesame-street\n")))
}

func TestMailIsSentInEachTLSMode(t *testing.T) {
	t.Parallel()
	const login = `{"kind": "basic", "user": "ada", "password": "sesame-street"}`
	for mode, flag := range map[string]string{
		"starttls": "--smtp-require-starttls",
		"tls":      "--smtp-require-tls",
		"none":     "--smtp-auth-allow-insecure",
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			inbox := secureMailpit(t, flag)
			c := openWithLogin(t, login, inbox.SMTPPort, "tls", mode)
			id := harness.Parse(t, output(t, c.send(shortMail))).At("message_id").String()
			inbox.Get("message/latest").Want(t, "MessageID", id, "Username", "ada", "From/Name", "Büro")

			wrong := openWithLogin(t, adasLogin, inbox.SMTPPort, "tls", mode)
			failed(t, wrong.send(shortMail), capability.Answered, diag.AuthMissing, `the auth record "mail" was refused`, "535")
			anonymous := open(t, mailSource(inbox.SMTPPort, "tls", mode))
			failed(t, anonymous.send(shortMail), capability.Answered, diag.AuthMissing, `the source has no "auth"`, "530")
			if mode != "none" {
				otherName := openWithLogin(t, login, inbox.SMTPPort, "tls", mode, "host", "localhost")
				failed(t, otherName.send(shortMail), capability.Unsent, diag.SourceUnavailable, "certificate")
			}
			inbox.Get("messages").Want(t, "total", "1")
		})
	}
}

func TestMailIsNotSentUnencryptedUnasked(t *testing.T) {
	t.Parallel()
	inbox := harness.StartMailpit(t)
	for mode, fix := range map[string]string{"": `"tls": "none"`, "starttls": `"tls": "none"`, "tls": `"tls": "starttls"`} {
		c := open(t, mailSource(inbox.SMTPPort, "tls", mode))
		failed(t, c.send(shortMail), capability.Unsent, diag.SourceUnavailable, fix)
	}
	inbox.Get("messages").Want(t, "total", "0")
}

func TestAMailArrivesAsItWasWritten(t *testing.T) {
	t.Parallel()
	inbox := harness.StartMailpit(t, "--smtp-allowed-recipients", `@example\.com$`)
	c := open(t, mailSource(inbox.SMTPPort))
	deliver := func(t *testing.T, input object) harness.Value {
		t.Helper()
		id := harness.Parse(t, output(t, c.send(input))).At("message_id").String()
		stored := inbox.Get("search?query=message-id:" + id).At("messages/0/ID").String()
		return inbox.Get("message/" + stored)
	}
	raw := func(message harness.Value) string { return inbox.Text("message/" + message.At("ID").String() + "/raw") }

	t.Run("addresses", func(t *testing.T) {
		deliver(t, object{"to": []string{`"Lovelace, Ada" <ada@example.com>`, "Jörg <joerg@example.com>"},
			"cc": "grace@example.com", "bcc": []string{"boss@example.com"}, "reply_to": "help@example.org", "subject": "Hi"}).
			Want(t, "To/0/Name", "Lovelace, Ada", "To/1/Name", "Jörg", "Cc/0/Address", "grace@example.com",
				"Bcc/0/Address", "boss@example.com", "ReplyTo/0/Address", "help@example.org", "ReturnPath", "wf@example.com")
	})

	t.Run("text", func(t *testing.T) {
		text := "Grüße = 5 €\r\n.\r\nQUIT\r\n..two dots\r\n" + strings.Repeat("long ", 1000) + "end\r\n"
		deliver(t, object{"to": "ada@example.com", "subject": "Hi", "text": text}).Want(t, "Text", text, "HTML", "")
	})

	t.Run("markdown", func(t *testing.T) {
		const markdown = "# News\n\n| a |\n| - |\n| **b** |\n\nList<int> and <script>x</script> [link](javascript:x)\n\n<div>\n"
		message := deliver(t, object{"to": "ada@example.com", "subject": "Hi", "markdown": markdown})
		contains(t, message.At("HTML").String(), "<h1>News</h1>", "<td><strong>b</strong></td>",
			"List&lt;int&gt; and &lt;script&gt;", `href=""`, "&lt;div&gt;")
		contains(t, message.At("Text").String(), "# News", "List<int>")
	})

	t.Run("attachments", func(t *testing.T) {
		binary := strings.Repeat("\x00\xff\r\n.\n", 1000)
		message := deliver(t, object{"to": "ada@example.com", "subject": "Hi", "text": "plain", "html": "<p>rich</p>", "attachments": []any{
			object{"base64": base64.StdEncoding.EncodeToString([]byte(binary)), "filename": "Übersicht \"1\".pdf"},
			object{"text": "a,b\n1,2\n", "filename": "a.csv\r\nX-Extra: 1", "content_type": "text/csv"},
			object{"text": "a note"},
		}}).Want(t, "Text", "plain", "HTML", "<p>rich</p>",
			"Attachments/0/FileName", `Übersicht "1".pdf`, "Attachments/0/ContentType", "application/pdf",
			"Attachments/1/FileName", "a.csv X-Extra: 1", "Attachments/1/ContentType", "text/csv",
			"Attachments/2/FileName", "attachment-3")
		for i, want := range []string{binary, "a,b\n1,2\n", "a note"} {
			part := message.At(fmt.Sprintf("Attachments/%d/PartID", i))
			equal(t, inbox.Text(fmt.Sprintf("message/%s/part/%s", message.At("ID"), part)), want)
		}
	})

	t.Run("text in a header stays text", func(t *testing.T) {
		long := strings.Repeat("x", 2000)
		for subject, want := range map[string]string{
			"Hi\r\nBcc: eve@example.com\r\n\r\nbody": "Hi Bcc: eve@example.com body",
			"=?utf-8?q?other?=":                      "=?utf-8?q?other?=",
			strings.Repeat("Köln 🎉", 30):             strings.Repeat("Köln 🎉", 30),
			long:                                     long,
		} {
			message := deliver(t, object{"to": "ada@example.com", "subject": subject, "text": "only this\r\n"}).
				Want(t, "Subject", want, "Bcc", "[]", "Text", "only this\r\n")
			text := raw(message)
			equal(t, must(mail.ReadMessage(strings.NewReader(text))).Header.Get("Bcc"), "")
			for line := range strings.Lines(text) {
				if len(line) > 1000 {
					t.Errorf("a line has %d bytes", len(line))
				}
			}
		}
	})

	t.Run("one refused recipient stops it for all", func(t *testing.T) {
		before := inbox.Get("messages").At("total").String()
		result := c.send(`{"to": ["ada@example.com", "bob@example.org"], "subject": "Hi"}`)
		failed(t, result, capability.Answered, capability.CallFailed, "bob@example.org", "nothing was sent")
		harness.Parse(t, string(result.Error.Data)).Want(t, "status", "550", "stage", "recipient", "recipient", "bob@example.org")
		inbox.Get("messages").Want(t, "total", before)
	})
}

func TestMailSettingsAreChecked(t *testing.T) {
	t.Parallel()
	login := object{"kind": "env", "name": "MAIL_LOGIN"}
	for want, settings := range map[string][]any{
		`"tls" must be "starttls", "tls" or "none"`: {"tls", "ssl"},
		`or "none", not "false"`:                    {"tls", false},
		`with "wf auth set ID"`:                     {"auth", object{"kind": "basic", "user": "a", "password": "b"}},
		`"port" must be from 1 to 65535`:            {"port", 0},
		"with no scheme or port":                    {"host", "smtp.example.com:587"},
		`"from" must be the sender`:                 {"from", "Reports"},
		"unencrypted":                               {"host", "smtp.example.com", "auth", login},
		`"header" is for HTTP`:                      {"auth", object{"kind": "env", "name": "MAIL_LOGIN", "header": "X"}},
	} {
		_, err := sources.New(t.Context(), sources.Options{Specs: []core.SourceSpec{mailSource(25, settings...)}})
		refused(t, err, diag.InvalidParams, want)
	}
}
