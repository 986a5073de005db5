package author

import (
	"cmp"
	"strings"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

const (
	// These bound each of a signature's two types.
	signatureBytes     = 400
	longSignatureBytes = 3000

	briefBytes = 200
)

// Signature gives a capability in one line, as in {path: string} -> {text: string}.
// Seen, if not nil, is the output as it has been seen, and stands in for the declared one.
func Signature(c *check.Contract, seen *schema.Type) string {
	output := cmp.Or(seen, c.Output.Type)
	return c.Input.Type.Describe(signatureBytes) + " -> " + output.Describe(signatureBytes) + remarks(c, seen)
}

// LongSignature is Signature for a reply about one capability, whose schemas may be too large to show.
// It always has two levels of fields, so it names those of an HTTP body.
func LongSignature(c *check.Contract, seen *schema.Type) string {
	input := c.Input.Type.DescribeLevels(2, longSignatureBytes)
	output := cmp.Or(seen, c.Output.Type).DescribeLevels(2, longSignatureBytes)
	return input + " -> " + output + remarks(c, seen)
}

// SignatureWithin is a signature that shows as much as fits in about size bytes. The input may take
// more than the output, and either may take what the other leaves.
func SignatureWithin(c *check.Contract, seen *schema.Type, size int) string {
	return outlineSignature(c.Input.Type, cmp.Or(seen, c.Output.Type), remarks(c, seen), size)
}

// ShortSignature is SignatureWithin without the optional parts that all HTTP capabilities share, which the guide names.
func ShortSignature(c *check.Contract, seen *schema.Type, size int) string {
	if !isHTTP(c) {
		return SignatureWithin(c, seen, size)
	}
	input := c.Input.Type.Omit("download")
	if header := input.Props["header"]; header != nil && len(header.Props) == 0 {
		input = input.Omit("header")
	}
	output := cmp.Or(seen, c.Output.Type).Omit("headers", "links")
	return outlineSignature(input, output, remarks(c, seen), size)
}

// isHTTP reports whether a capability's output is an HTTP reply.
func isHTTP(c *check.Contract) bool {
	links := c.Output.Type.Props["links"]
	return links != nil && links.IsLinks
}

func outlineSignature(inputType, outputType *schema.Type, remarks string, size int) string {
	output := outputType.Outline(size * 2 / 5)
	input := inputType.Outline(size - len(output))
	output = outputType.Outline(size - len(input))
	return value.Preview([]byte(input+" -> "+output+remarks), size+briefBytes)
}

// remarks returns what follows the types in a signature.
func remarks(c *check.Contract, seen *schema.Type) string {
	text := ""
	if seen != nil {
		text += " (as seen so far)"
	}
	if len(c.Outcomes) > 1 || c.Outcomes[0] != workflow.OK {
		text += " outcomes: " + strings.Join(c.Outcomes, ", ")
	}
	return text
}

// Brief cuts a description down to one line, at the end of a sentence where there is one.
func Brief(description string) string {
	return shorten(strings.Join(strings.Fields(firstParagraph(description)), " "), briefBytes)
}

func firstParagraph(text string) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(text), "\n\n")
	return paragraph
}

// shorten cuts a line at the end of a sentence where there is one.
func shorten(line string, size int) string {
	if len(line) <= size {
		return line
	}
	if end := strings.LastIndex(line[:size], ". "); end > 0 {
		return line[:end+1]
	}
	return value.Preview([]byte(line), size)
}
