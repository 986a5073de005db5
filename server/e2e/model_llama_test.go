package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// llamaServer is a real llama-server with a model of .ci/make_model.py.
type llamaServer struct {
	url string
	// isTrained is false for the model of random weights, whose answers have a form but no meaning.
	isTrained bool
}

func startLlamaServer(t *testing.T) llamaServer {
	t.Helper()
	program := harness.ServerProgram(t, "llama-server")
	folder := os.Getenv("WF_TEST_MODELS")
	if folder == "" && os.Getenv("CI") != "true" {
		t.Skip("needs $WF_TEST_MODELS, a folder that .ci/make_model.py has filled")
	}
	model := filepath.Join(folder, "smollm2.gguf")
	_, err := os.Stat(model)
	isTrained := err == nil
	if !isTrained {
		model = filepath.Join(folder, "random.gguf")
	}
	t.Log("the model is", model)

	port := strconv.Itoa(harness.FreePort(t))
	cmd := exec.Command(program, "--model", model, "--host", "127.0.0.1", "--port", port, "--offline", "--no-warmup",
		"--chat-template-file", filepath.Join("testdata", "chat_template.jinja"),
		"--embeddings", "--pooling", "mean",
		"--ctx-size", "2048", "--parallel", "1",
		// Its threads spin while they wait for each other, which is very slow on a busy machine.
		"--threads", "1")
	cmd.Env = []string{} // The tester's LLAMA_ARG_ variables are flags too.
	url := "http://127.0.0.1:" + port
	harness.Start(t, cmd).AwaitURL(url + "/health")
	return llamaServer{url: url, isTrained: isTrained}
}

// llamaProject is a wf server whose source "ai" is the llama-server, as is "forced", which must call a tool.
type llamaProject struct {
	llamaServer
	*harness.Server
	api string
}

func (llama llamaServer) serve(t *testing.T, api string) llamaProject {
	const config = `{"version": 1, "server": {"sources": [
		{"id": "ai", %[1]s, "options": {"temperature": 0}, "price": {"input": 1000000, "output": 1000000}},
		{"id": "forced", %[1]s, "options": {"temperature": 0, "tool_choice": %[2]s}}]}}`
	source := fmt.Sprintf(`"kind": "model", "api": %q, "base_url": "%s/v1", "model": "small"`, api, llama.url)
	toolChoice := map[string]string{"openai": `"required"`, "anthropic": `{"type": "any"}`}[api]
	return llamaProject{llamaServer: llama, Server: harness.New(t, fmt.Sprintf(config, source, toolChoice)).Serve(), api: api}
}

// run publishes a workflow of one step, and returns its run. The output has the step's "result" or its "error".
func (p llamaProject) run(t *testing.T, step string, args ...any) harness.Value {
	t.Helper()
	const params = `{"input": {}, "wait_seconds": 100, "full": true, "workflow": {"name": "ask",
		"steps": [{"id": "a", %s, "next": {"error": "$end"}}], "output": {"result": "${steps.?a}", "error": "${errors.?a}"}}}`
	return p.Call("publish", fmt.Sprintf(params, fmt.Sprintf(step, args...))).Want(t, "run/status", "completed").At("run")
}

// The subtests share one server, and run in turn. Each token that they expect of the trained model is over 25 times
// as likely as any other, so the rounding of another processor changes no answer. Keep that margin in a new prompt.
func TestModelsOnARealLlamaServer(t *testing.T) {
	t.Parallel()
	llama := startLlamaServer(t)
	for _, api := range []string{"openai", "anthropic"} {
		t.Run(api, func(t *testing.T) {
			p := llama.serve(t, api)
			t.Run("generate", p.testGenerate)
			t.Run("extract", p.testExtract)
			t.Run("agent", p.testAgent)
			t.Run("limits", p.testLimits)
			if api == "openai" {
				t.Run("embed", p.testEmbed)
			}
		})
	}
}

// askForCapital returns the messages of a question, after two examples whose answers have the format.
// So small a model follows examples, and not instructions.
func askForCapital(format string) string {
	return fmt.Sprintf(`"max_tokens": 40, "messages": [
		{"role": "user", "content": "The capital of Germany?"}, {"role": "assistant", "content": %q},
		{"role": "user", "content": "The capital of Italy?"}, {"role": "assistant", "content": %q},
		{"role": "user", "content": "The capital of France?"}]`, fmt.Sprintf(format, "Berlin"), fmt.Sprintf(format, "Rome"))
}

func (p llamaProject) testGenerate(t *testing.T) {
	const step = `"use": "ai.generate", "input": {%s}`
	question := askForCapital("It is %s.")
	run := p.run(t, step, question).Want(t, "output/error", "null")
	usage := run.At("output/result/usage")
	input := tokenCount(t, usage.At("input_tokens"))
	output := tokenCount(t, usage.At("output_tokens"))
	usage.Want(t, "cost", strconv.Itoa(input+output))
	run.Want(t, "usage", usage.String())
	if p.isTrained {
		wantText(t, run.At("output/result/text").String(), "Paris")
	}
	// The server has the prompt in its cache by now, and reports those tokens apart.
	p.run(t, step, question).Want(t, "usage/input_tokens", strconv.Itoa(input))
}

