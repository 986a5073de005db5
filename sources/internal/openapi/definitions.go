package openapi

import (
	"encoding/json"
	"fmt"
	"path"
)

// maxDefinitionBytes limits the definitions that one input or output schema carries. In some
// documents, each API operation reaches nearly all the schemas that there are.
const maxDefinitionBytes = 128 << 10

// definition is the target of a $ref, which becomes an entry of "$defs". It is converted once,
// when a capability first needs it.
type definition struct {
	ref string
	// name is its key in "$defs".
	name string
	// text is the converted schema, and uses has the definitions that it refers to. Both are
	// nil until it is converted.
	text json.RawMessage
	uses []*definition
}

// addRef makes a converted schema refer to the definition for a $ref of the document. A $ref
// that can't be followed is left out with a warning, so that the schema allows any value.
func (c *converter) addRef(out object, ref string) {
	def := c.definitions[ref]
	if def == nil {
		if _, err := c.doc.lookUp(ref); err != nil {
			c.warn(err)
			return
		}
		def = &definition{ref: ref, name: c.claimName(ref)}
		c.definitions[ref] = def
	}
	out["$ref"] = "#/$defs/" + def.name
	c.used = append(c.used, def)
}

// definitionName is the name that a definition wants: the end of its $ref.
func definitionName(ref string) string { return joinWords(path.Base(ref)) }

// claimName names a definition, with a number if the name that it wants is taken.
func (c *converter) claimName(ref string) string {
	stem := definitionName(ref)
	name := stem
	for n := 2; name == "" || c.takenNames[name]; n++ {
		name = fmt.Sprintf("%s_%d", stem, n)
	}
	c.takenNames[name] = true
	return name
}

// forgetUsed begins a new schema, which refers to no definition yet.
func (c *converter) forgetUsed() { c.used = nil }

// standalone finishes a schema that is made of converted parts, by adding the definitions that
// they refer to, directly or not. It takes the nearest first. Once those exceed
// maxDefinitionBytes, the rest allow any value, and isCut is true.
func (c *converter) standalone(schema object) (text json.RawMessage, isCut bool) {
	defs := object{}
	size := 0
	queue := c.used
	for len(queue) > 0 {
		def := queue[0]
		queue = queue[1:]
		if defs[def.name] != nil {
			continue
		}
		if size > maxDefinitionBytes {
			defs[def.name] = object{}
			isCut = true
			continue
		}
		c.convertDefinition(def)
		defs[def.name] = def.text
		size += len(def.text)
		queue = append(queue, def.uses...)
	}
	c.forgetUsed()
	if len(defs) > 0 {
		schema["$defs"] = defs
	}
	return encode(schema), isCut
}

func (c *converter) convertDefinition(def *definition) {
	if def.text != nil {
		return
	}
	c.forgetUsed()
	target, _ := c.doc.lookUp(def.ref) // addRef has found it.
	def.text = encode(c.convert(c.doc.withSubtypes(def.ref, target)))
	def.uses = c.used
}
