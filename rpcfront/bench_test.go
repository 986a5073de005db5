package rpcfront_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/wf/wf/rpcfront"
)

// BenchmarkHandler is what the front adds to an operation, without a network.
func BenchmarkHandler(b *testing.B) {
	item := `{"id": 9007199254740993, "title": "Old logo on the login page", "labels": ["web", "stale"]}`
	small := request(`"method": "echo", "id": 1, "params": {"deployment": "w.default", "input": ` + item + `}`)
	large := request(`"method": "echo", "id": 1, "params": {"items": [` + strings.Repeat(item+",", 99) + item + `]}`)
	batch := "[" + strings.Repeat(small+",", 19) + small + "]"
	handler := rpcfront.Handler(scripted, rpcfront.Options{})
	for _, c := range []struct{ name, body string }{{"small", small}, {"large", large}, {"batch", batch}} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				post, err := http.NewRequest(http.MethodPost, "/", strings.NewReader(c.body))
				if err != nil {
					b.Fatal(err)
				}
				answer := httptest.NewRecorder()
				handler.ServeHTTP(answer, post)
				if answer.Body.Len() < len(item) {
					b.Fatal(answer.Body)
				}
			}
		})
	}
}
