package smtp

import (
	"encoding/json"

	"github.com/wf/wf/sources/internal/upload"
)

type object = map[string]any

// These patterns let the check find the usual mistakes in an address. parseAddress has the last word.
const (
	addressPattern = `.+@.+`
	// noListPattern refuses a comma or a semicolon outside quotes.
	noListPattern = `^([^",;]|"(\\.|[^"])*")*$`
)

// inputSchema returns the schema of send's input.
func inputSchema() json.RawMessage {
	text := func(description string) object { return object{"type": "string", "description": description} }
	to := addressesSchema("An address, such as ada@example.com or Ada <ada@example.com>, or a list of them.")
	to["minItems"] = 1

	schema, _ := json.Marshal(object{ // These values always encode.
		"type":                 "object",
		"required":             []string{"to", "subject"},
		"additionalProperties": false,
		"properties": object{
			"to":          to,
			"cc":          addressesSchema("As to."),
			"bcc":         addressesSchema("As to, but the message doesn't name them."),
			"reply_to":    addressesSchema("As to: where answers go."),
			"subject":     object{"type": "string"},
			"text":        text("The body as plain text."),
			"markdown":    text("The body as Markdown, which is sent as HTML and as text. Not with html."),
			"html":        text("The body as HTML."),
			"attachments": object{"type": "array", "items": upload.Schema()},
		},
	})
	return schema
}

// addressesSchema returns the schema of one address or a list of them.
func addressesSchema(description string) object {
	patterns := []any{
		object{"pattern": addressPattern, "x-pattern-message": "must be an address, such as ada@example.com"},
		object{"pattern": noListPattern, "x-pattern-message": "must be one address; put several in a list"},
	}
	return object{
		"description": description,
		"type":        []string{"string", "array"},
		"allOf":       patterns,
		"items":       object{"type": "string", "allOf": patterns},
	}
}
