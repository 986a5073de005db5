package mcpfront_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/mcpfront"
)

func TestAClientWithoutAppsReadsLittleOfTheApp(t *testing.T) {
	inBothEras(t, func(t *testing.T, version string) {
		added := 0
		for name, tool := range connect(t, version, echo, mcpfront.Options{}).tools() {
			if strings.HasPrefix(name, "app_") {
				t.Errorf("%s is listed", name)
			}
			if tool.Meta != nil {
				meta, _ := json.Marshal(tool.Meta)
				added += len(meta)
			}
		}
		if added == 0 || added > 200 {
			t.Errorf("the tools have %d bytes of _meta", added)
		}
	})
}

func TestTheAppsToolsDoOnlyTheirOperationsWithExactNumbers(t *testing.T) {
	f := connect(t, "", echo, mcpfront.Options{})
	f.want("app_answer", `{"operation": "run.resume", "params": "{\"payload\":9007199254740993}"}`, `{"payload":9007199254740993}`)
	f.want("app_read", `{"operation": "run.resume", "params": "{}"}`, "invalid_params")
	f.want("app_answer", `{"operation": "run.start", "params": "{}"}`, "invalid_params")
	f.want("app_read", `{"operation": "status", "params": "{"}`, "invalid_params")
}

func TestTheAppsToolsKeepToTheCallersRole(t *testing.T) {
	front := mcpfront.New(realAPI(t, t.TempDir()), mcpfront.Options{
		Caller: func(http.Header) core.Principal { return core.Principal{Role: core.Viewer} },
	})
	server := httptest.NewServer(front)
	defer server.Close()
	defer front.Close(t.Context())
	transport := &mcp.StreamableClientTransport{Endpoint: server.URL, HTTPClient: server.Client()}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	viewer := &fixture{T: t, session: session}
	viewer.want("app_answer", `{"operation": "run.resume", "params": "{\"id\":\"run_1\"}"}`, `"forbidden"`)
}
