package model

import (
	"maps"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/upload"
)

// maxTexts is the most that OpenAI embeds in one request.
const maxTexts = 2048

// newListing returns the contracts. They name neither the API nor the model, so that a workflow
// can be bound to another model source without a change of its contracts.
func newListing(canEmbed bool) *capability.Listing {
	listing := &capability.Listing{ErrorDataSchema: encode(errorDataSchema())}
	add := func(name, description string, input, output object) {
		output["usage"] = usageSchema()
		listing.Capabilities = append(listing.Capabilities, capability.Capability{
			Name:         name,
			Description:  description,
			InputSchema:  encode(input),
			OutputSchema: encode(closedObject(output, sortedKeys(output)...)),
			Idempotent:   true,
		})
	}
	answerSchema := typed("object", "The JSON Schema of the answer.")

	add("generate", "Ask a language model (LLM, AI) for text: write, summarize, translate or answer.",
		promptSchema(object{}),
		object{"text": typed("string", "")})
	add("extract", "Ask a language model (LLM, AI) for a value that fits a schema: classify, extract or score.",
		promptSchema(object{"schema": answerSchema}, "schema"),
		object{"value": object{"x-wf-typed-by": "schema"}})
	if canEmbed {
		texts := listOf(object{"type": "string", "minLength": 1})
		texts["maxItems"] = maxTexts
		add("embed", "Turn texts into embedding vectors, for a search by meaning.",
			closedObject(object{"texts": texts}, "texts"),
			object{"vectors": listOf(listOf(typed("number", "")))})
	}
	add("chat", "One turn of a conversation, in which the model may ask for tools. The agent step uses it.",
		conversationSchema(object{"schema": answerSchema, "tools": listOf(toolSchema())}, "messages"),
		object{"message": closedObject(assistantFields(), "role", "content")})
	return listing
}

func promptSchema(fields object, required ...string) object {
	fields["prompt"] = typed("string", `What to ask. Give this or "messages".`)
	fields["files"] = filesSchema()
	schema := conversationSchema(fields, required...)
	schema["x-wf-one-of"] = []string{"prompt", "messages"}
	return schema
}

func conversationSchema(fields object, required ...string) object {
	maps.Copy(fields, object{
		"system":      typed("string", "Instructions that hold for the whole conversation."),
		"messages":    listOf(messageSchema()),
		"max_tokens":  object{"type": "integer", "minimum": 1, "description": "A longer answer fails with too_large."},
		"temperature": object{"type": "number", "minimum": 0},
	})
	return closedObject(fields, required...)
}

func filesSchema() object {
	files := listOf(upload.Schema())
	files["description"] = "Images (PNG, JPEG, GIF, WebP), PDF documents and text files."
	return files
}

func messageSchema() object {
	fields := assistantFields()
	maps.Copy(fields, object{
		"role":         object{"enum": []string{roleUser, roleAssistant, roleTool, roleSystem}},
		"files":        filesSchema(),
		"tool_call_id": typed("string", ""),
		"is_error":     typed("boolean", ""),
	})
	return closedObject(fields, "role", "content")
}

func assistantFields() object {
	call := closedObject(object{
		"id":        typed("string", ""),
		"name":      typed("string", ""),
		"input":     typed("object", ""),
		"raw_input": typed("string", "The arguments, if they are no JSON object."),
	}, "id", "name")
	return object{
		"role":       object{"enum": []string{roleAssistant}},
		"content":    typed("string", ""),
		"tool_calls": listOf(call),
		"reasoning":  object{"description": "What the model must be sent back unchanged."},
	}
}

func toolSchema() object {
	return closedObject(object{
		"name":         typed("string", ""),
		"description":  typed("string", ""),
		"input_schema": object{"type": []string{"object", "boolean"}},
	}, "name", "input_schema")
}

func usageSchema() object {
	schema := closedObject(object{
		"input_tokens":  typed("integer", ""),
		"output_tokens": typed("integer", ""),
		"cost":          typed("number", `Only for a source with "price".`),
	}, "input_tokens", "output_tokens")
	schema["x-wf-usage"] = true
	return schema
}

func errorDataSchema() object {
	return closedObject(object{
		"status":   typed("integer", "The HTTP status of an error."),
		"text":     typed("string", "What the model wrote before it was cut off or refused, or its last invalid answer."),
		"problems": listOf(typed("string", "")),
		"usage":    usageSchema(),
	})
}

func typed(name, description string) object {
	if description == "" {
		return object{"type": name}
	}
	return object{"type": name, "description": description}
}

func listOf(items object) object { return object{"type": "array", "items": items} }

func closedObject(properties object, required ...string) object {
	return object{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}
