package mcpfront_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/mcpfront"
)

// arraysWithoutItems returns the places in a schema for which VS Code refuses a whole list of tools.
func arraysWithoutItems(path string, schema any) (found []string) {
	switch s := schema.(type) {
	case []any:
		for i, child := range s {
			found = append(found, arraysWithoutItems(fmt.Sprint(path, "/", i), child)...)
		}
	case map[string]any:
		if _, hasItems := s["items"].(map[string]any); strings.Contains(fmt.Sprint(s["type"]), "array") && !hasItems {
			found = append(found, path)
		}
		for key, child := range s {
			found = append(found, arraysWithoutItems(path+"/"+key, child)...)
		}
	}
	return found
}

func TestEveryArrayHasItems(t *testing.T) {
	f := connect(t, "", realAPI(t, t.TempDir()), mcpfront.Options{Admin: true})
	f.admin.Store(true)
	for name, schema := range map[string]string{
		"top":       `{"type":"array"}`,
		"nested":    `{"type":"array","items":{"type":"array","items":true}}`,
		"nullable":  `{"type":["array","null"],"items":{"type":"string"}}`,
		"tuple":     `{"type":"array","prefixItems":[{"type":"array"}]}`,
		"map":       `{"type":"object","additionalProperties":{"type":"array"}}`,
		"union":     `{"oneOf":[{"type":"object","properties":{"a":{"type":"array"}}},{"type":"object","required":["b"]}]}`,
		"sibling":   `{"$defs":{"l":{"type":"array"}},"type":"object","properties":{"a":{"$ref":"#/$defs/l","type":["array","null"]}}}`,
		"recursive": `{"type":["array","null"],"items":{"$ref":"#"}}`,
	} {
		f.want("publish", fmt.Sprintf(`{"tool": true, "workflow": {"name": %q, "input_schema": %s, "output_schema": %[2]s,
			"steps": [{"id": "echo", "value": "${input}"}]}}`, name, schema), `"valid":true`)
	}
	for name, tool := range f.tools() {
		if found := arraysWithoutItems(name, []any{tool.InputSchema, tool.OutputSchema}); found != nil {
			t.Errorf("no items at %v", found)
		}
	}
}

func TestToolsThatCanReachASourceSayThatTheyMayDestroy(t *testing.T) {
	f := connect(t, "", echo, mcpfront.Options{Admin: true})
	f.admin.Store(true)
	tools := f.tools()
	for names, want := range map[string]bool{
		"cap_call run_start publish run_resume run_rerun run_rerun_many": true,
		"run_cancel run_cancel_many":                                     true, // They run undos.
		"event_send trigger_replay trigger_save trigger_resume":          true,
		"auth_set source_update draft_delete":                            true,
		"draft_create draft_patch draft_save source_refresh":             false,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := *tools[name].Annotations.DestructiveHint; got != want {
				t.Errorf("%s has destructiveHint %v", name, got)
			}
		}
	}
}

// impatient doesn't wait for a run of the workflow "sleeps".
type impatient struct{ core.Invoker }

func (i impatient) Invoke(ctx context.Context, operation string, params json.RawMessage) (json.RawMessage, error) {
	const deployment = `"deployment":"sleeps.default"`
	params = bytes.Replace(params, []byte(deployment), []byte(deployment+`,"wait_seconds":0`), 1)
	return i.Invoker.Invoke(ctx, operation, params)
}

