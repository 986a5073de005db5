package public_test

import (
	"net/http"
	"testing"

	"github.com/wf/wf/core/validate"
)

// Whatever is typed into a form of any schema, the page comes back whole, or the value is JSON that fits its field.
func FuzzFormPost(f *testing.F) {
	f.Add(`{"type": "number", "multipleOf": 0.01}`, "−1.50")
	f.Add(`{"type": "string", "format": "date-time"}`, "2027-02-01 09:00")
	f.Add(`{"anyOf": [{"type": "string"}, {"type": "object"}], "default": {"a": 1}}`, "{<script>")
	f.Add(`{"type": "array", "items": {"enum": ["a", 2]}, "uniqueItems": true}`, "2")
	f.Add(`{"type": "object", "required": ["b"], "properties": {"b": {"$ref": "#"}}}`, "@file")
	f.Fuzz(func(t *testing.T, field, typed string) {
		schema := `{"type": "object", "properties": {"a": ` + field + `}}`
		rules, err := validate.New([]byte(schema))
		if err != nil {
			return
		}
		v := visit(t, formOf(schema))
		v.press("Send", "0/a", typed)
		if v.status >= http.StatusInternalServerError || len(v.texts("script")) > 0 {
			t.Errorf("status %d: %s", v.status, render(v.page))
		}
		for _, taken := range v.taken {
			for _, problem := range rules.Diagnostics(taken.Value) {
				if problem.Path == "/a" {
					t.Errorf("%s was taken: %s", taken.Value, problem.Message)
				}
			}
		}
	})
}
