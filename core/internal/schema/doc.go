// Package schema turns JSON Schemas into types that the checker can reason
// with, and validates values against them.
//
// A schema comes from a workflow's author or from a source, in any draft and
// perhaps with mistakes. [New] never refuses one. It works in two steps:
//
//  1. normalize.go rewrites the schema as draft 2020-12. What it can't keep it
//     leaves out, with a [Note]. It writes out {"$ref": "wf:file"} as a definition (file.go).
//  2. compile.go builds a [Type] from the result.
//
// A Type is used at two times. Before a run, the checker compares types
// ([Assign]), combines them ([Join], [Overlay]) and prints them
// ([Type.Describe]). During a run, [Schema.Validate] checks values and
// [Type.WithDefaults] fills them in. A Type doesn't capture every keyword, so
// a schema with one of the others is also validated by jsonschema-go.
// [Type.CheckPaths] checks only the parts of a value that are read.
//
// These rules hold throughout:
//
//   - Documents and values are in the form of package value.
//   - A Type may be cyclic, and is never modified once it is built. A function
//     that walks a type alone limits its depth or remembers what it has seen.
//   - A normalised schema reads back with the same meaning, so it can be stored.
//   - A workflow can read the text of a validation's [Issue] and of a [Summary].
//     That text and its order are therefore part of the replay of stored runs,
//     and must not change.
//   - What a pattern matches is part of it too, so a run validates in its own [Dialect].
//   - Validation runs for every step, so allocations count there.
//
// Start reading at schema.go, then type.go and validate.go.
package schema
