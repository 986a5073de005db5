package wfcli

import (
	"slices"
	"testing"

	"github.com/wf/wf/core"
)

func TestEveryOptionOfAnOperationIsDescribed(t *testing.T) {
	for _, op := range core.Operations() {
		if op.Name == "auth.set" || op.Name == "auth.login" {
			continue // These commands have options of their own.
		}
		for _, p := range op.Params {
			hasFixedHelp := formOf(p) == asBindings || formOf(p) == asSecret
			if !p.Positional && !hasFixedHelp && describeParam(op, p) == "" {
				t.Errorf("the parameter %s of %s has no description in help", p.Name, op.Name)
			}
		}
	}
}

func TestHelpDescribesOnlyParametersThatExist(t *testing.T) {
	params := map[string][]core.Param{}
	for _, op := range core.Operations() {
		params[op.Name] = op.Params
	}
	for operation, described := range specificParams {
		for name := range described {
			if !slices.ContainsFunc(params[operation], func(p core.Param) bool { return p.Name == name }) {
				t.Errorf("%s has no parameter %s", operation, name)
			}
		}
	}
}
