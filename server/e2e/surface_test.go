package e2e_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/internal/harness"
)

var record = flag.Bool("record", false, "add what is new to the files of .ci/surface")

// Each line of a file in .ci/surface is a promise. Recording only ever adds lines.
func TestThePublicSurfaceIsKept(t *testing.T) {
	t.Parallel()
	for name, describe := range map[string]func(*testing.T) []string{
		"go": goSurface, "operations": operationSurface, "commands": commandSurface, "codes": codeSurface,
		"config":   func(t *testing.T) []string { return fileSurface(t, "config.schema.json") },
		"project":  func(t *testing.T) []string { return fileSurface(t, "project.schema.json") },
		"lock":     func(t *testing.T) []string { return fileSurface(t, "lock.schema.json") },
		"test":     func(t *testing.T) []string { return fileSurface(t, "test.schema.json") },
		"workflow": func(t *testing.T) []string { return fileSurface(t, "workflow.schema.json") },
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(harness.Root(t), ".ci", "surface", name+".txt")
			text, _ := os.ReadFile(path) // Without the file, everything is new.
			promised, now := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' }), describe(t)
			if len(now) == 0 {
				t.Fatal("found nothing")
			}
			if broken := without(promised, slices.Concat(now, relaxed(promised, now))); broken != "" {
				t.Errorf("users rely on these, which have gone or changed:\n%s", broken)
			}
			if *record {
				all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(promised, now))))
				if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if added := without(now, promised); added != "" {
				t.Errorf("these are new; if they are to be kept for ever, run go test ./server/e2e -run PublicSurface -record:\n%s", added)
			}
		})
	}
}

// relaxed returns the promised lines about objects that have ceased to require any key. That breaks no caller.
func relaxed(promised, now []string) []string {
	return slices.DeleteFunc(slices.Clone(promised), func(line string) bool {
		object, _, requires := strings.Cut(line, " requires [")
		return !requires || !slices.Contains(now, object+" requires []")
	})
}

func without(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) }), "\n")
}

func operationSurface(t *testing.T) (lines []string) {
	for _, o := range core.Operations() {
		lines = append(lines, fmt.Sprintf("%s needs %s", o.Name, o.Role))
		lines = append(lines, schemaLines(o.Name+" params", decoded(t, o.InputSchema()))...)
		lines = append(lines, replyLines(o.Name+" reply", reflect.ValueOf(o).FieldByName("reply").Elem().Type(), nil)...)
	}
	return lines
}

func decoded(t *testing.T, data []byte) (schema any) {
	if err := json.Unmarshal(data, &schema); err != nil {
		t.Fatal(err)
	}
	return schema
}

func fileSurface(t *testing.T, name string) []string {
	return schemaLines("$", decoded(t, []byte(projectFile(t, "configs/"+name))))
}

// schemaLines has a line for each key, type and value that a schema allows. The
// keys that an object requires share one line, so that one more is a change.
func schemaLines(path string, schema any) (lines []string) {
	if choices, ok := schema.([]any); ok {
		for _, choice := range choices {
			lines = append(lines, schemaLines(path, choice)...)
		}
		return lines
	}
	keywords, _ := schema.(map[string]any)
	lines = []string{path}
	if keywords["properties"] != nil && keywords["required"] == nil {
		lines = append(lines, path+" requires []")
	}
	for keyword, value := range keywords {
		switch keyword {
		case "properties", "$defs":
			members := value.(map[string]any)
			for _, name := range slices.Sorted(maps.Keys(members)) {
				lines = append(lines, schemaLines(path+map[string]string{"properties": ".", "$defs": "#"}[keyword]+name, members[name])...)
			}
		case "items", "additionalProperties":
			if value != false {
				lines = append(lines, schemaLines(path+"[]", value)...)
			}
		case "oneOf", "anyOf", "allOf", "then", "else":
			lines = append(lines, schemaLines(path, value)...)
		case "required":
			lines = append(lines, fmt.Sprintf("%s requires %v", path, value))
		case "type", "enum", "const", "$ref":
			values, several := value.([]any)
			if !several {
				values = []any{value}
			}
			for _, one := range values {
				lines = append(lines, fmt.Sprintf("%s %s %v", path, keyword, one))
			}
		}
	}
	if slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, path+" ") }) {
		return slices.DeleteFunc(lines, func(line string) bool { return line == path })
	}
	return lines
}

