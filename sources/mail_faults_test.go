package sources_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"net/textproto"
	"strings"
	"sync"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// What a scripted mail server can do in place of a reply.
const (
	hangUp   = "hang up"
	stall    = "stall"
	babble   = "babble"
	echoLine = "echo"
)

// replies maps a command's verb to its reply. The verb "" stands for the greeting, and "." for a message's end.
type replies = map[string]string

// scriptedMail is a mail server that fails as Mailpit can't be made to. It accepts whatever
// script doesn't name, and records each line that it reads.
func scriptedMail(t *testing.T, script replies) (port int, heard *record) {
	heard = &record{}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	var sessions sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		sessions.Wait()
	})
	sessions.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			sessions.Go(func() { followScript(textproto.NewConn(conn), script, heard) })
		}
	})
	return listener.Addr().(*net.TCPAddr).Port, heard
}

func followScript(conn *textproto.Conn, script replies, heard *record) {
	defer conn.Close()
	usual := replies{"": "220 hello", "EHLO": "250-hello\r\n250 AUTH PLAIN", "AUTH": "235 ok", "DATA": "354 go on", "QUIT": "221 bye"}
	var line string
	for {
		verb, _, _ := strings.Cut(line, " ")
		reply := cmp.Or(script[verb], usual[verb], "250 ok")
		switch reply {
		case hangUp:
			return
		case stall:
		case babble:
			for conn.PrintfLine("220-%s", strings.Repeat("x", 900)) == nil {
			}
		case echoLine:
			_ = conn.PrintfLine("535 what is %s", line)
		default:
			_ = conn.PrintfLine("%s", reply)
		}
		isInMessage := strings.HasPrefix(reply, "354")
		for {
			var err error
			line, err = conn.ReadLine()
			if err != nil {
				return
			}
			_, _ = fmt.Fprintln(heard, line)
			if !isInMessage || line == "." {
				break
			}
		}
	}
}

func TestAMailIsInDoubtOnlyOnceItWasHandedOver(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		verb, reply string
		delivery    capability.Delivery
		code, text  string
	}{
		{"", hangUp, capability.Unsent, diag.SourceUnavailable, "can't be reached"},
		{"", babble, capability.Unsent, diag.SourceUnavailable, "its replies exceed"},
		{"", "HTTP/1.1 400 Bad Request", capability.Unsent, diag.SourceUnavailable, "can't be reached"},
		{"MAIL", hangUp, capability.Unsent, diag.SourceUnavailable, "before the message was handed over"},
		{"RCPT", hangUp, capability.Unsent, diag.SourceUnavailable, "before the message was handed over"},
		{"DATA", hangUp, capability.Unsent, diag.SourceUnavailable, "before the message was handed over"},
		{".", hangUp, capability.Unanswered, capability.ConnectionLost, "did not confirm"},
		{".", "thanks", capability.Unanswered, capability.ConnectionLost, "did not confirm"},
		{".", "554 spam", capability.Answered, capability.CallFailed, "554 spam"},
		{".", "451 try later", capability.Answered, capability.CallFailed, "for now"},
		{"RCPT", "450 greylisted", capability.Answered, capability.CallFailed, "ada@example.com for now"},
		{"EHLO", "250-hello\r\n250 SIZE 100", capability.Answered, diag.TooLarge, "limit of 100"},
	} {
		t.Run(test.verb+" "+test.reply, func(t *testing.T) {
			port, heard := scriptedMail(t, replies{test.verb: test.reply})
			result := open(t, mailSource(port)).send(shortMail)
			failed(t, result, test.delivery, test.code, test.text)
			equal(t, result.Throttled, strings.HasPrefix(test.reply, "4"))
			equal(t, heard.count("\n.\n") == 1, test.verb == ".")
		})
	}

	t.Run("a lost goodbye is a success", func(t *testing.T) {
		port, _ := scriptedMail(t, replies{"QUIT": hangUp})
		output(t, open(t, mailSource(port)).send(shortMail))
	})
}

func TestACancelledMailSaysHowFarItGot(t *testing.T) {
	t.Parallel()
	for verb, delivery := range map[string]capability.Delivery{"DATA": capability.Unsent, ".": capability.Unanswered} {
		port, heard := scriptedMail(t, replies{verb: stall})
		c := open(t, mailSource(port))
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan capability.Result, 1)
		go func() { ended <- c.Call(ctx, "mail", capability.Call{Capability: "send", Input: []byte(shortMail)}) }()
		heard.await(t, "\n"+verb+"\n", 1)
		cancel()
		result := <-ended
		equal(t, result.Error != nil, true)
		equal(t, result.Delivery, delivery)
	}
}

