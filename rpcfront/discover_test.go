package rpcfront_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/rpcfront"
)

func TestDiscoverDescribesEveryParameterOfEveryOperation(t *testing.T) {
	client := rpcfront.NewClient(serve(t, scripted, 0).URL, rpcfront.ClientOptions{})
	defer client.Close()
	reply, err := client.Invoke(t.Context(), "rpc.discover", nil)
	if err != nil {
		t.Fatal(err)
	}
	var document struct {
		OpenRPC string
		Methods []struct {
			Name   string
			Params []struct {
				Name     string
				Required bool
				Schema   struct {
					Type  string
					AnyOf []struct{ Type string }
				}
			}
		}
	}
	if err := json.Unmarshal(reply, &document); err != nil || document.OpenRPC == "" || len(document.Methods) != len(core.Operations()) {
		t.Fatalf("%v in %s", err, reply)
	}
	for i, op := range core.Operations() {
		method := document.Methods[i]
		if method.Name != op.Name || method.Params == nil || len(method.Params) != len(op.Params) {
			t.Errorf("%s is described as %+v", op.Name, method)
		}
		for j, got := range method.Params {
			same := func(p core.Param) bool {
				allowsType := p.Type == got.Schema.Type || slices.Contains(got.Schema.AnyOf, struct{ Type string }{p.Type})
				return p.Name == got.Name && p.Required == got.Required && allowsType
			}
			if !slices.ContainsFunc(op.Params, same) || j > 0 && got.Required && !method.Params[j-1].Required {
				t.Errorf("%s: parameter %d is %+v", op.Name, j, got)
			}
		}
	}
}
