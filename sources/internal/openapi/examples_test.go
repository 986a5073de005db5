package openapi_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wf/wf/core/jsonfile"
)

// exampleReply is a successful reply that a document gives as an example.
type exampleReply struct {
	// operation is the method and the path.
	operation   string
	responses   object
	status      int
	contentType string
	body        string
}

// vendorDocument is a decoded OpenAPI 3 document.
type vendorDocument object

func membersOf(node any) object {
	members, _ := node.(object)
	return members
}

// follow returns what a node's $ref leads to, or else the node.
func (d vendorDocument) follow(node any) object {
	ref, isRef := membersOf(node)["$ref"].(string)
	if !isRef {
		return membersOf(node)
	}
	return d.follow(value{data: object(d)}.at(strings.TrimPrefix(ref, "#/")).data)
}

func (d vendorDocument) exampleReplies() []exampleReply {
	var replies []exampleReply
	for path, item := range membersOf(d["paths"]) {
		for method, operation := range membersOf(item) {
			responses := membersOf(membersOf(operation)["responses"])
			for key, response := range responses {
				status, _ := strconv.Atoi(key)
				if status/100 != 2 {
					continue
				}
				for contentType, media := range membersOf(d.follow(response)["content"]) {
					for _, body := range d.exampleBodies(membersOf(media)) {
						replies = append(replies, exampleReply{method + " " + path, responses, status, contentType, body})
					}
				}
			}
		}
	}
	return replies
}

// exampleBodies returns a media type's examples. Without any, it returns the one that its schema's examples add up to.
func (d vendorDocument) exampleBodies(media object) []string {
	examples := []any{media["example"]}
	for _, named := range membersOf(media["examples"]) {
		examples = append(examples, d.follow(named)["value"])
	}
	if len(examples) == 1 && examples[0] == nil {
		examples[0] = d.exampleOfSchema(media["schema"], 0)
	}
	var bodies []string
	for _, example := range examples {
		if example != nil {
			bodies = append(bodies, value{data: example}.String()) // Jira writes its JSON as a string.
		}
	}
	return bodies
}

// exampleOfSchema returns nil if no part of the schema has an example.
func (d vendorDocument) exampleOfSchema(node any, depth int) any {
	const maxDepth = 6
	schema := d.follow(node)
	if schema == nil || schema["example"] != nil || depth == maxDepth {
		return schema["example"]
	}
	if item := d.exampleOfSchema(schema["items"], depth+1); item != nil {
		return []any{item}
	}
	fields := object{}
	for _, part := range (value{data: schema["allOf"]}).list() {
		maps.Copy(fields, membersOf(d.exampleOfSchema(part.data, depth+1)))
	}
	for name, property := range membersOf(schema["properties"]) {
		if example := d.exampleOfSchema(property, depth+1); example != nil {
			fields[name] = example
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return fields
}

// openExamples makes a source whose capability e<i> gets the reply at index i.
// It has the responses of that reply's API operation, and takes no input.
func openExamples(t *testing.T, d vendorDocument, replies []exampleReply) fixture {
	paths := object{}
	for i, reply := range replies {
		paths["/"+strconv.Itoa(i)] = object{"post": object{"operationId": "e" + strconv.Itoa(i), "responses": reply.responses}}
	}
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		reply := replies[must(strconv.Atoi(r.URL.Path[1:]))]
		w.Header().Set("Content-Type", reply.contentType)
		w.WriteHeader(reply.status)
		_, _ = io.WriteString(w, reply.body)
	})
	spec := must(json.Marshal(object{"openapi": d["openapi"], "components": d["components"], "paths": paths}))
	return openWith(t, object{"spec.json": string(spec)}, fmt.Sprintf(`"spec_path": "spec.json", "base_url": %q`, u.URL))
}

var missingField = regexp.MustCompile(`the required field "([^"]+)"`)

// expressionFor returns an expression that reads the field which a warning is about.
func expressionFor(warning value) string {
	keys := strings.Split(warning.at("path").String(), "/")[1:]
	if match := missingField.FindStringSubmatch(warning.at("message").String()); match != nil {
		keys = append(keys, match[1])
	}
	expression := "steps.a"
	for _, key := range keys {
		if _, err := strconv.Atoi(key); err != nil {
			key = "'" + key + "'"
		}
		expression += "[" + key + "]"
	}
	return expression
}

// namesNoField reports whether a warning is about the whole reply, or about a field that no workflow can read.
func namesNoField(warning value) bool {
	return warning.at("path").String() == "" || strings.Contains(warning.at("message").String(), "there is no field")
}

func TestNoExampleReplyOfAPublicDocumentIsRefused(t *testing.T) {
	// The other public documents have no example of a successful reply.
	for _, name := range []string{"asana-3.0.yaml", "jira-3.0.json", "notion-3.1.json", "toolhive-3.1.yaml"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, path := public(t, serve(t, nil), name)
			var d vendorDocument
			must(0, json.Unmarshal(must(jsonfile.ToJSON(filepath.Base(path), must(os.ReadFile(path)))), &d))
			replies := d.exampleReplies()
			if len(replies) == 0 {
				t.Fatal("no example was found")
			}
			f := openExamples(t, d, replies)

			warned, read := 0, 0
			for i, reply := range replies {
				called := f.call("e"+strconv.Itoa(i), "{}")
				same(t, reply.operation, called.at("outcome").String()+" "+called.at("error").String(), "ok null")
				warnings := called.at("warnings").list()
				warned += min(len(warnings), 1)
				warnings = slices.DeleteFunc(warnings, namesNoField)
				if len(warnings) == 0 {
					continue
				}
				read++
				steps := fmt.Sprintf(`{"id": "a", "use": "api.e%d"}, {"id": "b", "value": "${%s}"}`, i, expressionFor(warnings[0]))
				place, _, _ := strings.Cut(warnings[0].at("message").String(), ": ")
				f.publish(steps).want("run/error/code", "invalid_output", "run/error/step", "a", "run/error/message", "~"+place+": ")
			}
			t.Logf("%d examples, %d with warnings, %d with a broken field that a workflow then read", len(replies), warned, read)
		})
	}
}
