package openapi_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// publicDocuments has the number of operations in each.
var publicDocuments = map[string]int{
	"asana-3.0.yaml": 152, "keto-2.0.json": 15, "keto-3.0.json": 15, "parameter-styles-3.0.json": 25, "readme-3.1.json": 54, "toolhive-3.1.yaml": 77,
}

// public returns the settings for a document, which is not part of the project, and its path.
func public(t testing.TB, u *upstream, name string) (settings, path string) {
	path = must(filepath.Abs(filepath.Join(cmp.Or(os.Getenv("WF_TEST_OPENAPI_DIR"), "../../../../shared/openapi"), name)))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs $WF_TEST_OPENAPI_DIR, a folder with %s", name)
	}
	return fmt.Sprintf(`"spec_path": %q, "base_url": %q`, path, u.URL), path
}

func TestEveryPublicOperationMakesAValidDraft(t *testing.T) {
	for document, count := range publicDocuments {
		t.Run(document, func(t *testing.T) {
			t.Parallel()
			settings, _ := public(t, serve(t, nil), document)
			f := openWith(t, nil, settings)
			f.do("source.inspect", `{"id": "api"}`).want("diagnostics", "[]")
			names := f.names()
			same(t, "operations", len(names), count)
			for i, name := range names {
				f.do("draft.create", `{"id": "d%d", "capability": %q}`, i, "api."+name).want("valid", "true", "diagnostics", "[]")
			}
		})
	}
}

func TestThePublicParameterStyles(t *testing.T) {
	u := serve(t, nil)
	settings, _ := public(t, u, "parameter-styles-3.0.json")
	f := openWith(t, nil, settings)
	const rest = `"array": ["a", "b"], "object": {"name": "n"}}`
	const all = `{"primitive": "p", ` + rest
	for _, c := range [][4]string{
		{"cookies_form_nonExploded", "cookie", all, "/cookies primitive=p; array=a,b; object=name,n"},
		{"paths_matrix_exploded", "path", all, "/anything/path/matrix/;primitive=p/;array=a;array=b/;name=n "},
		{"paths_label_nonExploded", "path", all, "/anything/path/label/.p/.a,b/.name,n "},
		{"query_standard", "query", all, "/anything/query?primitive=p&array=a&array=b&name=n "},
		{"query_pipeDelimited_nonExploded", "query", "{" + rest, "/anything/query/pipeDelimited?array=a%7Cb&object=name%7Cn "},
	} {
		f.call(c[0], fmt.Sprintf(`{%q: %s}`, c[1], c[2])).ok()
		r := u.one(t)
		same(t, c[0], r.RequestURI+" "+r.Header.Get("Cookie"), c[3])
	}
	f.call("formData_form_nonExploded", `{"body": `+all+`}`).ok()
	same(t, "parts", parts(u.one(t)), "array   a,b\nobject   name,n\nprimitive   p\n")
}
