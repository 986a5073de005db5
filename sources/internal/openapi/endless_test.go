package openapi_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"
)

func writeForEver(w io.Writer) {
	block := make([]byte, 32<<10)
	for {
		if _, err := w.Write(block); err != nil {
			return
		}
	}
}

func answerWithoutEnd(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/flood":
		writeForEver(w)
	case "/error":
		w.WriteHeader(http.StatusInternalServerError)
		writeForEver(w)
	case "/gzip":
		w.Header().Set("Content-Encoding", "gzip")
		writeForEver(gzip.NewWriter(w))
	case "/loop":
		http.Redirect(w, r, "/loop", http.StatusFound)
	case "/stall":
		_, _ = io.WriteString(w, "data: 1\n\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

func TestRepliesWithoutEndFailClearly(t *testing.T) {
	u := serve(t, answerWithoutEnd)
	f := openPlain(t, `"base_url": %q`, u.URL)

	f.call("get", `{"path": "/flood"}`).want("error/code", "too_large", "error/message", "~exceeds max_value_bytes (200000)")
	f.call("get", `{"path": "/gzip"}`).want("error/code", "too_large", "error/message", "~unpacked from gzip")
	f.call("get", `{"path": "/error"}`).want("error/code", "call_failed", "error/data", `{"body":null,"status":500}`)
	u.take()

	f.call("get", `{"path": "/loop"}`).want("error/code", "call_failed", "error/message", "~probably a loop")
	same(t, "requests of the loop", len(u.take()), 11)

	f.publish(`{"id": "a", "use": "api.get", "input": {"path": "/stall"}, "timeout": "1s"}`).
		want("run/error/code", "timeout", "run/error/message", "~began with HTTP 200, and had not ended after 9 bytes")
}

func TestWhiteSpaceDoesNotPushAnOutputPastItsLimit(t *testing.T) {
	padded := "[" + strings.Repeat(" ", 199_990) + "1]" // With the status and the headers, it exceeds max_value_bytes.
	f := openPlain(t, `"base_url": %q`, serve(t, answerJSON(padded)).URL)
	f.call("get", `{}`).ok().want("output/body", "[1]")
}
