package mcpfront_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/mcpfront"
)

func echoFlow(name, inputSchema string) string {
	return fmt.Sprintf(`{"tool": true, "workflow": {"name": %q, "input_schema": %s, "steps": [{"id": "echo", "value": "${input}"}]}}`, name, inputSchema)
}

func TestFlowToolsHaveSchemasThatClientsTake(t *testing.T) {
	f := connectReal(t, "")
	for name, c := range map[string]struct{ schema, want, arguments, output string }{
		"anything": {`{}`, `{"type":"object","properties":{}}`, `{"n":9007199254740993}`, `{"n":9007199254740993}`},
		"loose": {
			`{"type":"object","additionalProperties":false,"properties":{"a":true,"b":false,"c":{"type":["string","null"]},"d":{"type":"array"}}}`,
			`{"type":"object","additionalProperties":false,"properties":{"a":{},"b":{"not":{}},"c":{"anyOf":[{"type":"string"},{"type":"null"}]},"d":{"type":"array","items":{}}}}`,
			`{"a":"[1]","c":"{}","d":"[1]"}`, `{"a":"[1]","c":"{}","d":[1]}`,
		},
		"list": {
			`{"type":"array","items":{"type":"integer"}}`,
			`{"type":"object","required":["input"],"properties":{"input":{"type":"array","items":{"type":"integer"}}}}`, `{"input":"[1]"}`, `[1]`,
		},
		"mixed": {
			`{"anyOf":[{"type":"string"},{"type":"object"}]}`,
			`{"type":"object","required":["input"],"properties":{"input":{"anyOf":[{"type":"string"},{"type":"object"}]}}}`, `{"input":"a"}`, `"a"`,
		},
		"union": {
			`{"oneOf":[{"type":"object","required":["k","a"],"properties":{"k":{"const":1},"a":{"type":"string"}}},{"type":"object","required":["k"],"properties":{"k":{"const":2}}}]}`,
			`{"type":"object","required":["k"],"properties":{"k":{"anyOf":[{"const":1},{"const":2}]},"a":{"type":"string"}}}`, `{"k":2}`, `{"k":2}`,
		},
		"recursive": {
			`{"$ref":"#/definitions/n","definitions":{"n":{"type":"object","properties":{"next":{"$ref":"#/definitions/n","description":"d"}}}}}`,
			`{"type":"object","properties":{"next":{"type":"object","description":"d"}}}`, `{"next":{"next":{}}}`, `{"next":{"next":{}}}`,
		},
	} {
		f.want("publish", echoFlow(name, c.schema), `"valid":true`)
		f.want("flow_"+name+"_default", c.arguments, `"output":`+c.output)
		var want any
		if err := json.Unmarshal([]byte(c.want), &want); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, f.tools()["flow_"+name+"_default"].InputSchema); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	f.wantAdvice(f.want("flow_union_default", `{"k":1}`, "invalid_params")) // The workflow's own schema still holds.
}

func TestReferencesThatMultiplyStaySmall(t *testing.T) {
	defs := `"d12":{"type":"string"}`
	for i := range 12 {
		defs += fmt.Sprintf(`,"d%d":{"type":"object","properties":{"a":{"$ref":"#/$defs/d%d"},"b":{"$ref":"#/$defs/d%[2]d"}}}`, i, i+1)
	}
	f := connectReal(t, "")
	f.want("publish", echoFlow("w", `{"$ref":"#/$defs/d0","$defs":{`+defs+`}}`), `"valid":true`)
	if schema, _ := json.Marshal(f.tools()["flow_w_default"].InputSchema); len(schema) > 16_000 || strings.Contains(string(schema), "$ref") {
		t.Errorf("%d bytes: %.200s", len(schema), schema)
	}
}

func TestClientsAreToldOfChangesFromAnywhere(t *testing.T) {
	inBothEras(t, func(t *testing.T, version string) {
		t.Parallel()
		dir := t.TempDir()
		f, other := connect(t, version, realAPI(t, dir), mcpfront.Options{}), realAPI(t, dir)
		for _, c := range []struct {
			operation, params string
			offered           bool
		}{{"publish", echoFlow("w", `{}`), true}, {"deploy.delete", `{"id": "w.default", "confirm": true}`, false}} {
			if _, err := other.Invoke(t.Context(), c.operation, json.RawMessage(c.params)); err != nil {
				t.Fatal(err)
			}
			if receive(t, f.changed); (f.tools()["flow_w_default"] != nil) != c.offered {
				t.Errorf("after %s, the tool is %v", c.operation, f.tools()["flow_w_default"])
			}
		}
		if _, err := f.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "flow_w_default"}); err == nil || !strings.Contains(err.Error(), "run_start") {
			t.Errorf("a tool that has gone gave %v", err)
		}
		f.want("publish", echoFlow("own", `{}`))
		receive(t, f.changed)
	})
}

type countingInvoker struct{ atomic.Int64 }

func (c *countingInvoker) Invoke(context.Context, string, json.RawMessage) (json.RawMessage, error) {
	c.Add(1)
	return []byte(`{"items":[]}`), nil
}

func TestOnlyAListenerCausesPolling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var api countingInvoker
		front := mcpfront.New(&api, mcpfront.Options{})
		pollsInAMinute := func() int64 {
			<-time.After(time.Minute) // The bubble's clock is not the real one.
			return api.Swap(0)
		}
		before := pollsInAMinute()
		in, client := io.Pipe()
		served := make(chan error)
		go func() { served <- front.ServeStdio(t.Context(), in, io.Discard) }()
		during := pollsInAMinute()
		client.Close()
		err := <-served
		api.Store(0)
		if after := pollsInAMinute(); before != 0 || during < 29 || after != 0 || err != nil {
			t.Errorf("%d polls before a client, %d with one and %d after; %v", before, during, after, err)
		}
	})
}