func (p llamaProject) testExtract(t *testing.T) {
	const schema = `{"type": "object", "required": ["capital"], "properties": {"capital": {"enum": ["Berlin", "Paris", "Rome"]}}}`
	run := p.run(t, `"use": "ai.extract", "input": {%s, "schema": %s}`, askForCapital(`{"capital":"%s"}`), schema)
	tokenCount(t, run.At("usage/output_tokens"))
	capital := run.At("output/result/value/capital").String()
	switch {
	case p.isTrained:
		run.Want(t, "output/result/value", `{"capital":"Paris"}`)
	case p.api == "anthropic":
		// In this API the server ignores the schema, so wf must refuse the answer itself.
		run.Want(t, "output/error/code", "invalid_output")
	case !slices.Contains([]string{"Berlin", "Paris", "Rome"}, capital):
		t.Errorf("the value doesn't fit the schema: %s", run)
	}
}

// lookUp is an exchange in which the model calls its tool, as an example for it to follow.
const lookUp = `{"role": "user", "content": "Where is order %[1]s?"},
	{"role": "assistant", "content": "", "tool_calls": [{"id": "%[1]s", "name": "locate", "input": {"order": "%[1]s"}}]},
	{"role": "tool", "tool_call_id": "%[1]s", "content": "{\"city\":\"%[2]s\"}"},
	{"role": "assistant", "content": "It is in %[2]s."}`

func (p llamaProject) testAgent(t *testing.T) {
	p.Call("publish", `{"workflow": {"name": "locate",
		"steps": [{"id": "a", "value": {"city": "${{'A17': 'Oslo', 'B42': 'Paris', 'C88': 'Rome'}[input.order]}"}}],
		"input_schema": {"type": "object", "required": ["order"], "properties": {"order": {"enum": ["A17", "B42", "C88"]}}}}}`)
	model := "ai"
	if !p.isTrained {
		model = "forced"
	}
	run := p.run(t, `"agent": {"model": %q, "tools": [{"workflow": "locate"}], "max_turns": 2,
		"messages": [%s, %s, {"role": "user", "content": "Where is order B42?"}]}`,
		model, fmt.Sprintf(lookUp, "A17", "Oslo"), fmt.Sprintf(lookUp, "C88", "Rome"))

	// The tool's own step is the second item.
	trace := p.Call("run.trace", harness.Params{"id": run.At("id")})
	trace.Want(t, "items/0/output/message/tool_calls/0/name", "locate",
		"items/2/step", "a.turn[0].tool[0]", "items/2/outcome", "ok",
		"items/2/input", trace.At("items/0/output/message/tool_calls/0/input").String(),
		"items/3/step", "a.turn[1]", "items/3/outcome", "ok")
	if p.isTrained {
		wantText(t, run.At("output/result/text").String(), "Paris")
	} else {
		run.Want(t, "output/error/code", "too_large") // It calls the tool in every turn.
	}
}

func (p llamaProject) testLimits(t *testing.T) {
	// No tool call fits into two tokens.
	cut := p.run(t, `"use": "forced.chat", "input": {"max_tokens": 2, "messages": [{"role": "user", "content": "Hello"}],
		"tools": [{"name": "wave", "input_schema": {"type": "object"}}]}`)
	cut.Want(t, "output/error/code", "too_large", "usage/output_tokens", "2")

	tooLong := p.run(t, `"use": "ai.generate", "input": {"prompt": %q}`, strings.Repeat("word ", 3000))
	tooLong.Want(t, "output/error/code", "too_large")
}

func (p llamaProject) testEmbed(t *testing.T) {
	run := p.run(t, `"use": "ai.embed", "input": {"texts": ["a cat", "the annual report", "a cat"]}`)
	tokenCount(t, run.At("usage/input_tokens"))
	vectors := run.At("output/result/vectors").List()
	if len(vectors) != 3 {
		t.Fatalf("three texts gave %s", run)
	}
	same := dotProduct(t, vectors[0], vectors[2])
	other := dotProduct(t, vectors[0], vectors[1])
	if same < 0.99 || same > 1.01 || other >= same {
		t.Errorf("a text's similarity is %v to itself, and %v to another", same, other)
	}
}

// tokenCount returns a count that must be above zero.
func tokenCount(t *testing.T, count harness.Value) int {
	t.Helper()
	n, err := strconv.Atoi(count.String())
	if err != nil || n <= 0 {
		t.Errorf("the count of tokens is %s", count)
	}
	return n
}

func dotProduct(t *testing.T, a, b harness.Value) float64 {
	t.Helper()
	var pair [2][]float64
	if err := json.Unmarshal(fmt.Appendf(nil, "[%s, %s]", a, b), &pair); err != nil || len(pair[0]) != len(pair[1]) {
		t.Fatalf("these are not two vectors of one length (%v): %s and %s", err, a, b)
	}
	sum := 0.0
	for i := range pair[0] {
		sum += pair[0][i] * pair[1][i]
	}
	return sum
}
