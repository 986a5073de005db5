package sources_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources"
)

func TestASourceThatWontStart(t *testing.T) {
	t.Parallel()
	failing := stdio("FIXTURE_START=fail")
	failing["args"] = []string{"--bad-flag"}
	unset := stdio()
	unset["args"] = []string{"${TEST_NEVER_SET}"}
	down, stop := served(t, "http")
	for _, tc := range []struct {
		spec core.SourceSpec
		code string
		says []string
	}{
		{source("s", failing), diag.SourceUnavailable, []string{"exit status 1", "can't start with: --bad-flag"}},
		{source("s", object{"kind": "stdio", "command": "no-such-program"}), diag.SourceUnavailable, []string{"no-such-program is not on PATH"}},
		{source("s", unset), diag.SourceUnavailable, []string{"TEST_NEVER_SET is not set", "/transport/args/0"}},
		{source("s", stdio(), "auth", object{"kind": "env", "name": "TEST_NEVER_SET"}), diag.AuthMissing, []string{"TEST_NEVER_SET"}},
		{source("s", down), diag.SourceUnavailable, []string{"refused"}},
	} {
		c := open(t, tc.spec, source("good", stdio()))
		if tc.says[0] == "refused" {
			stop()
		}
		err := refused(t, c.listError("s", core.Live), diag.Unavailable, tc.says...)
		equal(t, err.Diagnostics[0].Code, tc.code)
		failed(t, c.call("s", "echo", ""), capability.Unsent, tc.code, tc.says...)
		equal(t, c.info("s").Status, core.SourceUnavailable)
		contains(t, c.info("s").Diagnostics[0].Message, tc.says...)
		output(t, c.call("good", "echo", ""))
	}
}

func TestASourceThatHangsAtConnect(t *testing.T) {
	t.Parallel()
	events, env := watch(t)
	c := open(t, source("stuck", stdio(env, "FIXTURE_START=hang"), "connect_timeout", "1h"),
		source("brief", stdio("FIXTURE_START=hang"), "connect_timeout", "200ms"), source("good", stdio()))
	for range 3 {
		failed(t, c.within(20*time.Millisecond, "stuck", capability.Call{Capability: "echo"}), capability.Unsent, diag.SourceUnavailable, "not answered yet")
	}
	events.await(t, "hanging", 1)
	equal(t, c.info("stuck").Status, core.SourceIdle)
	output(t, c.call("good", "echo", ""))
	refused(t, c.listError("brief", core.Live), diag.Unavailable, "did not answer within 200ms (connect_timeout)")
	equal(t, c.Close(), nil)
	events.await(t, "ended", 1)
}

func TestASourceThatDiesMidCall(t *testing.T) {
	t.Parallel()
	c := open(t, source("s", stdio()))
	failed(t, c.call("s", "die", `{"text":"segfault in foo"}`), capability.Unanswered, capability.ConnectionLost, "exit status 3", "segfault in foo")
	equal(t, c.info("s").Status, core.SourceIdle)
	next := c.call("s", "echo", "")
	output(t, next)
	equal(t, next.SessionReopened, true)
	equal(t, c.call("s", "echo", "").SessionReopened, false)
}

func TestAnHTTPServerThatDiesMidCall(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"http", "json", "sse"} {
		transport, _ := served(t, mode)
		c := open(t, source("s", transport))
		failed(t, c.call("s", "die", ""), capability.Unanswered, capability.ConnectionLost)
		eventually(t, "it is unavailable", func() bool { return c.listError("s", core.Live) != nil })
		failed(t, c.call("s", "echo", ""), capability.Unsent, diag.SourceUnavailable)
	}
}

func TestASourceThatStopsReading(t *testing.T) {
	t.Parallel()
	events, env := watch(t)
	c := open(t, source("s", stdio(env), "connect_timeout", "5s"))
	eventually(t, "it has started", func() bool { return c.listError("s", core.Refreshed) == nil })
	output(t, c.call("s", "deafen", ""))
	large := capability.Call{Capability: "echo", Input: fmt.Appendf(nil, `{"value":%q}`, strings.Repeat("x", 1<<20))}
	var first capability.Result
	eventually(t, "a call has left", func() bool {
		first = c.within(500*time.Millisecond, "s", large)
		return first.Delivery != capability.Unsent
	})
	failed(t, first, capability.Unanswered, "timeout")
	failed(t, c.within(100*time.Millisecond, "s", capability.Call{Capability: "echo"}), capability.Unsent, "timeout")
	c.log.await(t, "the server hung", 1)
	equal(t, c.call("s", "echo", "").SessionReopened, true)
	eventually(t, "the hung process has ended", func() bool { return events.count("ended") == events.count("started")-1 })
}