// replyLines has a line for each field that a type gives in JSON. within has the structs around it.
func replyLines(path string, t reflect.Type, within []reflect.Type) (lines []string) {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return replyLines(path, t.Elem(), within)
	case kind == reflect.Interface || kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8 || slices.Contains(within, t):
		return []string{path + " any"}
	case t.Implements(reflect.TypeFor[json.Marshaler]()):
		return []string{path + " " + t.Name()}
	case kind == reflect.Slice || kind == reflect.Map:
		if t.Elem().Name() == "Diagnostic" || t.Elem().Name() == "NextAction" { // Their fields are in go.txt.
			return []string{path + "[] " + t.Elem().Name()}
		}
		return replyLines(path+map[reflect.Kind]string{reflect.Slice: "[]", reflect.Map: "{}"}[kind], t.Elem(), within)
	case kind != reflect.Struct:
		return []string{path + " " + strings.TrimRight(kind.String(), "0123456789")}
	}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			lines = append(lines, replyLines(path, field.Type, append(within, t))...)
		case name != "-" && field.IsExported():
			lines = append(lines, replyLines(path+"."+name, field.Type, append(within, t))...)
		}
	}
	return lines
}

// commandSurface reads the reference, which a test of wfcli keeps true.
func commandSurface(t *testing.T) (lines []string) {
	page := projectFile(t, "docs/cli.md")
	command := "wf"
	for line := range strings.Lines(page[strings.Index(page, "## Reference"):]) {
		if name, ok := strings.CutPrefix(strings.TrimSpace(line), "### "); ok {
			command = name
			lines = append(lines, command)
		}
		for _, flag := range regexp.MustCompile("`(--[a-z-]+)").FindAllStringSubmatch(strings.SplitN(line, ": ", 2)[0], -1) {
			lines = append(lines, command+" "+flag[1])
		}
	}
	return lines
}

// codeSurface has the codes of diagnostics and errors, the routes and the metrics.
func codeSurface(t *testing.T) (lines []string) {
	for kind, where := range map[string][2]string{
		"code":   {"docs/diagnostics.md", "(?m)^\\| `([a-z_]+)`"},
		"metric": {"docs/operations.md", "(?m)^\\| `(wf_[a-z_]+)"},
	} {
		for _, found := range regexp.MustCompile(where[1]).FindAllStringSubmatch(projectFile(t, where[0]), -1) {
			lines = append(lines, kind+" "+found[1])
		}
	}
	p := harness.New(t, `{"version": 1}`)
	p.Write(harness.ConfigName, fmt.Sprintf(`{"version": 1, "server": {"transports": [{"kind": "rpc_http", "port": %[1]d}, {"kind": "mcp_http", "port": %[1]d},
		{"kind": "ui_http", "port": %[1]d}, {"kind": "webhook_http", "port": %[1]d}, {"kind": "metrics_http", "port": %[1]d}]}}`, p.Port))
	p.Serve()
	for _, path := range servedPaths(t, p) {
		lines = append(lines, "route "+path)
	}
	// The addresses of these pages have been sent to people. Any other path under /hooks is a webhook's, which gives no HTML.
	for _, path := range []string{"/hooks/form/", "/hooks/answer/"} {
		if strings.Contains(getBody(t, p.URL(path+"unknown")), "<html") {
			lines = append(lines, "route "+path)
		}
	}
	return lines
}

// servedPaths reads the routes from the answer to an unknown path. The startup line names only the transports.
func servedPaths(t *testing.T, p *harness.Project) []string {
	return regexp.MustCompile(`/\w+`).FindAllString(getBody(t, p.URL("/unknown")), -1)
}

// getBody returns the body of a reply, whatever its status.
func getBody(t *testing.T, address string) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}
