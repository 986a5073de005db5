package clients

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/wf/wf/wfcli/internal/object"
)

func read(t *testing.T, document string) []Server {
	return Read([]byte(document), t.TempDir(), func(u *url.URL) bool { return u.Host == "127.0.0.1:8765" })
}

func TestEntries(t *testing.T) {
	const claude, openCode, vsCode = "mcpServers", "mcp", "servers"
	t.Setenv("IS_SET", "here")
	t.Setenv("HOME", "/home/ada")
	for _, c := range []struct{ key, entry, want string }{
		{claude, `{"command":"C:\\Program Files\\x.exe","args":["-p",80,true,""]}`, `{"args":["-p","80","true",""],"command":"C:\\Program Files\\x.exe"`},
		{claude, `{"command":"npx","args":["mcp-remote","--header","Authorization:${H}"],"env":{"H":"Bearer x"}}`, `"Authorization:$${H}"`},
		{claude, `{"command":"x","env":{"A":"${A}","B":"${env:C}/d","N":null}}`, `"env":{"A":"${A}","B":"${C}/d"},"kind":"stdio"}} null`},
		{claude, `{"command":"x","env":{"PASSWORD":"a$${b"}}`, `{"env":{"PASSWORD":"a$${b"},"kind":"env","plain":[]}`},
		{claude, `{"command":"x","env":{},"args":[]}`, `"kind":"stdio"}} null []`},
		{claude, `{"command":"x","args":["--api-key","abc"]}`, "seems to hold a secret"},
		{claude, `{"command":"x","args":["postgres://me:pw@db/x"]}`, "seems to hold a secret"},
		{claude, `{"command":"x","args":["--api-key","${KEY}"]}`, "null []"},
		{claude, `{"type":"streamable-http","url":"https://a.example/sse"}`, `"kind":"http"`},
		{claude, `{"serverUrl":"https://a.example/sse/"}`, `"kind":"sse"`},
		{claude, `{"command":"C:\\bin\\WF.exe","args":["mcp"]}`, "wf itself"},
		{claude, `{"command":"npx","args":["mcp-remote","http://127.0.0.1:8765/mcp"]}`, "wf itself"},
		{claude, `{"type":"ws","url":"ws://a.example"}`, `no transport like "ws"`},
		{claude, `{"command":"x","args":[["y"]]}`, `"args" must be`},
		{claude, `{"command":"x","env":["A=b"]}`, `"env" must be an object`},
		{claude, `{"command":"x","env":{"A":{}}}`, `"A" in "env" must be a string`},
		{claude, `{"command":"","args":["x"]}`, `needs a "command"`},
		{claude, `{"command":"x","args":["${UNSET:-data}"]}`, `"args":["data"],"command":"x","kind":"stdio"}} null [UNSET is not set here`},
		{claude, `{"command":"x","args":["${IS_SET:-data}/a"]}`, `"args":["${IS_SET}/a"],"command":"x","kind":"stdio"}} null [IS_SET is set here`},
		{claude, `{"command":"x","args":["${UNSET:-${HOME}/data}","${UNSET:-}"]}`, `"args":["${HOME}/data",""]`},
		{claude, `{"command":"x","args":["--dir=${UNSET:-a}"],"env":{"UNSET":"${UNSET:-a}"}}`, `"args":["--dir=a"]`},
		{claude, `{"command":"sh","args":["-c","x ${DIR:-a}"],"env":{"DIR":"b"}}`, `"x $${DIR:-a}"`},
		{claude, `{"command":"x","env":{"TOKEN":"${UNSET:-abc}"}}`, `{"env":{"TOKEN":"abc"},"kind":"env","plain":[]}`},
		{claude, `{"command":"x","args":["--api-key","${UNSET:-abc}"]}`, "seems to hold a secret"},
		{claude, `{"url":"${UNSET:-https://a.example}/mcp"}`, `"url":"https://a.example/mcp"`},
		{claude, `{"command":"x","env":{"TOKEN":"$MY_TOKEN"}}`, "without braces"},
		{claude, `{"command":"x","cwd":"~/notes"}`, `"cwd":"/home/ada/notes"`},
		{claude, `{"command":"x","autoApprove":[],"disabled":false,"type":"stdio","description":"d"}`, "null []"},
		{claude, `{"command":"x","disabledTools":["rm"]}`, `["disabledTools" is not imported: a workflow can call every tool`},
		{claude, `{"command":"x","disabled":"true","url":"https://a.example","timeout":60}`, `["disabled" is not imported "url" is not imported "timeout" is not`},
		{claude, `{"url":"https://a.example","env":{"A":"b"}}`, `["env" is not imported]`},
		{vsCode, `{"command":"x","envFile":".env"}`, `"envFile" is not imported: put its variables`},
		{vsCode, `{"command":"x","args":["${userHome}${/}a"]}`, `"args":["/home/ada/a"]`},
		{vsCode, `{"command":"x","env":{"K":"${input:api-key}"}}`, `"K":"${INPUT_API_KEY}"},"kind":"stdio"}} null [wf can't ask for the input "api-key"`},
		{vsCode, `{"command":"x","args":["${config:a.b}"]}`, `["$${config:a.b}"],"command":"x","kind":"stdio"}} null [wf doesn't know the reference ${config…}`},
		{claude, `"text"`, "must be an object"},
		{openCode, `{"type":"local","command":["npx","-y","x"],"enabled":false,"timeout":60000}`, `{"connect_timeout":"60000ms","enabled":false,`},
		{openCode, `{"type":"local","command":[]}`, `needs a "command"`},
		{openCode, `{"type":"remote","url":"https://{env:HOST}/mcp","oauth":{}}`, `"url":"https://${HOST}/mcp"}} null [it has OAuth`},
		{openCode, `{"type":"remote","url":"https://a.example","headers":{"A":"{file:absent}"}}`, "absent"},
		{openCode, `{"type":"remote","url":"https://a.example","headers":{"A":"{env:A-B}"}}`, `"A-B" can't be`},
		{openCode, `{"enabled":false}`, "only turns on or off"},
	} {
		s := read(t, fmt.Sprintf(`{%q:{"s":%s}}`, c.key, c.entry))[0]
		got := fmt.Sprintf("%s %s %v", object.Encode(s.Source), object.Encode(s.Record), s.Notes)
		if s.Err != nil {
			got = s.Err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s\ngave %s\nwant %s", c.entry, got, c.want)
		}
	}
}

