package openapi_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/server"
)

const specToCorrect = `
openapi: 3.0.3
paths:
  /a/b:
    parameters: [{name: w, in: query}, {name: x, in: query, required: true}, {name: y, in: query, required: true}]
    post:
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Mug'}}}}
    delete: {}
components:
  schemas:
    Mug:
      required: [name]
      properties: {name: {type: string}, note: {type: string}, size: {type: string}, color: {enum: [red]}}
`

func openWithOverlay(t *testing.T, u *upstream, overlay string) fixture {
	files := object{"spec.yaml": specToCorrect, "fix.yaml": overlay}
	return openWith(t, files, fmt.Sprintf(`"spec_path": "spec.yaml", "overlay": "fix.yaml", "base_url": %q`, u.URL))
}

func TestAnOverlayCorrectsTheSpec(t *testing.T) {
	u := serve(t, nil)
	f := openWithOverlay(t, u, `overlay: 1.0.0
info: {title: Fixes, version: "1"}
actions:
  - {target: "$.paths['/a/b'].post", update: {operationId: add}}
  - {target: $.paths.*.delete, remove: true}
  - {target: "$..parameters[?@.required == true]", remove: true}
  - {target: "$..parameters", update: {name: z, in: query}}
  - {target: "$..properties[?@.type == 'string']", update: {nullable: true}}
  - {target: $..properties.name, update: {nullable: false}}
  - target: $.components.schemas.Mug
    update: {properties: {size: {type: integer, enum: [9007199254740993]}, color: {enum: [blue]}}}
  - {target: $.components.schemas.Jug, remove: true}
`)
	same(t, "names", fmt.Sprint(f.names()), "[add]")
	f.call("add", `{"query": {"w": 1, "z": 2}, "body": {"name": "a", "note": null, "size": 9007199254740993, "color": "blue"}}`).ok()
	same(t, "query", u.one(t).URL.RawQuery, "w=1&z=2")
	f.call("add", `{"body": {"name": "a", "color": "red"}}`).ok()
	f.call("add", `{"body": {"name": null}}`).want("refused", "~body.name")
	f.call("add", `{"body": {"name": "a", "size": 9007199254740994}}`).want("refused", "~body.size")
	f.do("source.inspect", `{"id": "api"}`).want("status", "ready",
		"diagnostics/0/message", "~fix.yaml:12: the target $.components.schemas.Jug matches nothing", "diagnostics/1", "null")

	f.write("fix.yaml", "{overlay: 1.0, actions: [{target: $..post, remove: true}]}")
	f.do("source.refresh", `{"id": "api"}`).want("diagnostics", "[]")
	same(t, "names after a refresh", fmt.Sprint(f.names()), "[delete_a_b]")
}

func TestAMistakeInAnOverlayIsNamed(t *testing.T) {
	u := serve(t, nil)
	const start = "overlay: 1.0.0\nactions:\n  - "
	for overlay, want := range map[string]string{
		"a: 1\nb: [":                  "fix.yaml:2",
		specToCorrect:                 "is not an overlay",
		"overlay: 2.0.0":              "is Overlay 2.0.0",
		"overlay: 1.0.0":              `needs "actions"`,
		start + "5":                   `fix.yaml:3: an action needs a "target"`,
		start + "{target: $.paths}":   `needs "update" or "remove": true`,
		start + "{target: $, updte:}": `did you mean "update"`,
		start + "{target: $.paths./a/b, remove: true}": "is not a JSONPath",
		start + "{target: $, remove: true}":            "the whole spec can't be removed",
		start + "{target: $.paths, update: [1]}":       `"update" must be an object`,
		start + "{target: $.openapi, update: 3.1.0}":   "neither an object nor a list",
		start + "{target: $.openapi, remove: true}":    "is not an OpenAPI document",
	} {
		found := server.Validate(t.Context(), openWithOverlay(t, u, overlay).config)
		if len(found) != 1 || found[0].Path != "/server/sources/0/overlay" || !strings.Contains(found[0].Message, want) {
			t.Errorf("%s: got %v, want %s", overlay, found, want)
		}
	}
}