func TestABadMailReachesNoServer(t *testing.T) {
	t.Parallel()
	port, heard := scriptedMail(t, nil)
	c := open(t, mailSource(port))
	for fields, want := range map[string]string{
		`"to": "ada@example.com\r\nBcc: eve@example.com"`: "to: ",
		`"to": "ada@example.com, eve@example.com"`:        "is not one address",
		`"to": "Eve <eve@example.com> <ada@example.com>"`: "is not one address",
		`"to": []`: "no recipient",
		`"to": "a@example.com", "reply_to": "nobody"`:                                       "reply_to: ",
		`"to": "a@example.com", "markdown": "a", "html": "b"`:                               "not both",
		`"to": "a@example.com", "attachments": [{"filename": "a"}]`:                         `attachments[0]: a file needs either`,
		`"to": "a@example.com", "attachments": [{"base64": "%"}]`:                           `attachments[0]: "base64"`,
		`"to": "a@example.com", "attachments": [{"text": "", "content_type": "a/b\nX: 1"}]`: `"content_type" must be`,
	} {
		failed(t, c.send(`{"subject": "Hi", `+fields+`}`), capability.Unsent, "invalid_input", want)
	}
	equal(t, heard.count("\n"), 0)
}

func TestAMailKeepsItsIDOverRetriesAndHidesItsBcc(t *testing.T) {
	t.Parallel()
	port, heard := scriptedMail(t, nil)
	c := open(t, mailSource(port))
	send := func(run, step string) string {
		input := []byte(`{"to": "ada@example.com", "bcc": "boss@example.com", "subject": "Hi"}`)
		return output(t, c.within(deadline, "mail", capability.Call{Capability: "send", Input: input, Run: run, Step: step}))
	}
	first := send("r1", "a")
	equal(t, heard.count("boss@"), 1)
	equal(t, heard.count("RCPT TO:<boss@example.com>"), 1)
	equal(t, send("r1", "a"), first)
	equal(t, send("r1", "b") == first, false)
	equal(t, send("r2", "a") == first, false)
	outsideARun := send("", "")
	equal(t, send("", "") == outsideARun, false)
}

func TestMailLogins(t *testing.T) {
	t.Parallel()
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

	t.Run("LOGIN where there is no PLAIN", func(t *testing.T) {
		port, heard := scriptedMail(t, replies{"EHLO": "250-hello\r\n250 AUTH LOGIN XOAUTH2",
			"AUTH": "334 " + encode("Username:"), encode("ada"): "334 " + encode("Password:"), encode("open sesame"): "235 ok"})
		output(t, openWithLogin(t, adasLogin, port).send(shortMail))
		equal(t, heard.count(encode("open sesame")), 1)
	})
	t.Run("a token of the form user:password", func(t *testing.T) {
		port, heard := scriptedMail(t, nil)
		output(t, openWithLogin(t, `{"kind": "bearer", "token": "ada:a:b"}`, port).send(shortMail))
		equal(t, heard.count("AUTH PLAIN "+encode("\x00ada\x00a:b")), 1)

		result := openWithLogin(t, `{"kind": "bearer", "token": "sesame"}`, port).send(shortMail)
		failed(t, result, capability.Unsent, diag.AuthMissing, `the kind "basic"`)
	})
	t.Run("no mechanism that wf has", func(t *testing.T) {
		port, _ := scriptedMail(t, replies{"EHLO": "250-hello\r\n250 AUTH GSSAPI"})
		failed(t, openWithLogin(t, adasLogin, port).send(shortMail), capability.Answered, diag.AuthMissing, "GSSAPI")
	})
	t.Run("a repeated password is hidden", func(t *testing.T) {
		port, _ := scriptedMail(t, replies{"AUTH": echoLine})
		result := openWithLogin(t, adasLogin, port).send(shortMail)
		failed(t, result, capability.Answered, diag.AuthMissing, "AUTH PLAIN [secret]")
		contains(t, string(result.Error.Data), "AUTH PLAIN [secret]")
	})
}

func TestARefreshTriesTheLoginAndSendsNoMail(t *testing.T) {
	t.Parallel()
	port, heard := scriptedMail(t, replies{"AUTH": "535 no"})
	c := openWithLogin(t, adasLogin, port)
	c.list("mail", core.Live)
	equal(t, heard.count("EHLO"), 0)

	refused(t, c.listError("mail", core.Refreshed), diag.Unavailable, "535 no")
	info := c.info("mail")
	equal(t, info.Status, core.SourceUnavailable)
	equal(t, info.Diagnostics[0].Code, diag.AuthMissing)
	equal(t, heard.count("AUTH"), 1)
	equal(t, heard.count("MAIL"), 0)
}
