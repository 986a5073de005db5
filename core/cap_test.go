package core_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

func TestASearchReadsTheVerbAndKnowsSynonyms(t *testing.T) {
	tools := []tool{
		{name: "GetIssues", description: "<p>Returns a list of issues.</p>"},
		{name: "PostIssues", description: "<p>Creates an issue.</p>"},
		{name: "GetIssuesIssue", description: "<p>Retrieves an issue.</p>"},
		{name: "PostIssuesIssue", description: "<p>Updates an issue.</p>"},
		{name: "DeleteIssuesIssue", description: "<p>Deletes an issue.</p>"},
		{name: "PostIssuesIssueLabels", description: "<p>Adds labels to an issue.</p>"},
	}
	h := newHost(t, map[string]capability.Source{"acme": newSource(tools...), "globex": newSource(tools...)})
	for query, want := range map[string]string{
		"show all globex tickets":    "globex.GetIssues",
		"file a bug in acme":         "acme.PostIssues",
		"fetch a ticket from globex": "globex.GetIssuesIssue",
		"change an acme issue":       "acme.PostIssuesIssue",
		"remove a globex issue":      "globex.DeleteIssuesIssue",
		"tag an issue in acme":       "acme.PostIssuesIssueLabels",
	} {
		if got := h.do("cap.list", object{"query": query}).text("/items/0/name"); got != want {
			t.Errorf("%q found %s first, not %s", query, got, want)
		}
	}
}

func TestEachNeedOfAQueryGetsItsMatches(t *testing.T) {
	const limited = `{"type": "object", "properties": {"day": {"type": "string", "maxLength": 10},
		"limit": {"type": "integer", "maximum": 50}, "note": {"type": "string", "maxLength": 5000}}}`
	tools := []tool{{name: "list_parcels", input: limited, output: `{"type": "object"}`}}
	for i := range 20 {
		tools = append(tools, tool{name: fmt.Sprintf("send_customer_letter_%d", i)})
	}
	h := newHost(t, map[string]capability.Source{"shop": newSource(tools...)})
	h.do("cap.list", `{"query": "send a customer letter, parcels,", "brief": true}`).
		is("/items/0/name", `"shop.send_customer_letter_0"`).is("/items/1/name", `"shop.list_parcels"`).is("/note", "null").
		is("/items/1/signature", `"{day?: string(max 10), limit?: integer(max 50), note?: string} -> object"`)
}

func TestABriefSearchShowsASmallCatalogWhole(t *testing.T) {
	h := newHost(t, map[string]capability.Source{"shop": newSource(tool{name: "ping"}, tool{name: "list_parcels"})})
	h.do("cap.list", `{"query": "parcels", "brief": true}`).
		is("/items/0/name", `"shop.list_parcels"`).is("/items/1/name", `"shop.ping"`).
		is("/note", `"These are all that the configured sources have. Further pages hold only built-in capabilities."`)
	h.do("cap.list", `{"query": "parcels", "brief": true, "limit": 1}`).is("/note", "null").is("/next_cursor", `"1"`)
	h.do("cap.list", `{"query": "parcels"}`).is("/items/1", "null")
}

// hugeHost has 60 capabilities whose schemas are wide, described and cyclic.
func hugeHost(t *testing.T) *host {
	var fields []string
	for i := range 80 {
		fields = append(fields, fmt.Sprintf(`"field_%d": {"type": "string", "description": "One of very many fields."}`, i))
	}
	huge := `{"type": "object", "required": ["total"], "properties": {"parent": {"$ref": "#"},
		"total": {"type": "integer", "description": "<p>In cents.</p>"}, ` + strings.Join(fields, ",") + `}}`
	var tools []tool
	for i := range 60 {
		description := strings.Repeat("It is about an order. ", 100)
		tools = append(tools, tool{name: fmt.Sprintf("get_order_%d", i), description: description, input: huge, output: huge})
	}
	return newHost(t, map[string]capability.Source{"shop": newSource(tools...)})
}

func TestABriefListIsSmallAndCanBeReadToItsEnd(t *testing.T) {
	h := hugeHost(t)
	best := h.do("cap.list", `{"query": "order", "brief": true}`).is("/items/0/fields/total", `"In cents."`).is("/sources", "null")
	if signature := best.text("/items/0/signature"); !strings.HasPrefix(signature, "{total, field_0?, ") {
		t.Errorf("the best match has the signature %s", signature)
	}
	for _, query := range []string{"order", ""} {
		count := 0
		for cursor := any(""); cursor != nil; {
			page := h.do("cap.list", object{"source": "shop", "query": query, "cursor": cursor, "brief": true})
			if size := len(encode(page.at(""))); size > 4000 {
				t.Errorf("a page for %q has %d bytes", query, size)
			}
			count += len(page.at("/items").([]any))
			cursor = page.at("/next_cursor")
		}
		if count != 60 {
			t.Errorf("the pages for %q have %d items", query, count)
		}
	}
	h.do("cap.list", `{"query": "order", "brief": true, "limit": 30}`).is("/next_cursor", `"30"`)
}

func TestAListWithoutAQueryBeginsWithAnOverview(t *testing.T) {
	h := hugeHost(t)
	h.do("cap.list", `{"limit": 1}`).is("/sources/0", `{"id": "shop", "capability_count": 60, "about": "order"}`)
	h.do("cap.list", `{"source": "wf.recipes"}`).
		is("/sources", `[{"id": "wf.recipes", "capability_count": 2, "about": "approve markdown_table"}]`)
	h.do("cap.list", `{"limit": 1, "cursor": "1"}`).is("/sources", "null")
}

func TestSeveralCapabilitiesAreInspectedAtOnce(t *testing.T) {
	h := hugeHost(t)
	reply := h.do("cap.inspect", `{"names": ["shop.get_order_1", "wf.std.nwo", "wf.std.uuid"], "brief": true}`).
		is("/items/0/input_schema", "null").is("/items/0/truncated/0/path", `"/input_schema"`).
		is("/items/0/fields/total", `"In cents."`).
		is("/items/1/error/code", `"not_found"`).is("/items/2/step/use", `"wf.std.uuid"`)
	if size := len(encode(reply.at("/items/0"))); size > 6500 {
		t.Errorf("one capability takes %d bytes", size)
	}
	h.do("cap.inspect", `{"name": "shop.get_order_1", "brief": true, "full": true}`).is("/input_schema/required", `["total"]`)
	h.refused("cap.inspect", `{"names": []}`, diag.InvalidParams, `"name" is required`)
	h.refused("cap.inspect", `{"name": "a", "names": ["b"]}`, diag.InvalidParams, "not both")
	h.refused("cap.inspect", object{"names": make([]string, 21)}, diag.InvalidParams, "at most 20")
}
