package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// standIn takes the place of a model, behind OpenAI's Chat Completions API. It has one word to say
// about a prompt, which the function finds. It says it in the form of the request's schema, or else bare.
type standIn func(prompt string) (word string)

func (findWord standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Messages       json.RawMessage
		ResponseFormat struct {
			JSONSchema struct{ Schema *schema } `json:"json_schema"`
		} `json:"response_format"`
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		writeReply(w, http.StatusBadRequest, object{"error": object{"message": err.Error()}})
		return
	}
	answer := findWord(string(request.Messages))
	if wanted := request.ResponseFormat.JSONSchema.Schema; wanted != nil {
		encoded, _ := json.Marshal(wanted.fill(answer))
		answer = string(encoded)
	}
	chunk, _ := json.Marshal(object{
		"choices": []object{{"index": 0, "delta": object{"role": "assistant", "content": answer}, "finish_reason": "stop"}},
		"usage":   object{"prompt_tokens": len(request.Messages) / 4, "completion_tokens": len(answer) / 4},
	})
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", chunk)
}

// schema is the part of JSON Schema that the stand-in obeys.
type schema struct {
	// Type is a name, or a list of names.
	Type       any
	Enum       []any
	AnyOf      []schema
	Properties map[string]schema
	Items      *schema
}

// fill returns a value of the schema that has the word wherever it fits. Of choices without it,
// it takes the last, which tends to be the one for anything else.
func (s schema) fill(word string) any {
	types := fmt.Sprint(s.Type)
	switch {
	case len(s.Enum) > 0:
		for _, choice := range s.Enum {
			if strings.Contains(strings.ToLower(fmt.Sprint(choice)), word) {
				return choice
			}
		}
		return s.Enum[len(s.Enum)-1]
	case len(s.AnyOf) > 0:
		return s.AnyOf[0].fill(word)
	case strings.Contains(types, "object"):
		fields := object{}
		for name, field := range s.Properties {
			fields[name] = field.fill(word)
		}
		return fields
	case s.Items != nil:
		return []any{s.Items.fill(word)}
	case strings.Contains(types, "boolean"):
		return true
	case strings.Contains(types, "number"), strings.Contains(types, "integer"):
		return 1
	}
	return word
}
