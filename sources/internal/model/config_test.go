package model_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/wf/wf/internal/modeltest"
)

func TestTheKeyGoesWhereItsAPITakesItAndIsNeverShown(t *testing.T) {
	const key = "sk-0123456789"
	t.Setenv("AI_KEY", key)
	forBothAPIs(t, func(t *testing.T, api string) {
		f := open(t, api, `, "auth": {"kind": "env", "name": "AI_KEY"}, "headers": {"X-Team": "a"}`,
			reply{Text: "It is " + key}, reply{Status: 401, Error: "Wrong key: " + key}, reply{Text: key, HitsMaxTokens: true})
		f.generate().Want(t, "output/text", "It is [secret]")
		header := f.last().Header
		got := strings.Join([]string{header.Get("Authorization"), header.Get("X-Api-Key"), header.Get("Anthropic-Version"), header.Get("X-Team")}, "|")
		if want := f.either("Bearer "+key+"|||a", "|"+key+"|2023-06-01|a"); got != want {
			t.Errorf("the headers are %s, want %s", got, want)
		}
		wantParts(t, f.generate().Want(t, "error/code", "auth_missing"), "AI_KEY was refused", "Wrong key: [secret]")
		f.generate().Want(t, "error/data/text", "[secret]")
	})
}

func TestAnErrorHidesTheValueOfAVariable(t *testing.T) {
	t.Setenv("AI_TEAM", "team-0123")
	f := open(t, modeltest.OpenAI, `, "headers": {"X-Team": "${AI_TEAM}"}`, reply{Status: 403, Error: "No access for team-0123."})
	wantParts(t, f.generate().At("error/message"), "No access for ${AI_TEAM}.")
}

func TestAStoredSourceTakesAStoredKey(t *testing.T) {
	f := open(t, modeltest.Anthropic, "", reply{Text: "ok"})
	f.do("auth.set", `{"id": "key", "record": {"kind": "bearer", "token": "sk-0123456789"}}`).Want(t, "rejected", "null")
	f.do("source.add", `{"source": {"kind": "model", "id": "other", "api": "anthropic", "model": "m", "base_url": %q,
		"auth": {"kind": "record", "id": "key", "header": "Api-Key"}}}`, strings.TrimSuffix(f.URL, "/v1"))
	f.generateWithOther().Want(t, "output/text", "ok")
	if header := f.last().Header; header.Get("Api-Key") != "sk-0123456789" || header.Get("X-Api-Key") != "" {
		t.Errorf("the headers are %v", header)
	}
}

func TestOptionsAreAddedToEachRequest(t *testing.T) {
	f := open(t, modeltest.OpenAI, `, "options": {"max_tokens": 99, "seed": 9007199254740993, "stream_options": null}`, reply{Text: "ok"})
	f.generate()
	f.sent().Want(t, "max_tokens", "99", "seed", "9007199254740993")
	f.call("generate", `{"prompt": "Go", "max_tokens": 5}`)
	f.sent().Want(t, "max_tokens", "5", "max_completion_tokens", "null")
	if strings.Contains(f.sent().String(), "stream_options") {
		t.Errorf("a null has left its field in %s", f.sent())
	}

	f = open(t, modeltest.Anthropic, `, "options": {"output_config": {"effort": "low"}}`, reply{Text: `{"team": "bugs"}`})
	f.extract(triageSchema)
	f.sent().Want(t, "output_config/effort", "low", "output_config/format/type", "json_schema", "max_tokens", "8192")
	f.generate()
	f.sent().Want(t, "output_config", `{"effort":"low"}`)
}

func TestAMistakeInTheSettingsIsNamed(t *testing.T) {
	f := open(t, modeltest.OpenAI, "")
	const valid = `"api": "openai", "model": "m", `
	for settings, want := range map[string]string{
		`"api": "ollama", "model": "m"`:                                    `"openai"`,
		`"api": "openai"`:                                                  `needs "model"`,
		valid + `"base_url": "127.0.0.1:8080"`:                             "http://",
		valid + `"price": {"input": 1}`:                                    `"output"`,
		valid + `"price": {"input": 1, "output": -1}`:                      "negative",
		valid + `"options": {"stream": false}`:                             `"stream"`,
		valid + `"api_key": "k"`:                                           `a credential goes in "auth"`,
		valid + `"temperature": 0`:                                         "options, auth",
		valid + `"base_url": "http://127.0.0.1:8080/v1/chat/completions/"`: "must not end in /chat/completions",
		valid + `"optoins": {}`:                                            "options",
	} {
		wantParts(t, f.do("source.add", `{"source": {"kind": "model", "id": "other", %s}}`, settings).At("rejected"), want)
	}
}

func TestANotFoundNamesThePathButNoVariablesValue(t *testing.T) {
	upstream := httptest.NewServer(http.NotFoundHandler())
	defer upstream.Close()
	t.Setenv("AI_URL", upstream.URL+"/private/v1")
	for baseURL, want := range map[string]string{
		upstream.URL:         `went to /chat/completions, and most servers need a "base_url" that ends in /v1`,
		upstream.URL + "/v1": "went to /v1/chat/completions",
		"${AI_URL}":          "went to …/chat/completions",
	} {
		f := open(t, modeltest.OpenAI, "")
		f.do("source.add", `{"source": {"kind": "model", "id": "other", "api": "openai", "model": "m", "base_url": %q}}`, baseURL)
		if message := f.generateWithOther().At("error/message").String(); !strings.HasSuffix(message, want) {
			t.Errorf("with %s the message is %s", baseURL, message)
		}
	}
}
