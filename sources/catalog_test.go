package sources_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources"
)

func TestPlatformSourcesAreAlwaysThere(t *testing.T) {
	t.Parallel()
	c := open(t, specOf(`{"kind":"stdlib","id":"wf.std"}`))
	var got []string
	for _, info := range must(c.Sources(t.Context())) {
		got = append(got, fmt.Sprint(info.ID, " ", info.Origin, " ", info.Status, " ", info.Capabilities > 0))
	}
	equal(t, strings.Join(got, ", "), "wf.event platform ready true, wf.file platform ready true, wf.recipes platform ready true, wf.source platform ready true, wf.std platform ready true")
	equal(t, output(t, c.call("wf.std", "constant", `{"value":1}`)), `{"value":1}`)
	refused(t, c.listError("wf.sdt", core.Cached), diag.NotFound, `did you mean "wf.std"`)
	failed(t, c.call("absent", "x", ""), capability.Unsent, diag.SourceUnavailable, `"absent"`)
}

func TestBadSpecsAreRefused(t *testing.T) {
	t.Parallel()
	const mcp, run = `"kind":"mcp","id":"a",`, `"transport":{"kind":"stdio","command":"x"}`
	for spec, want := range map[string]string{
		`"kind":"mpc","id":"a"`:                            `/kind unknown source kind "mpc"; did you mean "mcp"?`,
		`"id":"a"`:                                         `/kind a source needs a "kind"`,
		`"kind":"mcp",` + run:                              `/id a source needs an "id"`,
		`"kind":"mcp","id":"a b",` + run:                   `/id the id "a b" has a space`,
		`"kind":"stdlib","id":"wf.sdt"`:                    `/id "wf.sdt" is not a platform source; did you mean "wf.std"?`,
		`"kind":"stdlib","id":"wf.std","x":1`:              `/x unknown key "x"`,
		`"kind":"mcp","id":"wf.std",` + run:                `/id the id "wf.std" belongs to a platform source`,
		mcp + run + `,"enabeld":false`:                     `/enabeld unknown key "enabeld"; did you mean "enabled"?`,
		mcp + run + `,"enabled":"no"`:                      `/enabled "enabled" must be true or false`,
		mcp + run + `,"session":"step"`:                    `/session "session" must be "shared" or "run"`,
		mcp + run + `,"max_sessions":2`:                    `/max_sessions "max_sessions" needs "session": "run"`,
		mcp + run + `,"session":"run","max_sessions":0`:    `/max_sessions "max_sessions" must be at least 1`,
		mcp + run + `,"idle_timeout":"10"`:                 `/idle_timeout "idle_timeout" must be a duration`,
		mcp + run + `,"auth":{"kind":"file"}`:              `/auth/kind the kind of "auth" must be "env" or "record"`,
		mcp + run + `,"auth":{"kind":"record"}`:            `/auth/id an auth record needs an "id"`,
		mcp + run + `,"auth":{"kind":"env","name":"${T}"}`: `/auth/name "auth" needs the "name"`,
		mcp + `"server":"x"`:                               `/transport an mcp source needs a "transport"`,
		mcp + `"transport":"stdio"`:                        `/transport "transport" must be an object`,
		mcp + `"transport":{"kind":"htpp"}`:                `/transport/kind unknown transport kind "htpp"; did you mean "http"?`,
		mcp + `"transport":{"kind":"stdio","comand":"x"}`:  `/transport/comand unknown key "comand"; did you mean "command"?`,
		mcp + `"transport":{"kind":"stdio"}`:               `/transport/command a stdio transport needs a "command"`,
		mcp + `"transport":{"kind":"sse","url":"h:80"}`:    `/transport/url "url" must be an address`,
	} {
		_, err := sources.New(t.Context(), sources.Options{Specs: []core.SourceSpec{source("ok", stdio()), specOf("{" + spec + "}")}})
		found := refused(t, err, diag.InvalidParams).Diagnostics
		equal(t, len(found), 1)
		contains(t, found[0].Path+" "+found[0].Message, "/server/sources/1"+want)
	}
}

