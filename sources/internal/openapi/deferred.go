package openapi

import (
	"bytes"
	"iter"
	"maps"
	"strings"
	"sync"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// schemaBuilder builds the schemas of an API operation when they are first used. Whatever the
// order of use, they have the bytes that they would have if all were built in the listing's order.
// It is safe for concurrent use.
type schemaBuilder struct {
	// mu guards the importer, whose document and converters change as they are read.
	mu sync.Mutex
	im *importer
	// operations has those that were left out too, since they may have named a definition.
	operations []specOperation
	// dependsOnOrder says that two definitions may want one name, which the first one met then gets.
	dependsOnOrder bool
}

func newSchemaBuilder(index *importer) *schemaBuilder {
	im := &importer{doc: index.doc, config: index.config, api: index.api}
	warnRelaxed := func(err error) { im.warn(diag.SchemaRelaxed, "any value is allowed where %v", err) }
	im.requestSchemas = newConverter(im.doc, forRequest, warnRelaxed)
	im.uploadSchemas = newConverter(im.doc, forUpload, warnRelaxed)
	im.replySchemas = newConverter(im.doc, forReply, warnRelaxed)
	return &schemaBuilder{im: im}
}

// add returns the function that builds an API operation's schemas.
func (b *schemaBuilder) add(spec specOperation) func() capability.Schemas {
	// The decoded objects are not kept. convert finds them again.
	address := specOperation{name: spec.name, method: spec.method, path: spec.path, position: spec.position}
	b.operations = append(b.operations, address)
	return func() capability.Schemas { return b.build(address) }
}

func (b *schemaBuilder) build(address specOperation) capability.Schemas {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.im.doc.release()
	if b.dependsOnOrder {
		b.convertAll()
	}
	return b.convert(address)
}

// check builds all schemas, and returns their warnings.
func (b *schemaBuilder) check() []diag.Diagnostic {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.im.doc.release()
	b.convertAll()
	return b.im.warnings
}

// convertAll goes through the API operations in order, which settles the name of each definition.
func (b *schemaBuilder) convertAll() {
	for _, address := range b.operations {
		b.im.warnings = diag.AppendNew(b.im.warnings, b.convert(address).Warnings...)
	}
	b.dependsOnOrder = false
}

// convert gives no schemas for an API operation that the index has left out.
func (b *schemaBuilder) convert(address specOperation) capability.Schemas {
	im := b.im
	// An API operation that was left out halfway may have left its definitions behind.
	im.requestSchemas.forgetUsed()
	im.uploadSchemas.forgetUsed()
	im.replySchemas.forgetUsed()

	spec := im.operationAt(address)
	op := im.newOperation(spec)
	input, inputConverter, err := im.importInput(spec, op)
	if err != nil {
		return capability.Schemas{}
	}
	output, err := im.importOutput(spec, op)
	if err != nil {
		return capability.Schemas{}
	}
	inputSchema, inputIsCut := inputConverter.standalone(input)
	outputSchema, outputIsCut := im.replySchemas.standalone(output)
	schemas := capability.Schemas{Input: inputSchema, Output: outputSchema}
	if inputIsCut || outputIsCut {
		schemas.Warnings = []diag.Diagnostic{diag.Warning(diag.SchemaRelaxed, "",
			"some API operations reach more than %d KiB of schemas, and allow any value in their farthest parts",
			maxDefinitionBytes>>10)}
	}
	return schemas
}

// surveyRefs looks at each $ref that a schema might follow, and decodes no schema for that.
// areInside says that all lead to a place in the spec's own file, and mayClash that two may
// want the same name as definitions.
func (d *document) surveyRefs() (areInside, mayClash bool) {
	refsByName := map[string]string{}
	for ref := range d.possibleRefs() {
		name := definitionName(ref)
		other, isTaken := refsByName[name]
		if isTaken && other == ref {
			continue
		}
		if !strings.HasPrefix(ref, "#") {
			return false, true
		}
		if _, err := d.lookUp(ref); err != nil {
			return false, true
		}
		mayClash = mayClash || isTaken || name == ""
		refsByName[name] = ref
	}
	return true, mayClash
}

// possibleRefs yields each $ref in the document's text, and those that withSubtypes may add.
func (d *document) possibleRefs() iter.Seq[string] {
	return func(yield func(string) bool) {
		// The text is compact, and has escapes only where JSON needs them.
		rest := d.text
		for {
			_, after, found := bytes.Cut(rest, []byte(`$ref":`))
			if !found {
				break
			}
			rest = after
			if !bytes.HasPrefix(rest, []byte(`"`)) {
				continue
			}
			ref, _ := decodeTree(rest)
			if !yield(asText(ref)) {
				return
			}
		}
		if !bytes.Contains(d.text, []byte(`"discriminator":`)) {
			return
		}
		section, named := d.namedSchemas()
		for name := range named {
			if !yield(section + "/" + name) {
				return
			}
		}
	}
}

// outline is what the index makes of a schema in place of converting it: the names of its fields.
func (c *converter) outline(schema any) object {
	fields := object{}
	if c.use != forReply {
		for _, included := range c.doc.schemaParts(schema, "allOf", "anyOf", "oneOf") {
			for name := range asObject(included["properties"]) {
				fields[name] = true
			}
		}
	}
	return object{"properties": fields}
}

// searchedFields returns the names in the outline of an input by which a search finds it. It leaves
// out wf's own "download", which would match every API operation.
func searchedFields(outline object) []string {
	fields := maps.Clone(asObject(outline["properties"]))
	delete(fields, downloadField)
	return fieldNames(object{"properties": fields})
}

// fieldNames returns the names of the fields in the outline of an input, to any depth.
func fieldNames(outline any) []string {
	var names []string
	for _, member := range asList(asObject(outline)["anyOf"]) {
		names = append(names, fieldNames(member)...)
	}
	fields := asObject(asObject(outline)["properties"])
	for _, name := range sortedKeys(fields) {
		names = append(names, name)
		names = append(names, fieldNames(fields[name])...)
	}
	return names
}