func TestJunkOnStdoutIsSkipped(t *testing.T) {
	t.Parallel()
	c := open(t, source("s", stdio()))
	output(t, c.call("s", "put", `{"value":1}`))
	for _, junk := range []string{
		"Listening…", "", "{", "[]", "null", `{"level":"info","id":7}`, `{"jsonrpc":"2.0","id":null,"error":{}}`,
		`{"jsonrpc":"2.0","id":9999,"result":{}}`, `{"jsonrpc":"2.0","method":"notifications/progress","params":null}`,
		`{"jsonrpc":"2.0","id":"a","method":"sampling/createMessage"}`, `{"jsonrpc":"2.0","id":"b","method":"elicitation/create","params":null}`,
		`{"jsonrpc":"2.0","id":"c","method":"roots/list"}`,
	} {
		contains(t, output(t, c.call("s", "junk", fmt.Sprintf(`{"text":%q}`, junk))), "printed")
	}
	equal(t, output(t, c.call("s", "get", "")), `{"value":1}`)
	c.log.await(t, "Listening…", 1)
}

func TestAnAnswerPastTheLimitFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, connect func(...string) object) {
		c := openWith(t, sources.Options{Specs: []core.SourceSpec{source("s", connect())}, MaxValueBytes: 1 << 20})
		output(t, c.call("s", "put", `{"value":1}`))
		equal(t, len(output(t, c.call("s", "big", `{"bytes":1000000}`))), 1000000+len(`{"text":"","content":[]}`))
		failed(t, c.call("s", "big", `{"bytes":4000000}`), capability.Answered, diag.TooLarge, "max_value_bytes (1048576)")
		equal(t, output(t, c.call("s", "get", "")), `{"value":1}`)
	})
}

func TestAnAnswerOf100MB(t *testing.T) {
	c := open(t, source("s", stdio()))
	failed(t, c.within(5*deadline, "s", capability.Call{Capability: "big", Input: []byte(`{"bytes":100000000}`)}), capability.Answered, diag.TooLarge, "max_value_bytes")
	equal(t, c.call("s", "echo", "").SessionReopened, false)
}

func TestExpandedValuesAreNeverShown(t *testing.T) {
	const secret, token = `s3cret "a/b"`, "token-12345"
	down, stop := served(t, "http")
	t.Setenv("TEST_SECRET", secret)
	t.Setenv("TEST_TOKEN", token)
	t.Setenv("TEST_URL", down["url"].(string))
	failing := stdio("FIXTURE_START=fail")
	failing["args"] = []string{"${TEST_SECRET}"}
	c := open(t, source("failing", failing), source("missing", object{"kind": "stdio", "command": "${TEST_TOKEN}"}),
		source("down", object{"kind": "http", "url": "${TEST_URL}?key=${TEST_TOKEN}"}),
		source("s", stdio("X=${TEST_SECRET}"), "auth", object{"kind": "env", "name": "TEST_TOKEN"}))
	stop()
	refused(t, c.listError("failing", core.Live), diag.Unavailable, "can't start with: ${TEST_SECRET}")
	refused(t, c.listError("missing", core.Live), diag.Unavailable, "${TEST_TOKEN} is not on PATH")
	refused(t, c.listError("down", core.Live), diag.Unavailable, "<host>")
	said := fmt.Sprint(must(c.Sources(t.Context())))
	input := fmt.Sprintf(`{"text":%q}`, secret+" "+token)
	output(t, c.call("s", "junk", input))
	for _, tool := range []string{"fail", "die"} {
		failure := c.call("s", tool, input).Error
		contains(t, failure.Message, "${TEST_SECRET} [secret]")
		said += failure.Message + string(failure.Data)
	}
	equal(t, c.Close(), nil)
	log, _ := c.log.now()
	for _, value := range []string{"s3cret", token, "127.0.0.1"} {
		if strings.Contains(said+log, value) {
			t.Errorf("%q is shown in:\n%s\n%s", value, said, log)
		}
	}
}

func TestNoProcessOutlivesItsSource(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(catalog) error{
		"close":   func(c catalog) error { return c.Close() },
		"delete":  func(c catalog) error { return c.DeleteSource(c.t.Context(), "s") },
		"disable": func(c catalog) error { return c.EnableSource(c.t.Context(), "s", false) },
		"crash":   func(c catalog) error { c.call("s", "die", ""); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			events, env := watch(t)
			c := openWith(t, withStore(t, t.TempDir()))
			equal(t, c.AddSource(t.Context(), source("s", stdio(env))), nil)
			output(t, c.call("s", "spawn", ""))
			events.await(t, "hanging", 1)
			equal(t, end(c), nil)
			events.await(t, "ended", 2)
		})
	}
}

// host is a program that embeds the catalog, and whose source won't end by itself.
func host(spec string) {
	c := must(sources.New(context.Background(), sources.Options{Specs: []core.SourceSpec{specOf(spec)}}))
	c.Call(context.Background(), "s", capability.Call{Capability: "spawn"})
	_, _ = bufio.NewReader(os.Stdin).ReadByte()
	os.Exit(1)
}

func TestNoProcessOutlivesAKilledServer(t *testing.T) {
	t.Parallel()
	for _, start := range []string{"", "hang"} {
		events, env := watch(t)
		cmd := exec.Command(must(os.Executable()))
		cmd.Env = append(os.Environ(), "TEST_HOST_SPEC="+string(must(source("s", stdio(env, "FIXTURE_START="+start)).MarshalJSON())))
		defer must(cmd.StdinPipe()).Close()
		must(0, cmd.Start())
		events.await(t, "hanging", 1)
		must(0, cmd.Process.Kill())
		_ = cmd.Wait()
		events.await(t, "ended", events.count("started"))
	}
}
