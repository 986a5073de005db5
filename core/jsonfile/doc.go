// Package jsonfile reads JSON and YAML files as people save them, and says
// where a mistake is.
//
// Reading a file has up to three steps:
//
//   - [ToJSON] turns the file's bytes into plain JSON, or returns an [*Error]
//     that names the line.
//   - [Decode] fills a struct from that JSON. It reports every unknown key and
//     wrong type, each with a JSON Pointer.
//   - [Position] finds the line and column of such a pointer in the original file.
//
// [Warnings] finds what a file may hold, but was probably not meant.
//
// The conversion keeps the order of keys and the digits of numbers, and refuses
// duplicate keys. The depth of nesting and the growth from YAML aliases are
// limited, so a file may come from anyone. All functions are safe for
// concurrent use.
//
// Start reading at ToJSON in jsonfile.go. It hands over to json.go or to
// yaml.go, whose parsed nodes yamlwriter.go writes as JSON. decode.go stands alone.
package jsonfile
