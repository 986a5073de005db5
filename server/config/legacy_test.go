package config_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/config"
)

const legacy = `{
  "store_root": ".old",
  "connections": [
    {"id": "files", "server": "fs", "account": "me", "enabled": false,
     "metadata": {"transport": "stdio", "command": "npx", "args": ["${DIR}"], "env": {"A": "b"}, "cwd": "."}},
    {"id": "web", "metadata": {"transport": "streamable-http", "args": [], "env": {}, "cwd": null,
     "url": "http://127.0.0.1:9/mcp?a=1&b=2", "headers": {"X-Key": "${KEY}"}}}
  ]
}`

func TestLegacyLoadsAsItsMigrationDoes(t *testing.T) {
	inEmptyDir(t)
	old := load(t, write(t, "wf_mcp.config.json", legacy))
	migrated, err := config.Migrate("")
	var compact bytes.Buffer
	if err != nil || json.Compact(&compact, migrated) != nil {
		t.Fatal(err, string(migrated))
	}
	same(t, `{"version":1,"server":{"store":{"kind":"filesystem","root":".old"},"sources":[`+
		`{"kind":"mcp","id":"files","account":"me","enabled":false,"server":"fs","transport":{"kind":"stdio","command":"npx","args":["${DIR}"],"env":{"A":"b"},"cwd":"."}},`+
		`{"kind":"mcp","id":"web","transport":{"kind":"http","url":"http://127.0.0.1:9/mcp?a=1&b=2","headers":{"X-Key":"${KEY}"}}}]}}`, compact.String())

	want, _ := json.Marshal(old)
	got, _ := json.Marshal(load(t, write(t, "new.json", string(migrated))))
	same(t, string(want), string(got))
	again, err := config.Migrate("new.json")
	if err != nil {
		t.Fatal(err)
	}
	same(t, string(migrated), string(again))
}

func TestLegacyTransportSpellings(t *testing.T) {
	inEmptyDir(t)
	for written, want := range map[string]string{
		"SSE": "sse", "stdio": "stdio", "": "http", "HTTP": "http",
		"streamable_http": "http", "streamableHttp": "http", "Streamable HTTP": "http", "http-stream": "http",
	} {
		cfg := load(t, write(t, "c.json", fmt.Sprintf(`{"connections": [{"id": "a", "metadata": {"transport": %q, "url": "u"}}]}`, written)))
		same(t, fmt.Sprintf(`{"transport":{"kind":%q,"url":"u"}}`, want), string(cfg.Server.Sources[0].Settings))
	}
}

func TestRefusalPointsIntoALegacyFile(t *testing.T) {
	inEmptyDir(t)
	refused := load(t, write(t, "c.json", legacy)).Refusal([]diag.Diagnostic{
		diag.Problem(diag.InvalidConfig, "/server/store/root", "one"),
		diag.Problem(diag.InvalidConfig, "/server/sources/1/transport/url", "two"),
	})
	same(t, []string{"c.json:2: /store_root: one", "c.json:7: /connections/1/metadata/url: two"}, strings.Split(refused.Message, "\n"))
}