func TestAnEditorsPathsStartAtItsWorkspace(t *testing.T) {
	const document = `{"servers":{"s":{"command":"./x","args":["${workspaceFolder}/data","${workspaceFolderBasename}"]}}}`
	s := Read([]byte(document), "/code/shop/.vscode", func(*url.URL) bool { return false })[0]
	const want = `{"args":["/code/shop/data","shop"],"command":"./x","cwd":"/code/shop","kind":"stdio"}`
	if got := string(object.Encode(s.Source["transport"])); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestNamesBecomeIDs(t *testing.T) {
	var ids []string
	for _, s := range read(t, `{"mcpServers":{"a b":0,"a-b":0,"a=b":0,"@acme/files":0,"":0,"🙂":0,"笔记":0,"wf.std":0,"`+strings.Repeat("笔", 50)+`":0}}`) {
		ids = append(ids, s.ID)
	}
	if got, want := strings.Join(ids, " "), "a-b-2 a-b a-b-3 acme-files server server-2 笔记 imported.wf.std "+strings.Repeat("笔", 33); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestWhatCountsAsASecret(t *testing.T) {
	for want, entries := range map[bool]string{
		true: `GITHUB_PERSONAL_ACCESS_TOKEN=x BRAVE_API_KEY=x X-Api-Key=x apiKey=x Authorization=x DB_PASS=x GH_PAT=x SENTRY_DSN=x
			DATABASE_URL=postgres://me:pw@db/x HEADERS={"Authorization":"x"} OTHER=a1b2c3d4e5f6g7h8i9j0k1 AWS_SECRET_ACCESS_KEY=/x+y/z`,
		false: `AWS_REGION=us-east-1 PATH=/usr/bin:/bin NODE_ENV=production GIT_AUTHOR=ada API_URL=https://api.example/v1
			GOOGLE_APPLICATION_CREDENTIALS=/home/ada/key.json KEYBOARD=dvorak`,
	} {
		for entry := range strings.FieldsSeq(entries) {
			if name, value, _ := strings.Cut(entry, "="); isSecret(name, value) != want {
				t.Errorf("%s: want %v", entry, want)
			}
		}
	}
}
