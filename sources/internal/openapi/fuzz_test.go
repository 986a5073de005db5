package openapi

import (
	"encoding/json"
	"net/url"
	"reflect"
	"strings"
	"testing"
)

var fuzzSeeds = []string{
	`{"openapi":"3.1.0","paths":{"/a/{id}":{"parameters":[{"$ref":"#/components/parameters/id"}],"put":{"operationId":"put","security":[{"k":[]}],
"requestBody":{"required":true,"content":{"application/json":{"schema":{"$ref":"#/components/schemas/A"}}}},
"responses":{"200":{"headers":{"X":{"schema":{"type":"integer"}}},"content":{"application/json":{"schema":{"oneOf":[{"$ref":"#/components/schemas/B"}],"discriminator":{"propertyName":"k","mapping":{"b":"B"}}}}}}}}}},
"components":{"securitySchemes":{"k":{"type":"apiKey","in":"query","name":"k"}},"parameters":{"id":{"name":"id","in":"path","style":"matrix","schema":{"type":"string"}}},
"schemas":{"A":{"required":["n"],"properties":{"n":{"readOnly":true},"a":{"$ref":"#/components/schemas/A"}}},"B":{"allOf":[{"$ref":"#/components/schemas/A"}]}}}}`,
	`{"swagger":"2.0","host":"h","basePath":"/v","paths":{"/f":{"post":{"consumes":["multipart/form-data"],"parameters":[{"name":"f","in":"formData","type":"file"},
{"name":"q","in":"query","type":"array","items":{"type":"number","minimum":1,"exclusiveMinimum":true},"collectionFormat":"pipes"}],
"responses":{"2XX":{"schema":{"$ref":"#/definitions/L"}}}},"get":{"parameters":[{"name":"b","in":"body","schema":{"x-nullable":true,"enum":[1]}}]}}},"definitions":{"L":{"items":{"$ref":"#/definitions/L"}}}}`,
	`openapi: 3.0.3
servers: [{url: "/{v}", variables: {v: {default: x}}}]
paths:
  /a#1: &a
    post:
      requestBody: {content: {application/x-www-form-urlencoded: {encoding: {p: {style: deepObject}}, schema: {nullable: true, type: object, properties: {p: {format: binary}}}}}}
  /b: *a
  /c: {$ref: "#/paths/~1b"}
`,
}

// A document is refused, or gives capabilities that have distinct names, can be
// called, and whose schemas need nothing outside themselves.
func FuzzSpec(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		d, err := parseDocument("spec", data, nil)
		if err != nil {
			return
		}
		a, err := importAPI(d, &resolvedConfig{baseURL: &url.URL{Scheme: "http", Host: "127.0.0.1"}})
		if err != nil {
			return
		}
		if len(a.operations) != len(a.listing.Capabilities) {
			t.Errorf("%d capabilities have %d names", len(a.listing.Capabilities), len(a.operations))
		}
		for _, c := range a.listing.Capabilities {
			if c.Name == "" || a.operations[c.Name] == nil {
				t.Errorf("%q can't be called", c.Name)
			}
			schemas := c.Deferred.Build()
			standsAlone(t, schemas.Input)
			standsAlone(t, schemas.Output)
		}
	})
}

func standsAlone(t *testing.T, schema json.RawMessage) {
	root, err := decode(schema)
	if err != nil {
		t.Fatalf("%v in %s", err, schema)
	}
	alone := &document{root: asObject(root)}
	var visit func(v any)
	visit = func(v any) {
		s := asObject(v)
		if ref := asText(s["$ref"]); ref != "" && ref != "wf:file" {
			if _, err := alone.lookUp(ref); err != nil || !strings.HasPrefix(ref, "#") {
				t.Errorf("%q leads out of %s", ref, schema)
			}
		}
		for _, keyword := range []string{"items", "additionalProperties", "not"} {
			if s[keyword] != nil {
				visit(s[keyword])
			}
		}
		for _, keyword := range []string{"properties", "$defs", "allOf", "anyOf", "oneOf"} {
			for _, member := range asObject(s[keyword]) {
				visit(member)
			}
			for _, member := range asList(s[keyword]) {
				visit(member)
			}
		}
	}
	visit(root)
}

// Each link is a whole address, without a user or the source's key.
func FuzzLinkHeader(f *testing.F) {
	f.Add(`</a?page=2&key=k>; title="x, <y>; rel=z"; rel="next LAST", <//u:p@other/b?%6Bey=k>;REL=prev`)
	f.Fuzz(func(t *testing.T, header string) {
		x := &exchange{secrets: secrets{query: []pair{{name: "key"}}}}
		x.url = &url.URL{Scheme: "https", Host: "api.example.com", Path: "/v1/items"}
		for relation, link := range x.links([]string{header}) {
			address, err := url.Parse(link)
			if err != nil || !address.IsAbs() || address.User != nil || address.Query().Has("key") {
				t.Errorf("%s is %q (%v)", relation, link, err)
			}
		}
	})
}

// An action of an overlay is refused, or leaves a document that is JSON. The fast decoder reads that as the usual one does.
func FuzzOverlay(f *testing.F) {
	f.Add(`{"target": "$..parameters[?@.in == 'query']", "remove": true}`)
	f.Add(`{"target": "$..[*]", "remove": true}`)
	f.Add(`{"target": "$..required", "update": ["é", 1.50]}`)
	f.Add(`{"target": "$.paths.*", "update": {"put": {"security": [{}]}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		action, err := decode([]byte(text))
		if err != nil {
			return
		}
		for _, spec := range fuzzSeeds[:2] {
			root, _ := decodeTree([]byte(spec))
			if _, err := applyAction(root, asObject(action)); err != nil {
				continue
			}
			want, _ := decode(encode(root))
			if got, err := decodeTree(encode(root)); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("it leaves %s (%v)", encode(root), err)
			}
		}
	})
}