func TestAFlowToolsResultFitsItsOutputSchemaHoweverTheRunStands(t *testing.T) {
	api := realAPI(t, t.TempDir())
	f := connect(t, "", impatient{api}, mcpfront.Options{})
	const declared = `"output_schema": {"type": "object", "required": ["text"], "additionalProperties": false,
		"properties": {"text": {"type": "string", "description": "d", "pattern": "^x*$", "format": "email"}}}`
	for name, c := range map[string]struct {
		step, arguments, want string
		isError               bool
	}{
		"completes": {`"value": 1`, `{"text": "x"}`, `"output":{"text":"x"}`, false},
		"is_large":  {`"value": 1`, `{"text": "` + strings.Repeat("x", 100_000) + `"}`, `"truncated"`, false},
		"asks":      {`"interrupt": {"message": "?"}`, `{"text": "x"}`, `"status":"interrupted"`, false},
		"sleeps":    {`"sleep": "1h"`, `{"text": "x"}`, `it goes on without you`, false},
		"fails":     {`"if": "${input.text == 'x'}", "fail": "no stock"`, `{"text": "x"}`, `no stock`, true},
		"misfits":   {`"value": 1`, `{"text": "y"}`, `invalid_output`, true},
	} {
		f.want("publish", fmt.Sprintf(`{"tool": true, "workflow": {"name": %q, %s, "steps": [{"id": "a", %s}],
			"output": {"text": "${input.text}"}}}`, name, declared, c.step), `"valid":true`)
		tool := "flow_" + name + "_default"
		result, text := f.call(tool, c.arguments)
		var summary map[string]any
		decode(t, []byte(text), &summary)
		if result.IsError != c.isError || !strings.Contains(text, c.want) || !cmp.Equal(result.StructuredContent, summary) {
			t.Errorf("%s: isError is %v with %.500s", name, result.IsError, text)
		}
		listed := f.wantFit(tool, result)
		const output = `"output":{"properties":{"text":{"description":"d","type":"string"}},"required":["text"],"type":"object"}`
		if !strings.Contains(string(listed), output) {
			t.Fatalf("%s has the output schema %s", name, listed)
		}
	}
	if result, text := f.call("run_start", `{"deployment": "fails.default", "input": {"text": "x"}}`); result.IsError {
		t.Errorf("run_start made an error of its verdict: %s", text)
	}
}

func TestAnOutputSchemaAllowsAllThatTheWorkflowsOwnDoes(t *testing.T) {
	f := connectReal(t, "")
	for i, c := range []struct{ schema, output string }{
		{`{"oneOf":[{"type":"string","maxLength":1},{"type":"string","minLength":2}]}`, `"a"`},
		{`{"type":"array","prefixItems":[{"type":"string"}],"items":{"type":"integer"}}`, `["a",1]`},
		{`{"type":"object","patternProperties":{"^a":{"type":"string"}},"additionalProperties":false}`, `{"ab":"c"}`},
		{`{"type":["object","null"],"properties":{"next":{"$ref":"#"}}}`, `{"next":{"next":null}}`},
		{`{"type":["object","null"]}`, `null`},
	} {
		f.want("publish", fmt.Sprintf(`{"tool": true, "workflow": {"name": "w%d", "output_schema": %s,
			"steps": [{"id": "a", "value": "${input.v}"}]}}`, i, c.schema), `"valid":true`)
		tool := fmt.Sprintf("flow_w%d_default", i)
		result, text := f.call(tool, `{"v": `+c.output+`}`)
		if !strings.Contains(text, `"output":`+c.output) {
			t.Errorf("%s gave %s", tool, text)
		}
		f.wantFit(tool, result)
	}
}

// wantFit holds a result to its tool's output schema, as a client does, and returns that schema.
func (f *fixture) wantFit(tool string, result *mcp.CallToolResult) []byte {
	f.Helper()
	listed, _ := json.Marshal(f.tools()[tool].OutputSchema)
	var schema jsonschema.Schema
	decode(f.T, listed, &schema)
	resolved, err := schema.Resolve(nil)
	if err != nil {
		f.Fatal(err)
	}
	if err := resolved.Validate(result.StructuredContent); err != nil {
		f.Errorf("%s: %v", tool, err)
	}
	return listed
}

func decode(t *testing.T, data []byte, into any) {
	t.Helper()
	if err := json.Unmarshal(data, into); err != nil {
		t.Fatal(err)
	}
}

func TestAClientThatValidatesAcceptsEachFormOfAWebhookSetting(t *testing.T) {
	data, _ := json.Marshal(connect(t, "", echo, mcpfront.Options{}).tools()["trigger_save"].InputSchema)
	var schema jsonschema.Schema
	if err := json.Unmarshal(data, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"verify", "map", "reply"} {
		for _, setting := range []any{"${body}", map[string]any{"header": "X-Signature"}} {
			if err := resolved.Validate(map[string]any{"id": "t", "deployment": "d", name: setting}); err != nil {
				t.Error(err)
			}
		}
	}
}
