package contracts

import (
	"errors"
	"slices"
	"testing"

	"github.com/wf/wf/core/diag"
)

func TestDriftIsBlamedByADiagnosticsFieldsAndNotItsWords(t *testing.T) {
	pinned := newContract(pin{
		Input:  []byte(`{"type": "object", "properties": {"sku": {"type": "string"}}}`),
		Output: []byte(`{"type": "object", "properties": {"bins": {"type": "array", "items": {"properties": {"row": {}}}}}}`),
	})
	live := newContract(pin{
		Input:    []byte(`{"type": "object", "required": ["site"], "properties": {"sku": {"type": "integer"}, "site": {}, "note": {}}}`),
		Output:   []byte(`{"type": "object", "properties": {"bins": {"type": "array", "items": {"required": ["aisle"], "properties": {"aisle": {}}}}}}`),
		Outcomes: []string{"ok", "sold_out"},
	})
	document := map[string]any{"read": "${steps.count.bins.map(b, b.row)}", "other": "${note + aisle}"}
	const outcomes = ""
	for _, c := range []struct {
		diagnostic diag.Diagnostic
		want       []string
	}{
		{diag.Diagnostic{Code: diag.UnknownField, Path: "/read", Message: "sku"}, []string{"row"}},
		{diag.Diagnostic{Code: diag.MissingInput, Path: "/other", Fields: []string{"site"}}, []string{"site"}},
		{diag.Diagnostic{Code: diag.OutcomeUnrouted, Path: "/other"}, []string{outcomes}},
		// With no clue, every change is named but the new output and the new optional input.
		{diag.Diagnostic{Code: diag.TypeMismatch, Path: "/other"}, []string{"site", "sku", "row", outcomes}},
	} {
		var got []string
		for _, cause := range changesBetween(pinned, live).likelyCauses(c.diagnostic, document) {
			got = append(got, cause.field)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v is blamed on %q; want %q", c.diagnostic, got, c.want)
		}
	}
}

func TestAWarningNamesItsSourceOnce(t *testing.T) {
	down := diag.Errorf(diag.Unavailable, `the source "store" is unavailable: refused`)
	down.Diagnostics = []diag.Diagnostic{diag.Problem(diag.SourceUnavailable, "", "refused")}
	for want, err := range map[string]error{
		down.Message:                 down,
		"store: the store is closed": errors.New("the store is closed"),
	} {
		if got := unreachableWarning("store", err).Message; got != want {
			t.Errorf("got %q; want %q", got, want)
		}
	}
}
