package openapi_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTheOrderOfUseChangesNoSchema(t *testing.T) {
	u := serve(t, nil)
	for name, schemas := range map[string]string{
		"distinct names": `
    A: {properties: {x: {$ref: '@B'}}}
    B: {properties: {y: {$ref: '@A'}}}`,
		"definitions that want one name": `
    A: {properties: {id: {type: integer}, x: {$ref: '@A/properties/id'}}}
    B: {properties: {id: {type: string}, y: {$ref: '@B/properties/id'}}}`,
	} {
		inspect := func(names ...string) []string {
			f := open(t, u, echoSpec("3.1.0", schemas, "A", "B"), "")
			var replies []string
			for _, name := range names {
				replies = append(replies, f.do("cap.inspect", `{"name": "api.%s"}`, name).want("input_schema", "~$defs").String())
			}
			slices.Sort(replies)
			return replies
		}
		same(t, name, fmt.Sprint(inspect("B", "A")), fmt.Sprint(inspect("A", "B")))
	}
}

func TestALargeOperationIsFoundAndShownByItsBodyFields(t *testing.T) {
	schemas := "\n    Order:\n      type: object\n      properties:\n        coupon: {type: integer}"
	for i := range 200 {
		schemas += fmt.Sprintf("\n        part_number_%03d: {type: string, description: %s}", i, strings.Repeat("x", 100))
	}
	f := open(t, serve(t, nil), echoSpec("3.1.0", schemas+"\n    Other: {}", "Order", "Other"), "")
	f.do("cap.list", `{"source": "api", "query": "coupon"}`).want("items/0/name", "api.Order", "items/1", "null")

	reply := f.do("cap.inspect", `{"name": "api.Order"}`).want("input_schema", "null", "output_schema", "null")
	input, output, _ := strings.Cut(reply.at("signature").String(), " -> ")
	for _, side := range []string{input, output} {
		if !strings.Contains(side, "coupon?: integer") || !strings.Contains(side, "part_number_199?: string") {
			t.Errorf("the body's fields are missing from %s", side)
		}
	}
}