func TestEveryKindSuggestsACommonKey(t *testing.T) {
	t.Parallel()
	for _, spec := range []string{
		`"kind":"stdlib","id":"wf.std"`,
		`"kind":"mcp","id":"a","transport":{"kind":"stdio","command":"x"}`,
		`"kind":"python","id":"a","module":"m"`,
		`"kind":"openapi","id":"a","spec_url":"http://127.0.0.1/spec.json"`,
		`"kind":"http","id":"a","allow":["public"]`,
	} {
		_, err := sources.New(t.Context(), sources.Options{Specs: []core.SourceSpec{specOf("{" + spec + `,"acount":"x"}`)}})
		contains(t, report(refused(t, err, diag.InvalidParams).Diagnostics), `/acount unknown key "acount"; did you mean "account"?`)
	}
}

func report(found []diag.Diagnostic) string {
	var lines []string
	for _, d := range found {
		lines = append(lines, fmt.Sprint(d.Severity, " ", d.Code, " ", d.Path, " ", d.Message))
	}
	return strings.Join(lines, "\n")
}

func TestIdentity(t *testing.T) {
	t.Parallel()
	account := func(id, name string, env ...string) core.SourceSpec {
		return source(id, stdio(env...), "server", "github", "account", name, "description", id)
	}
	validate := func(specs ...core.SourceSpec) string {
		return report(sources.Validate(t.Context(), sources.Options{Specs: specs, ConfigName: "wf.config.json"}))
	}
	equal(t, validate(account("a", "work"), account("b", "home"), source("c", stdio()), source("d", stdio())), "")
	equal(t, validate(account("a", "work"), account("a", "home")),
		`error invalid_config /server/sources/1/id the source id "a" is used twice in wf.config.json: at /server/sources/0 and at /server/sources/1`)
	equal(t, validate(account("a", "work"), account("b", "work")),
		`error invalid_config /server/sources/1 "b" and the config's source "a" have the same server, account and settings; keep one`)
	equal(t, validate(account("a", "work"), account("b", "work", "MODE=secret")),
		`warning invalid_config /server/sources/1 "b" and the config's source "a" have the same server and account, and differ in transport.env.MODE`)
	open(t, account("a", "work"), account("b", "work", "MODE=secret"))
}

func TestValidateFindsWhatWouldNotStart(t *testing.T) {
	t.Parallel()
	events, env := watch(t)
	equal(t, report(sources.Validate(t.Context(), sources.Options{Dir: "testdata", Specs: []core.SourceSpec{
		source("a", object{"kind": "stdio", "command": "no-such-program", "cwd": ".."}),
		source("b", object{"kind": "stdio", "command": fixture, "cwd": "../absent"}),
		source("c", object{"kind": "http", "url": "${TEST_NO_URL}", "headers": object{"a/b": "${TEST_NO_HEADER}"}}, "auth", object{"kind": "env", "name": "TEST_NO_TOKEN"}),
		source("d", object{"kind": "stdio", "command": "no-such-program"}, "enabled", false),
		source("e", object{"kind": "stdio", "command": fixture, "cwd": "..", "env": stdio(env)["env"]}),
	}})), `error invalid_config /server/sources/0/transport/command the command no-such-program is not on PATH
error invalid_config /server/sources/1/transport/cwd the working directory absent is not a directory
error invalid_config /server/sources/2/transport/url the environment variable TEST_NO_URL is not set
error invalid_config /server/sources/2/transport/headers/a~1b the environment variable TEST_NO_HEADER is not set
error auth_missing /server/sources/2/auth/name the credential is missing: the environment variable TEST_NO_TOKEN is not set`)
	equal(t, events.count("started"), 0)
}

// custom is a source of an embedding program.
type custom struct {
	down, closed atomic.Bool
	lists        atomic.Int64
	listing      capability.Listing
}

func (s *custom) List(context.Context) (*capability.Listing, error) {
	if s.lists.Add(1); s.down.Load() {
		return nil, errors.New("the database is down")
	}
	return &s.listing, nil
}

func (s *custom) Call(_ context.Context, call capability.Call) capability.Result {
	if call.Capability == "panic" {
		panic("oops")
	}
	return capability.Result{Output: call.Input}
}

func (s *custom) Close() error {
	s.closed.Store(true)
	return nil
}

