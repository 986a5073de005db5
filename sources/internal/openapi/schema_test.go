package openapi_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func echo(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.Copy(w, r.Body)
}

// echoSpec has an operation for each name, which takes and gives that schema. @X refers to X.
func echoSpec(version, schemas string, names ...string) string {
	spec := "openapi: " + version + "\npaths:\n"
	for _, name := range names {
		content := "{content: {application/json: {schema: {$ref: '@" + name + "'}}}}"
		spec += fmt.Sprintf("  /%s: {post: {operationId: %[1]s, requestBody: %[2]s, responses: {200: %[2]s}}}\n", name, content)
	}
	return strings.ReplaceAll(spec+"components:\n  schemas:"+schemas, "@", "#/components/schemas/")
}

func reads(name, body, expression string) string {
	return fmt.Sprintf(`{"id": "a", "use": "api.%s", "input": {"body": %s}}, {"id": "b", "value": "${%s}"}`, name, body, expression)
}

func TestSchemasAsDocumentsWriteThem(t *testing.T) {
	f := open(t, serve(t, echo), echoSpec("3.0.3", `
    Folder: {type: object, required: [children], properties: {children: {type: array, items: {$ref: '@Folder'}}}}
    Id: {type: integer, readOnly: true}
    Account: {properties: {id: {$ref: '@Id'}, password: {type: string, writeOnly: true}}}
    User: {allOf: [{$ref: '@Account'}, {required: [id, password]}]}
    Color: {type: string, enum: [red]}
    Loose:
      type: object
      properties:
        overlap: {oneOf: [{type: object}, {$ref: '@Folder'}]}
        beside: {$ref: '@Color', type: object, nullable: true}
        within: {allOf: [{$ref: '@Color'}, {nullable: true}]}
        example: {type: integer, required: true, minimum: 1, exclusiveMinimum: true, example: {$ref: nowhere}}
        x-big: {enum: [9007199254740993]}
`, "Folder", "User", "Loose"), "")
	f.do("source.inspect", `{"id": "api"}`).want("diagnostics", "[]")

	const tree = `{"children": [{"children": [{"children": []}]}]}`
	f.publish(reads("Folder", tree, "steps.a.body.children[0].children[0].children")).want("diagnostics", "[]", "run/status", "completed")
	f.check(reads("Folder", tree, "steps.a.body.children[0].childs")).want("diagnostics/0/code", "unknown_field")

	f.check(reads("User", `{"password": "p"}`, "steps.a.body.id + 1")).want("diagnostics", "[]")
	f.check(reads("User", `{"id": 1}`, "1")).want("diagnostics/0/code", "missing_input")
	f.check(reads("User", `{"id": 1, "password": "p"}`, "steps.a.body.password")).want("diagnostics/0/code", "unknown_field", "diagnostics/1", "null")

	f.call("Loose", `{"body": {"overlap": `+tree+`, "beside": "red", "within": null, "example": 2, "x-big": 9007199254740993}}`).ok()
	f.call("Loose", `{"body": {"beside": null, "within": "red"}}`).ok()
	for _, bad := range []string{`"beside": "blue"`, `"example": 1`, `"x-big": 9007199254740992`} {
		f.call("Loose", `{"body": {`+bad+`}}`).want("refused", "~body.")
	}
}

