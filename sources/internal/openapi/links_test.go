package openapi_test

import (
	"net/http"
	"testing"
)

const itemsSpec = `
openapi: 3.0.0
paths:
  /teams/{team}/items:
    get:
      operationId: items
      parameters:
        - {name: team, in: path, required: true, schema: {type: string}}
        - {name: limit, in: query, required: true, schema: {type: integer}}
      responses:
        200: {content: {application/json: {schema: {type: array, items: {type: integer}}}}}
`

// families opens a source of each HTTP family under /v2, and gives a call of its items.
func families(t *testing.T, u *upstream, test func(t *testing.T, f fixture, name, input string)) {
	t.Run("http", func(t *testing.T) {
		f := openPlain(t, `"base_url": %q`, u.URL+"/v2")
		test(t, f, "get", `{"path": "/teams/{team}/items", "params": {"team": "a"}, "query": {"limit": 2}}`)
	})
	t.Run("openapi", func(t *testing.T) {
		f := openWith(t, object{"spec.yaml": itemsSpec}, `"spec_path": "spec.yaml", "base_url": "`+u.URL+`/v2"`)
		test(t, f, "items", `{"path": {"team": "a"}, "query": {"limit": 2}}`)
	})
}

func TestLinksAreOutputByRelation(t *testing.T) {
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add("Link", `<?ids=1,2>; title="a, <b>; rel=no"; rel="Next last", </v2/first>;rel=first`)
		w.Header().Add("Link", `<?later>; rel=next, broken, </none>`)
		answerJSON(`[]`)(w, r)
	})
	families(t, u, func(t *testing.T, f fixture, name, input string) {
		next := u.URL + "/v2/teams/a/items?ids=1,2"
		f.call(name, input).want("output/links", `{"first":"`+u.URL+`/v2/first","last":"`+next+`","next":"`+next+`"}`)
	})
}

func TestInspectShowsTheShapeOfAnErrorsData(t *testing.T) {
	u := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no", http.StatusConflict) })
	families(t, u, func(t *testing.T, f fixture, name, input string) {
		f.do("cap.inspect", `{"name": "api.%s"}`, name).want("error_data_schema/required", `["status","body"]`)
		f.call(name, input).want("error/data", `{"body":"no\n","status":409}`)
	})
}

func TestAnAPIOperationTakesNoURL(t *testing.T) {
	u := serve(t, nil)
	f := open(t, u, itemsSpec, "")
	input := `{"path": {"team": "a"}, "query": {"limit": 2}, "url": "` + u.URL + `/admin"}`

	f.call("items", input).want("refused", "~url")
	f.check(`{"id": "a", "use": "api.items", "input": `+input+`}`).want("diagnostics/0/code", "unknown_field")
	f.publish(`{"id": "given", "value": `+input+`}, {"id": "a", "use": "api.items", "input": "${dyn(steps.given)}"}`).
		want("run/error/code", "invalid_input")
	same(t, "requests", len(u.take()), 0)
}

func pagingStep(name, input string) string {
	return `{"id": "all", "use": "api.` + name + `", "input": ` + input + `, "pages":
		{"items": "${page.body}", "while": "${page.?links.next.hasValue()}", "next": {"url": "${page.links.next}"}}}`
}

func TestPagesFollowLinks(t *testing.T) {
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v2/rest" {
			answerJSON(`[3]`)(w, r)
			return
		}
		w.Header().Set("Link", `</v2/rest?after=a%2Fb>; rel="next"`)
		answerJSON(`[1, 2]`)(w, r)
	})
	families(t, u, func(t *testing.T, f fixture, name, input string) {
		f.publish(pagingStep(name, input)).want("run/output", "[1,2,3]", "diagnostics/0", "null")
		same(t, "the second request", u.take()[1].RequestURI, "/v2/rest?after=a%2Fb")
	})
}

func TestPagesFollowNoLinkOutOfTheBase(t *testing.T) {
	other := serve(t, nil)
	for _, link := range []string{other.URL + "/v2/rest", "/admin", "/v2/%2e%2e/admin"} {
		u := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Link", "<"+link+">; rel=next")
			answerJSON(`[1]`)(w, r)
		})
		families(t, u, func(t *testing.T, f fixture, name, input string) {
			f.publish(pagingStep(name, input)).want("run/error/code", "forbidden")
			u.one(t)
		})
	}
	same(t, "requests to the other server", len(other.take()), 0)
}