func TestACustomSource(t *testing.T) {
	t.Parallel()
	mine := &custom{}
	opts := sources.Options{Custom: map[string]capability.Source{"mine": mine}, Specs: []core.SourceSpec{source("mine", stdio())}}
	_, err := sources.New(t.Context(), opts)
	refused(t, err, diag.InvalidParams, "used twice", "the program adds")
	equal(t, mine.closed.Load(), false)
	opts.Specs = nil
	c := openWith(t, opts)
	equal(t, c.info("mine").Kind+" "+c.info("mine").Origin, "go config")
	equal(t, output(t, c.call("mine", "echo", "1")), "1")
	failed(t, c.call("mine", "panic", ""), capability.Unanswered, diag.Internal, "oops")
	equal(t, c.Close(), nil)
	equal(t, mine.closed.Load(), true)
}

func TestBackoff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mine := &custom{}
		mine.down.Store(true)
		c := openWith(t, sources.Options{Custom: map[string]capability.Source{"mine": mine}})
		var tries []string
		for began := time.Now(); time.Since(began) < 100*time.Second; time.Sleep(500 * time.Millisecond) {
			before := mine.lists.Load()
			failed(t, c.call("mine", "echo", "1"), capability.Unsent, diag.SourceUnavailable, "the database is down")
			if mine.lists.Load() > before {
				tries = append(tries, time.Since(began).String())
			}
		}
		equal(t, strings.Join(tries, " "), "0s 500ms 1.5s 3.5s 7.5s 15.5s 31.5s 1m1.5s 1m31.5s")
		mine.down.Store(false)
		refused(t, c.listError("mine", core.Live), diag.Unavailable)
		c.list("mine", core.Refreshed)
		equal(t, c.info("mine").Status, core.SourceReady)
	})
}

func TestTheListingAndStatusSurviveARestart(t *testing.T) {
	dir := t.TempDir()
	events, env := watch(t)
	t.Setenv("TEST_SCHEMA", "")
	spec := source("s", stdio(env, "FIXTURE_SCHEMA=${TEST_SCHEMA}"))
	broken := source("broken", stdio("FIXTURE_START=fail"))
	first := openWith(t, withStore(t, dir, spec, broken))
	live := first.list("s", core.Cached)
	refused(t, first.listError("broken", core.Cached), diag.Unavailable)
	equal(t, first.Close(), nil)

	second := openWith(t, withStore(t, dir, spec, broken))
	cached := second.list("s", core.Cached)
	equal(t, fmt.Sprint(*cached), fmt.Sprint(*live))
	equal(t, second.list("s", core.Cached), cached)
	equal(t, fmt.Sprint(second.info("s").Status, second.info("s").Capabilities), "idle16")
	equal(t, second.info("broken").Status, core.SourceUnavailable)
	contains(t, second.info("broken").Diagnostics[0].Message, "can't start")
	events.await(t, "started", 1)
	second.list("s", core.Live)
	events.await(t, "started", 2)

	t.Setenv("TEST_SCHEMA", "renamed")
	contains(t, string(find(openWith(t, withStore(t, dir, spec)).list("s", core.Cached), "stock").OutputSchema), "quantity")
	equal(t, find(openWith(t, withStore(t, dir, source("s", stdio("FIXTURE_SCHEMA=gone")))).list("s", core.Cached), "stock").Name, "")
}

func TestEditedPythonIsNeverHidden(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("python3")
	need(t, "Python", err)
	dir := t.TempDir()
	write := func(name string) {
		code := fmt.Sprintf("from wf_authoring import node\n@node\ndef %[1]s(n: int) -> int:\n    return n\nregistry = [%[1]s]\n", name)
		must(0, os.WriteFile(filepath.Join(dir, "ops.py"), []byte(code), 0o600))
	}
	opts := withStore(t, dir, specOf(`{"kind":"python","id":"py","path":".","module":"ops"}`))
	write("first")
	equal(t, openWith(t, opts).list("py", core.Cached).Capabilities[0].Name, "first")
	write("the_second")
	c := openWith(t, opts)
	equal(t, c.list("py", core.Cached).Capabilities[0].Name, "the_second")
	write("not a name")
	refused(t, c.listError("py", core.Refreshed), diag.Unavailable, "SyntaxError")
	contains(t, output(t, c.call("py", "the_second", `{"n":9007199254740993}`)), "9007199254740993")
	contains(t, report(sources.Validate(t.Context(), opts)), "/server/sources/0", "SyntaxError")
	write("third")
	equal(t, c.list("py", core.Refreshed).Capabilities[0].Name, "third")
}
