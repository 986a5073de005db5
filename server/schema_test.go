package server_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

func configSchema(t *testing.T) *jsonschema.Schema {
	var schema jsonschema.Schema
	if err := json.Unmarshal(must(os.ReadFile("../configs/config.schema.json")), &schema); err != nil {
		t.Fatal(err)
	}
	return &schema
}

func checkAgainst(schema *jsonschema.Resolved, text []byte) error {
	var value any
	if err := json.Unmarshal(must(jsonfile.ToJSON("config.json", text)), &value); err != nil {
		return err
	}
	return schema.Validate(value)
}

// knownToTheLoader returns the names that wf offers in place of the unknown one in a config.
func knownToTheLoader(t *testing.T, text string) []string {
	dir := t.TempDir()
	install(t, dir, map[string][]byte{"c.json": []byte(text)}, "c.json")
	cfg, err := config.Load(filepath.Join(dir, "c.json"))
	if err == nil {
		_, err = server.Open(t.Context(), cfg, server.Options{})
	}
	for line := range strings.Lines(fmt.Sprint(err)) {
		if _, known, ok := strings.Cut(strings.TrimSpace(line), `"qqqqqqq"; known: `); ok {
			return slices.Sorted(strings.SplitSeq(known, ", "))
		}
	}
	t.Fatalf("%s: %v", text, err)
	return nil
}

func TestTheSchemaHasWhatTheLoaderTakes(t *testing.T) {
	root := configSchema(t)
	resolved, defs, own := must(root.Resolve(nil)), root.Defs, root.Properties["server"].Properties
	const key, value = `"qqqqqqq": {}`, `"qqqqqqq"`
	in := func(members string) string { return `{"server": {` + members + `}}` }
	source := func(members string) string { return in(`"sources": [{"id": "a", ` + members + `}]`) }
	token := func(members string) string {
		return in(`"access": {"tokens": [{"name": "a", "token_env": "A", ` + members + `}]}`)
	}
	target := root.Properties["client"].Properties["target"]
	for text, part := range map[string]*jsonschema.Schema{
		`{` + key + `}`:                                   root,
		`{"client": {` + key + `}}`:                       root.Properties["client"],
		`{"client": {"target": {` + key + `}}}`:           target,
		`{"client": {"target": {"kind": ` + value + `}}}`: target.Properties["kind"],
		in(key):                                           root.Properties["server"],
		in(`"stores": {` + key + `}`):                     own["stores"],
		in(`"limits": {` + key + `}`):                     own["limits"],
		in(`"access": {` + key + `}`):                     own["access"],
		in(`"tls": {` + key + `}`):                        own["tls"],
		in(`"log": {` + key + `}`):                        own["log"],
		in(`"log": {"format": ` + value + `}`):            own["log"].Properties["format"],
		in(`"log": {"level": ` + value + `}`):             own["log"].Properties["level"],
		in(`"store": {` + key + `}`):                      defs["store"],
		in(`"store": {"kind": ` + value + `}`):            defs["store"].Properties["kind"],
		in(`"transports": [{` + key + `}]`):               defs["transport"],
		in(`"transports": [{"kind": ` + value + `}]`):     defs["transport"].Properties["kind"],
		token(`"role": "admin", ` + key):                  defs["token"],
		token(`"role": ` + value):                         defs["token"].Properties["role"],
		source(`"kind": ` + value):                        defs["source"].Properties["kind"],
		source(`"kind": "python", "module": "m", ` + key): defs["python"],
		source(`"kind": "python", "module": "m", "auth": {"kind": "env", ` + key + `}`):      defs["auth"],
		source(`"kind": "openapi", ` + key):                                                  defs["openapi"],
		source(`"kind": "http", ` + key):                                                     defs["http"],
		source(`"kind": "mcp", ` + key):                                                      defs["mcp"],
		source(`"kind": "mcp", "transport": {"kind": "stdio", "command": "c", ` + key + `}`): defs["mcp_stdio"],
		source(`"kind": "mcp", "transport": {"kind": "sse", "url": "u", ` + key + `}`):       defs["mcp_http"],
	} {
		names := slices.Collect(maps.Keys(part.Properties))
		for _, name := range part.Enum {
			names = append(names, name.(string))
		}
		if part.Properties["enabled"] != nil { // These two are read before the family is known.
			names = slices.DeleteFunc(names, func(name string) bool { return name == "id" || name == "kind" })
		}
		if known := knownToTheLoader(t, text); !slices.Equal(known, slices.Sorted(slices.Values(names))) {
			t.Errorf("%s: the loader takes %v, and configs/config.schema.json %v", text, known, names)
		}
		if checkAgainst(resolved, []byte(text)) == nil {
			t.Errorf("the schema takes %s", text)
		}
	}
}

func TestSamplesAndExamplesFitTheSchema(t *testing.T) {
	schema := must(configSchema(t).Resolve(nil))
	for _, path := range slices.Concat(samples(t), must(filepath.Glob("../examples/*/wf.config.json"))) {
		if err := checkAgainst(schema, must(os.ReadFile(path))); (err != nil) != strings.HasSuffix(path, "wf_mcp.config.json") {
			t.Errorf("%s: %v", path, err)
		}
	}
}
