package wfcli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/wf/wf/internal/harness"
)

const crmDocument = `{"openapi": "3.1.0", "info": {"title": "CRM", "version": "1"},
	"security": [{"key": []}], "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
	"paths": {"/overdue": {"get": {"operationId": "overdue", "responses": {"200": {"description": "", "content": {"application/json": {"schema":
		{"type": "object", "required": ["names"], "properties": {"names": {"type": "array", "items": {"type": "string"}}}}}}}}}}}}`

// newCRM serves an API and its document. The credential decides whose customers are overdue.
func newCRM(t *testing.T) *httptest.Server {
	customers := map[string]string{"Bearer test-account-key": "Tess", "Bearer live-account-key": "Liv"}
	crm := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		name := customers[r.Header.Get("Authorization")]
		switch {
		case r.URL.Path == "/openapi.json":
			fmt.Fprint(w, crmDocument)
		case name == "":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			fmt.Fprintf(w, `{"names": [%q]}`, name)
		}
	}))
	t.Cleanup(crm.Close)
	return crm
}

// awaitServer URL returns once the server at that address answers.
func awaitServer(t *testing.T) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		harness.Eventually(t, "the server answers", func() bool { return ts.Exec("wf", "status", "--url", args[0]) == nil })
	}
}

func TestAProjectGoesFromInitToARollback(t *testing.T) {
	crm := newCRM(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/release",
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":    exits,
			"await":    awaitServer(t),
			"stop-crm": func(*testscript.TestScript, bool, []string) { crm.Close() },
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("CRM_URL", crm.URL)
			for _, server := range []string{"STAGING", "PRODUCTION"} {
				port := strconv.Itoa(harness.FreePort(t))
				env.Setenv(server+"_PORT", port)
				env.Setenv(server, "http://127.0.0.1:"+port)
			}
			return nil
		},
	})
}