func TestDiscriminators(t *testing.T) {
	const pets = `
    Cat: {allOf: [{$ref: '@Pet'}, {required: [lives], properties: {lives: {type: integer}}}]}
    Dog: {allOf: [{$ref: '@Pet'}, {required: [bones], properties: {bones: {type: integer}}}]}
    Pet:
      type: object
      required: [kind, name]
      properties: {kind: {type: string}, name: {type: string}}
      discriminator: {propertyName: kind, mapping: {cat: '@Cat', dog: Dog}}
`
	const cat = `{"kind": "cat", "name": "Tom", "lives": 9}`
	for _, members := range []string{"      oneOf: [{$ref: '@Cat'}, {$ref: '@Dog'}]", ""} {
		f := open(t, serve(t, echo), echoSpec("3.1.0", pets+members, "Pet", "Cat"), "")
		f.do("source.inspect", `{"id": "api"}`).want("diagnostics", "[]")
		f.publish(reads("Cat", cat, "steps.a.body.name + string(steps.a.body.lives)")).want("diagnostics", "[]", "run/status", "completed")
		f.publish(reads("Pet", cat, "steps.a.body.name + string(steps.a.body.?lives.orValue(0))")).want("diagnostics", "[]", "run/status", "completed")
		f.check(reads("Cat", cat, "steps.a.body.bones")).want("diagnostics/0/code", "unknown_field")
		f.check(reads("Cat", `{"kind": "cat", "lives": 9}`, "1")).want("diagnostics/0/code", "missing_input")
		f.check(reads("Pet", `{"kind": "dog", "name": "Rex", "lives": 9}`, "1")).want("valid", "false")
		if members != "" {
			f.check(reads("Pet", cat, "steps.a.body.kind == 'dog' ? steps.a.body.bones : 0")).want("diagnostics", "[]")
		}
	}
}

func TestAWebOfSchemasIsCutAtItsFarEnd(t *testing.T) {
	var schemas string
	for i := range 400 {
		schemas += fmt.Sprintf("\n    S%d: {description: %s, properties: {n: {type: integer}, next: {$ref: '@S%d'}}}", i, strings.Repeat("x", 1000), (i+1)%400)
	}
	f := open(t, serve(t, echo), echoSpec("3.1.0", schemas, "S0"), "")
	f.do("source.inspect", `{"id": "api"}`).want("diagnostics/0/code", "schema_relaxed", "diagnostics/1", "null")
	f.call("S0", `{"body": {"next": {"next": {"n": "a"}}}}`).want("refused", "~expected integer")
	f.call("S0", `{"body": `+strings.Repeat(`{"next": `, 150)+`{"n": "a"}`+strings.Repeat("}", 151)).ok()
}

func TestTagsAndTypesThatAreNotPlainStrings(t *testing.T) {
	f := open(t, serve(t, echo), echoSpec("3.0.3", `
    Kind: {type: integer}
    Base: {type: object, required: [kind], properties: {kind: {$ref: '@Kind'}}}
    Button: {allOf: [{$ref: '@Base'}, {required: [label], properties: {label: {type: string}}}]}
    Menu: {type: object, required: [kind, size], properties: {kind: {enum: [2]}, size: {type: integer}}}
    Text: {type: object, required: [kind], properties: {kind: {type: string}}}
    Widget:
      oneOf: [{$ref: '@Button'}, {$ref: '@Menu'}, {$ref: '@Text'}]
      discriminator: {propertyName: kind, mapping: {1: '@Button', 2: '@Menu', 3: '@Text'}}
    Port: {type: string, format: int-or-string, nullable: true}
`, "Widget", "Port"), "")
	const menu = `{"kind": 2, "size": 5}`
	for _, good := range []string{`{"kind": 1, "label": "a"}`, menu, `{"kind": "3"}`} {
		f.call("Widget", `{"body": `+good+`}`).ok()
	}
	for _, bad := range []string{`{"kind": "1", "label": "a"}`, `{"kind": 2, "label": "a"}`, `{"kind": 3}`} {
		f.call("Widget", `{"body": `+bad+`}`).want("refused", "~body")
	}
	f.publish(reads("Widget", menu, "steps.a.body.kind == 2 ? steps.a.body.size : 0")).want("diagnostics", "[]", "run/status", "completed")

	for _, port := range []string{"8080", `"http"`, "null"} {
		f.call("Port", `{"body": `+port+`}`).ok()
	}
	f.call("Port", `{"body": 80.5}`).want("refused", "~body")
}
