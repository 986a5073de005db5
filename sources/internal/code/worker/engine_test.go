package worker

import (
	"io"
	"testing"
)

// BenchmarkEngine measures all that a worker does for one small call.
func BenchmarkEngine(b *testing.B) {
	prelude, err := compilePrelude()
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		e, err := newEngine(prelude, &console{replies: io.Discard})
		if err != nil {
			b.Fatal(err)
		}
		if output, failure := e.run("return {n: input.n + 1}", `{"n":1}`); output != `{"n":2}` {
			b.Fatal(output, failure)
		}
		if err := e.close(); err != nil {
			b.Fatal(err)
		}
	}
}
