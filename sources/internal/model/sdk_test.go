package model_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/modeltest"
)

// These tests hold wf and its scripted server to the vendors' own SDKs, in .ci/npm. They reach no vendor.

// sdkReplies has a reply of each sort, by the prompt that asks for it.
var sdkReplies = map[string]reply{
	"text":    {Text: "Grüß dich 👋", InputTokens: 100, CachedTokens: 60, OutputTokens: 7},
	"thought": {Text: "Yes.", Thinking: "Let me see."},
	"calls": {Text: "Both.", ToolCalls: []modeltest.ToolCall{
		{ID: "a", Name: "find", Arguments: `{"id": 1, "tags": ["x"]}`}, {ID: "b", Name: "find", Arguments: `{}`},
	}},
	"cut":     {Text: "Once", HitsMaxTokens: true},
	"refusal": {Refusal: "No."},
	"error":   {Text: "Once", Error: "Sorry."},
	"dropped": {Text: "Once", BreaksOff: true},
}

// runWithSDKs runs a program of .ci/npm on a file that can import the SDKs, and returns its output.
func runWithSDKs(t *testing.T, source, input []byte, program string, args ...string) string {
	t.Helper()
	dir := t.TempDir()
	modules := filepath.Dir(harness.NPMFile(t, "openai"))
	if err := os.Symlink(modules, filepath.Join(dir, "node_modules")); err != nil {
		t.Skipf("needs symbolic links: %v", err)
	}
	if err := os.WriteFile(filepath.Join(dir, "main.mts"), source, 0o644); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), harness.NPMFile(t, ".bin/"+program), append(args, "main.mts")...)
	cmd.Dir = dir
	cmd.Stdin = bytes.NewReader(input)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", program, err, output, &stderr)
	}
	return string(output)
}

// TypeScript refuses a field that a type lacks, as well as one that is missing or wrong.
func TestRequestsAndStreamsHaveTheTypesOfTheVendorsSDKs(t *testing.T) {
	source := bytes.NewBufferString(`import type OpenAI from "openai"; import type Anthropic from "@anthropic-ai/sdk";` + "\n")
	declare := func(typeName, value string) {
		fmt.Fprintf(source, "export const at%d: %s = %s;\n", source.Len(), typeName, value)
	}
	for _, api := range []string{modeltest.OpenAI, modeltest.Anthropic} {
		// OpenAI's own models send no reasoning.
		thinking := map[string]string{modeltest.Anthropic: "Let me see."}[api]
		calls := reply{Thinking: thinking, ToolCalls: []modeltest.ToolCall{{ID: "a", Name: "shop_getOrder"}, {ID: "b", Name: "x", Arguments: "{"}}}
		f := open(t, api, "", calls, reply{Text: "not JSON"})
		const ask = `{"role": "user", "content": "Go", "files": [` + png + `,` + pdf + `, {"text": "a"}]}`
		const chat = `{"system": "s", "max_tokens": 9, "tools": [%s], "schema": %s, "messages": [%s]}`
		message := f.call("chat", chat, orderTool, triageSchema, ask).At("output/message").String()
		f.call("chat", chat, orderTool, triageSchema, ask+","+message+`,
			{"role": "tool", "tool_call_id": "a", "content": "ok"}, {"role": "tool", "tool_call_id": "b", "content": "", "is_error": true}`)
		f.extract(triageSchema)
		f.extract(`{"type": "object"}`)
		// Anthropic's SDK has dropped temperature, which wf sends only if a step gives it.
		f.call("generate", `{"prompt": "Go"%s}`, f.either(`, "temperature": 0.5`, ""))
		f.wantRequests(9)
		for _, r := range f.Requests() {
			declare(f.either("OpenAI.ChatCompletionCreateParamsStreaming", "Anthropic.MessageCreateParamsStreaming"), string(r.Body))
		}
		if api == modeltest.OpenAI {
			f.call("embed", `{"texts": ["a"]}`)
			declare("OpenAI.EmbeddingCreateParams", string(f.last().Body))
		}

		for _, scripted := range sdkReplies {
			scripted.Thinking = thinking
			for _, event := range scripted.Stream(&modeltest.Request{API: api}) {
				switch {
				case event == "[DONE]":
				case strings.HasPrefix(event, `{"error"`):
					declare(f.either("{error: OpenAI.ErrorObject}", "Anthropic.ErrorResponse"), event)
				default:
					declare(f.either("OpenAI.ChatCompletionChunk", `Anthropic.RawMessageStreamEvent | {type: "ping"}`), event)
				}
			}
		}
	}
	runWithSDKs(t, source.Bytes(), nil, "tsc", "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext")
}

func TestTheVendorsSDKsReadStreamsAndSchemasAsWfDoes(t *testing.T) {
	script, err := os.ReadFile("testdata/sdk.mts")
	if err != nil {
		t.Fatal(err)
	}
	forBothAPIs(t, func(t *testing.T, api string) {
		t.Parallel()
		// A retry of wf's gets an error that ends the call.
		var asked sync.Map
		f := openScripted(t, api, "", func(r *modeltest.Request) reply {
			if _, isRetry := asked.LoadOrStore(r.Header.Get("User-Agent")+string(r.Body), true); isRetry {
				return reply{Status: 400}
			}
			return sdkReplies[r.Last().Content]
		})
		var schemas []harness.Value
		for _, c := range schemaCases() {
			f.call("chat", `{"messages": [{"role": "user", "content": "text"}], "schema": %s}`, c.schema)
			if enforced := f.enforced(); enforced.Data != nil {
				schemas = append(schemas, enforced)
			}
		}
		prompts := slices.Collect(maps.Keys(sdkReplies))
		task, _ := json.Marshal(harness.Params{"api": api, "url": f.URL, "prompts": prompts, "schemas": schemas})
		ofSDK := harness.Parse(t, runWithSDKs(t, script, task, "node"))

		for _, prompt := range prompts {
			result := f.call("chat", `{"messages": [{"role": "user", "content": %q}]}`, prompt)
			ofSDK.Want(t, "readings/"+prompt, readingOf(t, result))
		}
		// Each SDK's own translator finds nothing to change.
		for i, schema := range schemas {
			translated := ofSDK.At("schemas").List()[i]
			simplify([]any{schema.Data, translated.Data})
			if translated.String() != schema.String() {
				t.Errorf("the SDK changes\n%s to\n%s", schema, translated)
			}
		}
	})
}

// readingOf returns the result of a chat in the form that testdata/sdk.mts prints.
func readingOf(t *testing.T, result harness.Value) string {
	switch code := result.At("error/code"); {
	case code.String() == "call_failed":
		return `{"failure":"broken"}`
	case code.Data != nil:
		return fmt.Sprintf(`{"failure":%q}`, code)
	}
	output := result.At("output")
	reading, _ := json.Marshal(harness.Params{
		"content":       output.At("message/content"),
		"calls":         append([]harness.Value{}, output.At("message/tool_calls").List()...),
		"input_tokens":  output.At("usage/input_tokens"),
		"output_tokens": output.At("usage/output_tokens"),
	})
	return compact(t, string(reading))
}

// simplify takes out of schemas what changes no meaning: the type of an enum, and the order of "required".
func simplify(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			simplify(item)
		}
	case map[string]any:
		if node["enum"] != nil {
			delete(node, "type")
		}
		required, _ := node["required"].([]any)
		slices.SortFunc(required, func(a, b any) int { return strings.Compare(a.(string), b.(string)) })
		simplify(slices.Collect(maps.Values(node)))
	}
}
